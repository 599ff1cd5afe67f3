import type { Env } from "./env.js";

/** A plan says what one invocation may spend. Nothing tells a Worker its plan, so `PLAN` does. */
export interface Plan {
  /** Counts requests to receivers and to the resolver. */
  fetches: number;
  /** Counts D1 queries, with a batch as one. */
  queries: number;
  /** Counts calls to dispatchers. */
  wakes: number;
  /** This many sends may be unrecorded at once, so a crash can repeat as many. */
  unrecordedSends: number;
}

/** Free allows 1,000 calls to D1 and Durable Objects together, and a wake may be tried twice. */
const FREE: Plan = { fetches: 50, queries: 50, wakes: 400, unrecordedSends: 48 };

/** Paid counts fetches, queries and calls against one limit of 10,000. */
const PAID: Plan = { fetches: 7000, queries: 1000, wakes: 1000, unrecordedSends: 200 };

export function planOf(env: Env): Plan {
  return env.PLAN === "paid" ? PAID : FREE;
}
