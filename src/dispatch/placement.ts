import { FIRST_SHARD, type Home } from "../contract/shards.js";
import { openDirectory, openShard, type Shard } from "../platform/d1/databases.js";
import { isRefused } from "../platform/d1/guards.js";
import { homeOf } from "../platform/d1/placement.js";
import { findTenant } from "../platform/d1/tenants.js";
import type { Env } from "../platform/env.js";
import type { DispatcherState } from "./state.js";

export function openHome(env: Env, { home }: DispatcherState): Promise<Shard> {
  return openShard(env, home?.shard ?? FIRST_SHARD);
}

/**
 * After a shard has refused the dispatcher or failed, asks the directory where the tenant is now.
 * Returns its new home, or null if it has been erased. Throws `error` if it is where it was.
 */
export async function findNewHome(
  env: Env,
  home: Home | null,
  error: unknown,
): Promise<Home | null> {
  // If `DB` itself is down, so is the directory.
  if (!home || (home.shard === FIRST_SHARD && !isRefused(error, "not_home"))) throw error;
  const tenant = await findTenant(await openDirectory(env), home.tenantId);
  if (!tenant) return null;
  if (tenant.shard === home.shard && tenant.epoch === home.epoch) throw error;
  return homeOf(tenant);
}
