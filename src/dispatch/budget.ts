import { SECOND } from "../lib/time.js";
import type { Plan } from "../platform/plan.js";
import { MAX_LOOKUP_FETCHES } from "../platform/security/dns.js";

/** These queries are kept for the outcomes of requests in flight, and for deadlines, notices and mail. */
const RESERVED_QUERIES = 26;
/** This is far below an invocation's 30 s of CPU, and the minute after which it may be evicted. */
const SENDING_TIME = 10 * SECOND;

/** A budget is what one invocation, a wake or an alarm, may still spend before an alarm takes over. */
export interface Budget {
  fetches: number;
  queries: number;
  readonly endsAt: number;
  readonly unrecordedSends: number;
}

export function newBudget({ fetches, queries, unrecordedSends }: Plan, now: number): Budget {
  return {
    fetches,
    queries: queries - RESERVED_QUERIES,
    endsAt: now + SENDING_TIME,
    unrecordedSends,
  };
}

/** Returns whether the budget covers one more request, and the DNS look-up that it may need. */
export function hasBudget({ fetches, queries, endsAt }: Budget, now: number): boolean {
  return fetches > MAX_LOOKUP_FETCHES && queries > 0 && now < endsAt;
}
