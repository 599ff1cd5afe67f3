import { type SQL, sql } from "drizzle-orm";
import type { TenantId } from "../../contract/ids.js";
import type { Placement } from "../../contract/shards.js";
import { causeOf } from "../../lib/log.js";
import type { TenantRow } from "../tables/index.js";
import { failedGuard } from "./guards.js";

/*
 * Each database has a `tenants` table. The directory's lists every tenant. Another shard's holds a
 * copy for each tenant that lives there, and a stub for those that are arriving or have left. In
 * both, a tenant's data in a shard counts only while that shard's own row names it as the placement.
 */

interface Named {
  name: string;
}

export function placementOf(tenant: Pick<TenantRow, "id" | "shard" | "placementEpoch">): Placement {
  return { tenantId: tenant.id, shard: tenant.shard, epoch: tenant.placementEpoch };
}

/** Whether the tenant lives in this shard. `tenantId` may be a column of the enclosing query. */
export function livesIn(shard: Named, tenantId: TenantId | SQL): SQL {
  return sql`EXISTS (SELECT 1 FROM tenants placement WHERE placement.id = ${tenantId} AND placement.shard = ${shard.name})`;
}

/** Of a row of `tenants` by that alias: it lives in this shard, and its writes are not paused. */
export function isWritable(shard: Named, alias: string): SQL {
  const row = sql.raw(alias);
  return sql`${row}.shard = ${shard.name} AND NOT ${row}.is_paused`;
}

/** Give `epoch` when the write relies on seqs that were read earlier, since a move changes them. */
export function isWritableIn(shard: Named, tenantId: TenantId | SQL, epoch?: number | SQL): SQL {
  return sql`EXISTS (SELECT 1 FROM tenants placement WHERE placement.id = ${tenantId} AND ${isWritable(shard, "placement")}
    ${epoch === undefined ? sql`` : sql`AND placement.epoch = ${epoch}`})`;
}

/** Whether a move or a backup is reading the tenant. None of its rows may be deleted meanwhile. */
export function isBeingCopied(tenantId: TenantId | SQL): SQL {
  return sql`EXISTS (SELECT 1 FROM copies WHERE copies.tenant_id = ${tenantId})`;
}

/** Whether this shard holds rows of the tenant that a move or a restore has yet to settle. */
export function isInTransit(tenantId: TenantId | SQL): SQL {
  return sql`EXISTS (SELECT 1 FROM transits WHERE transits.tenant_id = ${tenantId})`;
}

/** For lists across shards. Between two homes a tenant counts in both, so that it is never in neither. */
export function isListedIn(shard: Named, tenantId: SQL): SQL {
  return sql`(${livesIn(shard, tenantId)} OR EXISTS (
    SELECT 1 FROM transits WHERE transits.tenant_id = ${tenantId} AND state = 'leaving'))`;
}

/** Whether a query failed because a tenant was deleted, moved or given another body format meanwhile. */
export function isStaleTenantError(error: unknown): boolean {
  return (
    failedGuard(error, "wrong_shard") ||
    causeOf(error).includes("NOT NULL constraint failed: events.tenant_id")
  );
}

/** A move lowers its fence again if the last changes take more pages than this. */
export const FENCED_PAGES = 3;

/** Pages are numbered through the whole move, and each of its steps has a few numbers. */
export function firstPageOf(step: number): number {
  return step * (FENCED_PAGES + 1);
}
