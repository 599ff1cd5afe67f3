import { SECOND } from "../lib/time.js";
import type { Plan } from "../platform/plan.js";
import { MAX_LOOKUP_FETCHES } from "../platform/security/dns.js";

/** Kept back for the outcomes of requests still in flight, and for deadlines, notices and mail. */
const RESERVED_QUERIES = 26;
/** Far below the 30 s of CPU that an invocation has, and the minute after which it may be evicted. */
const SENDING_TIME = 10 * SECOND;

/** What one invocation, a wake or an alarm, may still spend before an alarm has to take over. */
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

/** Whether there is enough for one more request, and for the DNS look-up that it may need. */
export function hasBudget({ fetches, queries, endsAt }: Budget, now: number): boolean {
  return fetches > MAX_LOOKUP_FETCHES && queries > 0 && now < endsAt;
}
