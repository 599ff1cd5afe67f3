import { Problem, say } from "../contract/problem.js";
import { faultKindOf } from "../lib/fault.js";
import { causeOf, log } from "../lib/log.js";
import { SECOND } from "../lib/time.js";
import { within } from "../lib/within.js";
import { openShard, type Shard, shardNames } from "./d1/databases.js";
import { BindingError } from "./d1/identity.js";
import { listShardRows, type ShardRow } from "./d1/shard-rows.js";
import type { Env } from "./env.js";
import type { Runtime } from "./runtime.js";

export const ANSWER_WITHIN = 2 * SECOND;
/** For a count or a list, which may read many rows. */
const READ_WITHIN = 8 * SECOND;
export function hasSeveralShards({ env }: Runtime): boolean {
  return shardNames(env).length > 1;
}

/** A shard's size now, or why it can't be had. */
export async function probe(
  env: Env,
  name: string,
): Promise<{ size: number } | { detail: string }> {
  try {
    const size = await within(
      ANSWER_WITHIN,
      openShard(env, name).then((shard) => shard.measure()),
    );
    return size === undefined ? { detail: `${name} did not answer in time` } : { size };
  } catch (error) {
    return { detail: causeOf(error) };
  }
}

/** The bound shards, and those that have tenants but no binding. */
export function namesInUse(env: Env, rows: ShardRow[]): string[] {
  return [
    ...new Set([
      ...shardNames(env),
      ...rows.filter((row) => row.tenants > 0).map((row) => row.name),
    ]),
  ];
}

export async function listNamesInUse({ env, directory }: Runtime): Promise<string[]> {
  return namesInUse(env, await listShardRows(directory));
}

/** What `ask` gives. A shard that is unbound, down or too slow is a 503 that names it. */
export async function askShard<Result>(
  env: Env,
  name: string,
  ask: (shard: Shard) => Promise<Result>,
  withinMs = READ_WITHIN,
): Promise<Result> {
  const unavailable = (why: string): Problem =>
    new Problem("storage_unavailable", say.shardUnavailable(name, why));
  const asking = openShard(env, name).then(async (shard) => ({ result: await ask(shard) }));
  const answer = await within(withinMs, asking).catch((error) => {
    if (faultKindOf(error) !== "storage") throw error;
    log("error", "shard.unavailable", { shard: name, cause: causeOf(error) });
    throw unavailable(error.cause instanceof BindingError ? causeOf(error) : "its query failed");
  });
  if (!answer) throw unavailable("it did not answer in time");
  return answer.result;
}

/** One shard that fails fails the whole, so that no count or list loses rows unseen. The others finish first. */
export async function askEveryShard<Result>(
  rt: Runtime,
  ask: (shard: Shard) => Promise<Result>,
): Promise<Result[]> {
  const answers = (await listNamesInUse(rt)).map((name) => askShard(rt.env, name, ask));
  await Promise.allSettled(answers);
  return Promise.all(answers);
}
