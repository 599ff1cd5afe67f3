import { FIRST_SHARD } from "../contract/shards.js";
import type { Directory, Shard } from "./d1/databases.js";
import type { Env } from "./env.js";

/** Counts D1 queries, and calls to dispatchers. */
export interface Allowance {
  queries: number;
  wakes: number;
}

/** Holds what a task's step works with. Its databases count their queries against `left`. */
export interface TaskContext {
  env: Env;
  directory: Directory;
  shard: Shard;
  left: Allowance;
  /** Opens another shard, whose queries are counted the same way. */
  open(name: string): Promise<Shard>;
}

/** Says when a task has its next step: at a time, `AT_ONCE`, or null for not again in this round. */
export type NextStepAt = number | null;

export const AT_ONCE = 0;
const ONE_QUERY: Allowance = { queries: 1, wakes: 0 };

export function atOnceIf(hasMore: boolean): NextStepAt {
  return hasMore ? AT_ONCE : null;
}

/** A task is one kind of work for the keeper, done in bounded steps that are each safe to repeat. */
export interface Task {
  /** One step spends at most this much, and starts only if this much is left. */
  cost: Allowance;
  /** The keeper doesn't rest between the steps of an urgent task. */
  isUrgent?: boolean;
  step(context: TaskContext): Promise<NextStepAt>;
}

/** Makes a task of a query that deletes expired rows, and says whether more may remain. */
export function cleanUpTask(deleteExpired: (shard: Shard) => Promise<boolean>): Task {
  return { cost: ONE_QUERY, step: async ({ shard }) => atOnceIf(await deleteExpired(shard)) };
}

/** Makes such a task for a table of the directory's, which the first shard's keeper looks after. */
export function directoryCleanUpTask(deleteExpired: (db: Directory) => Promise<boolean>): Task {
  return {
    cost: ONE_QUERY,
    step: async ({ directory, shard }) =>
      atOnceIf(shard.name === FIRST_SHARD && (await deleteExpired(directory))),
  };
}
