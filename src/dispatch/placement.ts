import { FIRST_SHARD, type Placement } from "../contract/shards.js";
import { openDirectory, openShard, type Shard } from "../platform/d1/databases.js";
import { failedGuard } from "../platform/d1/guards.js";
import { placementOf } from "../platform/d1/placement.js";
import { findTenant } from "../platform/d1/tenants.js";
import type { Env } from "../platform/env.js";
import type { DispatcherState } from "./state.js";

export function openPlacedShard(env: Env, { placement }: DispatcherState): Promise<Shard> {
  return openShard(env, placement?.shard ?? FIRST_SHARD);
}

/**
 * Asks the directory where the tenant is, after its shard has refused the dispatcher or failed. Returns the
 * new placement, or null if the tenant has been erased. Throws `error` if the tenant has not moved.
 */
export async function findNewPlacement(
  env: Env,
  placement: Placement | null,
  error: unknown,
): Promise<Placement | null> {
  // If `DB` itself is down, so is the directory.
  if (!placement || (placement.shard === FIRST_SHARD && !failedGuard(error, "wrong_shard")))
    throw error;
  const tenant = await findTenant(await openDirectory(env), placement.tenantId);
  if (!tenant) return null;
  if (tenant.shard === placement.shard && tenant.placementEpoch === placement.epoch) throw error;
  return placementOf(tenant);
}
