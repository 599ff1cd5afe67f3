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
/** A count or a list gets longer to answer, since it may read many rows. */
const READ_WITHIN = 8 * SECOND;

export function hasSeveralShards({ env }: Runtime): boolean {
  return shardNames(env).length > 1;
}

/** Returns undefined if `read` fails or is slow. It serves what must be shown even while a database is down. */
export function answerOrNone<Result>(read: Promise<Result>): Promise<Result | undefined> {
  return within(ANSWER_WITHIN, read).catch(() => undefined);
}

/** Returns a shard's size now, or the reason why it can't be measured. */
export async function measureShard(
  env: Env,
  name: string,
): Promise<{ size: number } | { detail: string }> {
  try {
    const measuring = openShard(env, name).then((shard) => shard.measure());
    const size = await within(ANSWER_WITHIN, measuring);
    return size === undefined ? { detail: `${name} did not answer in time` } : { size };
  } catch (error) {
    return { detail: causeOf(error) };
  }
}

/** Returns the names of the bound shards, and of those that have tenants but no binding. */
export function shardNamesInUse(env: Env, rows: ShardRow[]): string[] {
  const occupied = rows.filter((row) => row.tenants > 0).map((row) => row.name);
  return [...new Set([...shardNames(env), ...occupied])];
}

export async function listShardNamesInUse({ env, directory }: Runtime): Promise<string[]> {
  return shardNamesInUse(env, await listShardRows(directory));
}

/** Runs `ask` on a shard. If the shard is unbound, down or too slow, it throws a 503 that names it. */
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

/** Throws if any shard fails, so that no count or list silently loses rows. The other shards finish first. */
export async function askEveryShard<Result>(
  rt: Runtime,
  ask: (shard: Shard) => Promise<Result>,
): Promise<Result[]> {
  const answers = (await listShardNamesInUse(rt)).map((name) => askShard(rt.env, name, ask));
  await Promise.allSettled(answers);
  return Promise.all(answers);
}
