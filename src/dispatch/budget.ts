import { mostInFlight } from "../features/endpoints/in-flight.js";
import { SECOND } from "../lib/time.js";
import type { Env } from "../platform/env.js";
import { planOf } from "../platform/plan.js";
import { MAX_LOOKUP_FETCHES } from "../platform/security/dns.js";
import type { QueuePage } from "./page.js";

/** These queries are kept for the outcomes of requests in flight, and for deadlines, notices and mail. */
const RESERVED_QUERIES = 26;
/** This is far below an invocation's 30 s of CPU, and the minute after which it may be evicted. */
const SENDING_TIME = 10 * SECOND;

/** A budget is what one invocation, a wake or an alarm, may still spend before an alarm takes over. */
export interface Budget {
  /** A call to a courier counts as a fetch. */
  fetches: number;
  queries: number;
  readonly endsAt: number;
  readonly unrecordedSends: number;
  readonly mostInFlight: number;
}

export function newBudget(env: Env, now: number): Budget {
  const { fetches, queries, unrecordedSends } = planOf(env);
  return {
    fetches,
    queries: queries - RESERVED_QUERIES,
    endsAt: now + SENDING_TIME,
    unrecordedSends,
    mostInFlight: mostInFlight(env),
  };
}

/** Returns whether the budget covers one more request, with the token and the DNS look-ups that it may need. */
export function hasBudget(
  { budget, page }: { budget: Budget; page: QueuePage },
  now: number,
): boolean {
  const requests = page.endpoint?.auth?.type === "oauth2" ? 2 : 1;
  const { fetches, queries, endsAt } = budget;
  return fetches >= requests * (1 + MAX_LOOKUP_FETCHES) && queries > 0 && now < endsAt;
}
