import { type SQL, sql } from "drizzle-orm";
import type { EndpointId, TenantId } from "../../contract/ids.js";
import { FIRST_SHARD } from "../../contract/shards.js";
import type { Shard } from "../../platform/d1/databases.js";
import { oneOf } from "../../platform/d1/db.js";
import { isBeingCopied, isWritable } from "../../platform/d1/placement.js";
import type { TenantRow } from "../../platform/tables/index.js";
import { IN_ANY_STATE } from "../deliveries/states.sql.js";

/*
 * Deletes all that a shard has of a tenant, in bounded steps: when the tenant is erased, and when a
 * move has left a copy behind. Each step takes a `guard`, because two runs can overlap, and by the
 * slower one the rows with that tenant's id may be wanted again.
 */

const STEP_ROWS = 1000;
const STEP_ENDPOINTS = 20;

/** The tables of a tenant's that need nothing else to be deleted before or after them. */
const SIDE_TABLES = [
  "owed_mail",
  "notice_outbox",
  "job_tallies",
  "poller_places",
  "poller_pages",
  "saved_answers",
  "deleted_endpoint_ids",
];

/** Returns whether any history may remain. */
export async function deleteHistoryStep(
  shard: Shard,
  tenantId: TenantId,
  guard: SQL,
): Promise<boolean> {
  const ofEndpoints = sql`endpoint_id IN (SELECT id FROM endpoints WHERE tenant_id = ${tenantId})`;
  const some = (table: string, key: string, where: SQL): SQL => sql`
    DELETE FROM ${sql.raw(table)} WHERE (${sql.raw(key)}) IN (
      SELECT ${sql.raw(key)} FROM ${sql.raw(table)} WHERE ${where} AND ${guard} LIMIT ${STEP_ROWS})
    RETURNING 1`;
  const results = await shard.batch([
    some("deliveries", "event_seq, endpoint_id", sql`${IN_ANY_STATE} AND ${ofEndpoints}`),
    some("attempt_stats", "endpoint_id, hour, outcome, up_to_ms", ofEndpoints),
    some("past_urls", "rowid", ofEndpoints),
    ...SIDE_TABLES.map((table) => some(table, "rowid", sql`tenant_id = ${tenantId}`)),
    some("audit", "id", sql`tenant_id = ${tenantId}`),
    some("events", "seq", sql`tenant_id = ${tenantId}`),
  ]);
  return results.some((rows) => rows.length === STEP_ROWS);
}

/** The few rows that are left. Its endpoints go last, since its history is found through them. */
export function deleteRemainder(tenantId: TenantId, guard: SQL): SQL[] {
  const isOwn = sql`tenant_id = ${tenantId} AND ${guard}`;
  return [
    sql`DELETE FROM bulk_changes WHERE endpoint_id IN (SELECT id FROM endpoints WHERE ${isOwn})`,
    ...[...SIDE_TABLES, "retention", "endpoints"].map(
      (table) => sql`DELETE FROM ${sql.raw(table)} WHERE ${isOwn}`,
    ),
  ];
}

export type DeletingTenant = Pick<TenantRow, "id" | "seq">;

export function isDeleting({ seq }: DeletingTenant): SQL {
  return sql`EXISTS (SELECT 1 FROM tenants WHERE seq = ${seq} AND status = 'deleting')`;
}

/** Chosen at random, so that a tenant with a long history holds up no other. */
export async function findTenantToErase(shard: Shard): Promise<DeletingTenant | undefined> {
  const [tenant] = await shard.all<DeletingTenant>(sql`
    SELECT id, seq FROM tenants t INDEXED BY tenants_deleting
    WHERE status = 'deleting' AND ${isWritable(shard, "t")} AND NOT ${isBeingCopied(sql`t.id`)}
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
