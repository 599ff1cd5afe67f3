import type { Directory, Shard } from "../../platform/d1/databases.js";
import type { TenantRow } from "../../platform/tables/index.js";
import { finishSync } from "./directory.sql.js";
import { findTenantInShard, markSynced, receiveTenant } from "./shard.sql.js";

export const SYNC_QUERIES = 4;

/**
 * Makes the directory's row and the shard's row agree. Creation and deletion start in the directory. A
 * change of settings starts in the shard, which alone can tell whether it is allowed. This is safe to
 * repeat, and the keeper repeats it for a change that failed half-way.
 */
export async function syncTenant(
  directory: Directory,
  shard: Shard,
  row: TenantRow,
): Promise<void> {
  await receiveTenant(shard, row);
  const shardRow = await findTenantInShard(shard, row.id);
  if (shardRow?.shard !== shard.name) return;
  await finishSync(directory, row, shardRow);
  await markSynced(shard, shardRow);
}
