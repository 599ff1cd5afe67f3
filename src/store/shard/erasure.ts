import { type SQL, sql } from "drizzle-orm";
import type { EndpointId, TenantId } from "../../contract/ids.js";
import type { Shard } from "../databases.js";
import { oneOf } from "../db.js";
import { IN_ANY_STATE } from "./delivery-states.js";

const STEP_ROWS = 1000;
const STEP_ENDPOINTS = 20;

export async function findTenantToErase(shard: Shard): Promise<TenantId | undefined> {
  const [tenant] = await shard.all<{ id: TenantId }>(
    sql`SELECT id FROM tenants WHERE status = 'deleting' ORDER BY seq LIMIT 1`,
  );
  return tenant?.id;
}

/** Deletes some of a tenant's deliveries, stats or events. Returns whether any may remain. */
export async function eraseHistoryStep(shard: Shard, tenantId: TenantId): Promise<boolean> {
  const endpoints = sql`(SELECT id FROM endpoints WHERE tenant_id = ${tenantId})`;
  const erase = (table: string, key: string, where: SQL): SQL => sql`
    DELETE FROM ${sql.raw(table)} WHERE (${sql.raw(key)}) IN (
      SELECT ${sql.raw(key)} FROM ${sql.raw(table)} WHERE ${where} AND ${isDeleting(tenantId)}
      LIMIT ${STEP_ROWS})
    RETURNING 1`;
  const results = await shard.batch([
    erase(
      "deliveries",
      "event_seq, endpoint_id",
      sql`${IN_ANY_STATE} AND endpoint_id IN ${endpoints}`,
    ),
    erase(
      "attempt_stats",
      "endpoint_id, hour, outcome, up_to_ms",
      sql`endpoint_id IN ${endpoints}`,
    ),
    erase("events", "seq", sql`tenant_id = ${tenantId}`),
  ]);
  return results.some((rows) => rows.length === STEP_ROWS);
}

/** Guards each step: two runs can overlap, and by the slower one the id may have a new owner. */
function isDeleting(tenantId: TenantId): SQL {
  return sql`EXISTS (SELECT 1 FROM tenants WHERE id = ${tenantId} AND status = 'deleting')`;
}

export async function findEndpointsToErase(
  shard: Shard,
  tenantId: TenantId,
): Promise<EndpointId[]> {
  const rows = await shard.all<{ id: EndpointId }>(sql`SELECT id FROM endpoints
    WHERE tenant_id = ${tenantId} AND ${isDeleting(tenantId)} LIMIT ${STEP_ENDPOINTS}`);
  return rows.map((row) => row.id);
}

/** Deletes endpoints whose dispatchers are erased, and the tenant with its last one. */
export async function eraseEndpoints(
  shard: Shard,
  tenantId: TenantId,
  ids: EndpointId[],
): Promise<void> {
  const isLast = sql`${isDeleting(tenantId)}
    AND NOT EXISTS (SELECT 1 FROM endpoints WHERE tenant_id = ${tenantId})`;
  await shard.batch([
    sql`DELETE FROM bulk_changes WHERE endpoint_id IN ${oneOf(ids)}`,
    sql`DELETE FROM endpoints WHERE id IN ${oneOf(ids)}`,
    ...["owed_mail", "sign_ins", "retention"].map(
      (table) => sql`DELETE FROM ${sql.raw(table)} WHERE tenant_id = ${tenantId} AND ${isLast}`,
    ),
    sql`DELETE FROM tenants WHERE id = ${tenantId} AND ${isLast}`,
  ]);
}
