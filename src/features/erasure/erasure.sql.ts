import { type SQL, sql } from "drizzle-orm";
import type { EndpointId, TenantId } from "../../contract/ids.js";
import { FIRST_SHARD } from "../../contract/shards.js";
import type { Shard } from "../../platform/d1/databases.js";
import { oneOf } from "../../platform/d1/db.js";
import { isBeingCopied, isWritable } from "../../platform/d1/placement.js";
import type { TenantRow } from "../../platform/tables/index.js";
import { dropWhole, hasSegments } from "../archive/segments.sql.js";
import { IN_ANY_STATE } from "../deliveries/states.sql.js";

/*
 * Deletes all of a tenant's rows in a shard, in bounded steps: when the tenant is erased, and when a move has
 * left its old rows behind. Each step takes a `guard` condition, because two runs can overlap, and the rows
 * with that tenant's id may be in use again by the time the slower run deletes.
 */

const STEP_ROWS = 1000;
const STEP_ENDPOINTS = 20;

/** A tenant's rows in these tables can be deleted in any order. */
const SIDE_TABLES = [
  "owed_mail",
  "notice_outbox",
  "job_tallies",
  "poller_places",
  "poller_pages",
  "saved_answers",
  "deleted_endpoint_ids",
];

/** Deletes some of the tenant's history, and returns whether more may remain. */
export async function deleteHistoryStep(
  shard: Shard,
  tenantId: TenantId,
  guard: SQL,
): Promise<boolean> {
  const ofEndpoints = sql`endpoint_id IN (SELECT id FROM endpoints WHERE tenant_id = ${tenantId})`;
  const deleteFrom = (table: string, key: string, where: SQL): SQL => sql`
    DELETE FROM ${sql.raw(table)} WHERE (${sql.raw(key)}) IN (
      SELECT ${sql.raw(key)} FROM ${sql.raw(table)} WHERE ${where} AND ${guard} LIMIT ${STEP_ROWS})
    RETURNING 1`;
  const results = await shard.batch([
    deleteFrom("deliveries", "event_seq, endpoint_id", sql`${IN_ANY_STATE} AND ${ofEndpoints}`),
    deleteFrom("attempt_stats", "endpoint_id, hour, outcome, up_to_ms", ofEndpoints),
    deleteFrom("past_urls", "rowid", ofEndpoints),
    ...SIDE_TABLES.map((table) => deleteFrom(table, "rowid", sql`tenant_id = ${tenantId}`)),
    deleteFrom("audit", "id", sql`tenant_id = ${tenantId}`),
    deleteFrom("events", "seq", sql`tenant_id = ${tenantId}`),
  ]);
  return results.some((rows) => rows.length === STEP_ROWS);
}

/** Deletes the few rows that are left. Endpoints go last, since the history is found through them. */
export function deleteRemainder(tenantId: TenantId, guard: SQL): SQL[] {
  const ofTenant = sql`tenant_id = ${tenantId} AND ${guard}`;
  return [
    sql`DELETE FROM bulk_changes WHERE endpoint_id IN (SELECT id FROM endpoints WHERE ${ofTenant})`,
    ...[...SIDE_TABLES, "retention", "endpoints"].map(
      (table) => sql`DELETE FROM ${sql.raw(table)} WHERE ${ofTenant}`,
    ),
  ];
}

export type DeletingTenant = Pick<TenantRow, "id" | "seq">;

export function isDeleting({ seq }: DeletingTenant): SQL {
  return sql`EXISTS (SELECT 1 FROM tenants WHERE seq = ${seq} AND status = 'deleting')`;
}

/** Drops some of the tenant's segments, for the keeper to delete. Returns whether any of them are left. */
export async function dropSegments(shard: Shard, tenant: DeletingTenant): Promise<boolean> {
  const [, left] = await shard.batch<[never[], unknown[]]>([
    dropWhole(
      sql`tenant_id = ${tenant.id} AND ${isDeleting(tenant)} AND NOT ${isBeingCopied(tenant.id)}`,
    ),
    sql`SELECT 1 WHERE ${hasSegments(tenant.id)}`,
  ]);
  return left.length > 0;
}

/** Tests that the erasure of the tenant `t` can't go on until its objects have been deleted from R2. */
const AWAITS_BUCKET = sql`(${hasSegments(sql`t.id`)} AND NOT ${hasSegments(sql`t.id`, sql`state = 'whole'`)}
  AND NOT EXISTS (SELECT 1 FROM events WHERE tenant_id = t.id))`;

/** Picks a deleted tenant at random, so that one with a long history doesn't hold up the others. */
export async function findTenantToErase(shard: Shard): Promise<DeletingTenant | undefined> {
  const [tenant] = await shard.all<DeletingTenant>(sql`
    SELECT id, seq FROM tenants t INDEXED BY tenants_deleting
    WHERE status = 'deleting' AND ${isWritable(shard, "t")} AND NOT ${isBeingCopied(sql`t.id`)}
      AND NOT ${AWAITS_BUCKET}
    ORDER BY random() LIMIT 1`);
  return tenant;
}

export async function findEndpointsToErase(
  shard: Shard,
  tenant: DeletingTenant,
): Promise<EndpointId[]> {
  const rows = await shard.all<{ id: EndpointId }>(sql`SELECT id FROM endpoints
    WHERE tenant_id = ${tenant.id} AND ${isDeleting(tenant)} LIMIT ${STEP_ENDPOINTS}`);
  return rows.map((row) => row.id);
}

/** Deletes endpoints whose dispatchers are erased. Returns whether the tenant's data is all gone. */
export async function eraseEndpoints(
  shard: Shard,
  tenant: DeletingTenant,
  ids: EndpointId[],
): Promise<boolean> {
  const isLast = ids.length < STEP_ENDPOINTS;
  await shard.batch([
    sql`DELETE FROM bulk_changes WHERE endpoint_id IN ${oneOf(ids)}`,
    sql`DELETE FROM endpoints WHERE id IN ${oneOf(ids)}`,
    ...(isLast ? deleteRemainder(tenant.id, isDeleting(tenant)) : []),
  ]);
  return isLast;
}

export async function eraseTenantInShard(shard: Shard, tenant: DeletingTenant): Promise<void> {
  if (shard.name === FIRST_SHARD) return;
  await shard.batch([
    sql`DELETE FROM unsynced_tenants WHERE tenant_id = ${tenant.id} AND ${isDeleting(tenant)}`,
    sql`DELETE FROM tenants WHERE seq = ${tenant.seq}`,
  ]);
}
