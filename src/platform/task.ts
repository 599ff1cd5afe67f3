import { FIRST_SHARD } from "../contract/shards.js";
import type { Directory, Shard } from "./d1/databases.js";
import type { Env } from "./env.js";

/** D1 queries, and calls to dispatchers. */
export interface Allowance {
  queries: number;
  wakes: number;
}

/** What a step works with. Its databases count their queries against `left`. */
export interface TaskContext {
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
const ONE_QUERY: Allowance = { queries: 1, wakes: 0 };

export function atOnceIf(hasMore: boolean): Next {
  return hasMore ? AT_ONCE : null;
}

/** One kind of upkeep, done in bounded steps that are each safe to repeat. */
export interface Task {
  /** The most that one step spends. A step starts only if that much is left. */
  cost: Allowance;
  /** Its steps follow one another with no pause. */
  isUrgent?: boolean;
  step(upkeep: TaskContext): Promise<Next>;
}

/** Makes a task of a query that deletes expired rows, and says whether more may remain. */
export function cleanUpTask(deleteExpired: (shard: Shard) => Promise<boolean>): Task {
  return { cost: ONE_QUERY, step: async ({ shard }) => atOnceIf(await deleteExpired(shard)) };
}

/** Does the same for a table of the directory's, which the first shard's keeper looks after. */
export function directoryCleanUpTask(deleteExpired: (db: Directory) => Promise<boolean>): Task {
  return {
    cost: ONE_QUERY,
    step: async ({ directory, shard }) =>
      atOnceIf(shard.name === FIRST_SHARD && (await deleteExpired(directory))),
  };
}
