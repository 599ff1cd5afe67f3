import { type SQL, sql } from "drizzle-orm";
import type { TenantId } from "../../contract/ids.js";
import type { Placement } from "../../contract/shards.js";
import type { Shard } from "../../platform/d1/databases.js";
import { assertion } from "../../platform/d1/guards.js";
import { isInTransit, isWritableIn } from "../../platform/d1/placement.js";
import { insertJob, type NewJob } from "../jobs/jobs.sql.js";
import { type Copy, endCopy, startCopy } from "./copying/read.sql.js";
import { openTransit } from "./copying/transits.sql.js";

/* These statements run in the shard that the tenant is leaving. */

/** Stores a move's job. It fails as `in_transit` while another move of the tenant is under way. */
export async function insertMove(
  shard: Shard,
  job: NewJob,
  { tenantId, epoch }: Placement,
): Promise<void> {
  // Only a move's copy has no expiry.
  const isMoving = sql`EXISTS (SELECT 1 FROM copies WHERE tenant_id = ${tenantId} AND expires_at IS NULL)`;
  await shard.batch([
    assertion(sql`NOT ${isMoving} AND NOT ${isInTransit(tenantId)}`, "in_transit"),
    assertion(isWritableIn(shard, tenantId, epoch), "wrong_shard"),
    startCopy({ id: job.id, tenantId }, null),
    insertJob(shard, job),
  ]);
}

/** Raises or lowers the fence. While it is up, the shard refuses the tenant's writes. */
export function setFence(shard: Shard, tenantId: TenantId, isFenced: boolean): SQL {
  return sql`UPDATE tenants SET is_paused = ${Number(isFenced)}
    WHERE id = ${tenantId} AND shard = ${shard.name} AND is_paused != ${Number(isFenced)}`;
}

/** Points the tenant's row at its new shard, after which there is no rollback. Its data stays for now. */
export function leaveShard(copy: Copy, tenantSeq: number, to: Placement): SQL[] {
  return [
    sql`UPDATE tenants SET shard = ${to.shard}, epoch = ${to.epoch}, is_paused = false WHERE seq = ${tenantSeq}`,
    endCopy(copy),
    openTransit(copy, tenantSeq, "leaving"),
  ];
}
