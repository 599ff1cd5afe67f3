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
  /** A request compresses this many bodies at most, and a poll expands this many, to fit its CPU time. */
  compressions: number;
  expansions: number;
  /** A segment of the archive holds about this many bytes, and a search opens this many for one page. */
  segmentBytes: number;
  segmentsOpened: number;
}

/** Free allows 1,000 calls to D1 and Durable Objects together, and a wake may be tried twice. */
const FREE: Plan = {
  fetches: 50,
  queries: 50,
  wakes: 400,
  unrecordedSends: 48,
  compressions: 4,
  expansions: 40,
  segmentBytes: 1024 * 1024,
  segmentsOpened: 1,
};

/** Paid counts fetches, queries and calls against one limit of 10,000. */
const PAID: Plan = {
  fetches: 7000,
  queries: 1000,
  wakes: 1000,
  unrecordedSends: 200,
  compressions: Infinity,
  expansions: Infinity,
  segmentBytes: 4 * 1024 * 1024,
  segmentsOpened: 8,
};

export function planOf(env: Env): Plan {
  return env.PLAN === "paid" ? PAID : FREE;
}
