import type { ShardStatus } from "../../contract/shards.js";
import type { Env } from "../env.js";

const MB = 1_000_000;
const FILLING = 0.7;
/** A shard is full at this share. The rest is kept for outcomes and notices, and for canceling and pruning. */
const FULL = 0.95;

const FREE_LIMIT = 500 * MB;
const PAID_LIMIT = 10_000 * MB;

/** Returns the size at which D1 refuses to let a database grow. */
export function limitBytes(env: Env): number {
  if (env.SHARD_LIMIT_MB) return Math.round(Number(env.SHARD_LIMIT_MB) * MB);
  return env.PLAN === "free" ? FREE_LIMIT : PAID_LIMIT;
}

export function statusAt(env: Env, sizeBytes: number): Exclude<ShardStatus, "unreachable"> {
  const share = sizeBytes / limitBytes(env);
  return share >= FULL ? "full" : share >= FILLING ? "filling" : "ok";
}

export interface StorageWarning {
  status: "filling" | "full";
  limitBytes: number;
  /** `PLAN` is unset, and the limit is Free's, which may not apply. */
  isGuess: boolean;
}

/**
 * Without `PLAN`, nothing is refused below Paid's limit. But the deployment may be on Free, so Free's limit
 * is warned of too, until the database has grown past it.
 */
export function warningAt(env: Env, sizeBytes: number): StorageWarning | null {
  const status = statusAt(env, sizeBytes);
  if (status !== "ok") return { status, limitBytes: limitBytes(env), isGuess: false };
  const mayBeFree = !env.PLAN && !env.SHARD_LIMIT_MB && sizeBytes <= FREE_LIMIT;
  if (!mayBeFree || sizeBytes < FILLING * FREE_LIMIT) return null;
  return { status: "filling", limitBytes: FREE_LIMIT, isGuess: true };
}

export const SET_PLAN =
  "PLAN is not set, and Workers Free stops a database at 500 MB. Set PLAN to free or paid in wrangler.toml.";

/** A move stops well short of full, which would refuse the publishes of the tenants that are there. */
export function hasRoomForMove(env: Env, sizeBytes: number): boolean {
  return sizeBytes < 0.9 * limitBytes(env);
}
