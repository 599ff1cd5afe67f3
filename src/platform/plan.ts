import type { Env } from "./env.js";

/** What one invocation may spend. Nothing tells a Worker its plan, so `PLAN` does. */
export interface Plan {
  /** Requests to receivers and to the resolver. */
  fetches: number;
  /** D1 queries. A batch is one. */
  queries: number;
  /** Calls to dispatchers. */
  wakes: number;
  /** Sends whose outcomes may be unrecorded at once, and so how many a crash can repeat. */
  unrecordedSends: number;
}

/** Free allows 1,000 calls to D1 and Durable Objects together, and a wake may be tried twice. */
const FREE: Plan = { fetches: 50, queries: 50, wakes: 400, unrecordedSends: 48 };

/** Paid counts fetches, queries and calls against one limit of 10,000. */
const PAID: Plan = { fetches: 7000, queries: 1000, wakes: 1000, unrecordedSends: 200 };

export function planOf(env: Env): Plan {
  return env.PLAN === "paid" ? PAID : FREE;
}
