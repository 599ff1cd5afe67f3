import type { ShardStatus } from "../contract/shards.js";
import type { Env } from "../env.js";

const MB = 1_000_000;
const FILLING = 0.7;
/** The rest is kept for recording outcomes and notices, and for canceling and pruning. */
const FULL = 0.95;

/** The size at which D1 refuses to let a database grow. */
export function limitBytes(env: Env): number {
  return Math.round(Number(env.SHARD_LIMIT_MB || (env.PLAN === "free" ? 500 : 10_000)) * MB);
}

export function statusAt(env: Env, sizeBytes: number): Exclude<ShardStatus, "unreachable"> {
  const share = sizeBytes / limitBytes(env);
  return share >= FULL ? "full" : share >= FILLING ? "filling" : "ok";
}

/** A move stops well short of full, which would refuse the publishes of the tenants that are there. */
export function hasRoomForMove(env: Env, sizeBytes: number): boolean {
  return sizeBytes < 0.9 * limitBytes(env);
}
