import type { Directory, Shard } from "./d1/databases.js";
import type { Env } from "./env.js";

/** D1 queries, and calls to dispatchers. */
export interface Allowance {
  queries: number;
  wakes: number;
}

/** What a step works with. Its databases count their queries against `left`. */
export interface Upkeep {
  env: Env;
  directory: Directory;
  shard: Shard;
  left: Allowance;
  /** Another shard, counted the same way. */
  open(name: string): Promise<Shard>;
}

/** When a task has its next step: at a time, `AT_ONCE`, or null for not again in this round. */
export type Next = number | null;

export const AT_ONCE = 0;

export function atOnceIf(hasMore: boolean): Next {
  return hasMore ? AT_ONCE : null;
}

/** One kind of upkeep, done in bounded steps that are each safe to repeat. */
export interface Task {
  /** The most that one step spends. A step starts only if that much is left. */
  cost: Allowance;
  /** Its steps follow one another with no pause. */
  isUrgent?: boolean;
  step(upkeep: Upkeep): Promise<Next>;
}
