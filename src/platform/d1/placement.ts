import { type SQL, sql } from "drizzle-orm";
import type { TenantId } from "../../contract/ids.js";
import type { Placement } from "../../contract/shards.js";
import { causeOf } from "../../lib/log.js";
import type { TenantRow } from "../tables/index.js";
import type { Shard } from "./databases.js";
import { failedGuard } from "./guards.js";

/*
 * Each database has a `tenants` table. The directory's lists every tenant. Another shard's holds a row for
 * each tenant that lives there, and a stub for those that are arriving or have left. In both, a tenant's data
 * in a shard counts only while that shard's own row names it as the placement.
 */

export function placementOf(tenant: Pick<TenantRow, "id" | "shard" | "placementEpoch">): Placement {
  return { tenantId: tenant.id, shard: tenant.shard, epoch: tenant.placementEpoch };
}

/** Is true if the tenant lives in this shard. `tenantId` may be a column of the enclosing query. */
export function livesIn(shard: Shard, tenantId: TenantId | SQL): SQL {
  return sql`EXISTS (SELECT 1 FROM tenants placement WHERE placement.id = ${tenantId} AND placement.shard = ${shard.name})`;
}

/** Is true if the row of `tenants` with that alias lives in this shard, and is not fenced (`is_paused`). */
export function isWritable(shard: Shard, alias: string): SQL {
  const row = sql.raw(alias);
  return sql`${row}.shard = ${shard.name} AND NOT ${row}.is_paused`;
}

/** Give the placement epoch if the write relies on seqs that were read earlier, since a move changes them. */
export function isWritableIn(shard: Shard, tenantId: TenantId | SQL, epoch?: number | SQL): SQL {
  return sql`EXISTS (SELECT 1 FROM tenants placement WHERE placement.id = ${tenantId} AND ${isWritable(shard, "placement")}
    ${epoch === undefined ? sql`` : sql`AND placement.epoch = ${epoch}`})`;
}

/** Is true while a move or a backup is reading the tenant. None of its rows may be deleted meanwhile. */
export function isBeingCopied(tenantId: TenantId | SQL): SQL {
  return sql`EXISTS (SELECT 1 FROM copies WHERE copies.tenant_id = ${tenantId})`;
}

/** Is true if this shard holds rows of the tenant that a move or a restore has yet to settle. */
export function isInTransit(tenantId: TenantId | SQL): SQL {
  return sql`EXISTS (SELECT 1 FROM transits WHERE transits.tenant_id = ${tenantId})`;
}

/** Lists across shards use this. During a handover a tenant counts in both shards, so that none misses it. */
export function isListedIn(shard: Shard, tenantId: SQL): SQL {
  return sql`(${livesIn(shard, tenantId)} OR EXISTS (
    SELECT 1 FROM transits WHERE transits.tenant_id = ${tenantId} AND state = 'leaving'))`;
}

/** Returns whether a query failed because its tenant was deleted, moved or given another body format. */
export function isStaleTenantError(error: unknown): boolean {
  return (
    failedGuard(error, "wrong_shard") ||
    causeOf(error).includes("NOT NULL constraint failed: events.tenant_id")
  );
}

/** A move lowers its fence again if the last changes take more pages than this. */
export const FENCED_PAGES = 3;

/** Returns the number of a step's first page. Pages are numbered through the whole move, a few to a step. */
export function firstPageOf(step: number): number {
  return step * (FENCED_PAGES + 1);
}
