import { type SQL, sql } from "drizzle-orm";
import type { TenantId } from "../../../contract/ids.js";
import { FIRST_SHARD, type Placement } from "../../../contract/shards.js";
import type { Shard } from "../../../platform/d1/databases.js";
import { deleteSome } from "../../../platform/d1/db.js";
import { assertion } from "../../../platform/d1/guards.js";
import { isInTransit, livesIn } from "../../../platform/d1/placement.js";
import type { TenantRow, TransitState } from "../../../platform/tables/index.js";
import { deleteHistoryStep, deleteRemainder } from "../../erasure/erasure.sql.js";
import { insertTenantInShard } from "../../tenants/shard.sql.js";
import type { Copy, CopyPage } from "./read.sql.js";
import type { CopiedRow } from "./tables.js";
import { LAST_EVENT_SEQ, writeHistory, writeRetention } from "./write.sql.js";

/*
 * A transit is a shard's note that its rows of a tenant belong to a move or a restore:
 *
 *   in the new shard   arriving → arrived → (none), or arriving → discarding if the move fails
 *   in the old shard   leaving → discarding → (none)
 *
 * Every write names its transit, so one that comes late, from a stalled query or a keeper that has
 * been replaced, is refused or does nothing.
 */

function isInState(state: TransitState, { id, tenantId }: Copy): SQL {
  return sql`EXISTS (SELECT 1 FROM transits
    WHERE tenant_id = ${tenantId} AND copy_id = ${id} AND state = ${state})`;
}

function changeState(copy: Copy, from: TransitState, to: TransitState): SQL {
  return sql`UPDATE transits SET state = ${to} WHERE tenant_id = ${copy.tenantId} AND ${isInState(from, copy)}`;
}

export function openTransit(copy: Copy, tenantSeq: number, state: TransitState): SQL {
  return sql`INSERT OR IGNORE INTO transits (tenant_id, tenant_seq, copy_id, state)
    VALUES (${copy.tenantId}, ${tenantSeq}, ${copy.id}, ${state})`;
}

export async function hasTransit(shard: Shard, tenantId: TenantId): Promise<boolean> {
  return (await shard.all(sql`SELECT 1 WHERE ${isInTransit(tenantId)}`)).length > 0;
}

/** Readies a shard for a tenant's pages. `tenant` still names its old placement. It is safe to repeat. */
export async function startArrival(shard: Shard, copy: Copy, tenant: TenantRow): Promise<void> {
  const hasMovedSince = sql`EXISTS (SELECT 1 FROM tenants WHERE seq = ${tenant.seq} AND epoch > ${tenant.placementEpoch})`;
  await shard.batch([
    assertion(sql`NOT ${hasMovedSince} AND NOT ${livesIn(shard, tenant.id)}`, "superseded"),
    openTransit(copy, tenant.seq, "arriving"),
    assertion(isInState("arriving", copy), "in_transit"),
    ...insertTenantInShard(shard, tenant),
  ]);
}

/** Readies a tenant's shard for the pages of a backup. `tenant` is fenced, and has no data yet. */
export async function startRestoring(shard: Shard, copy: Copy, tenant: TenantRow): Promise<void> {
  await shard.batch([
    openTransit(copy, tenant.seq, "arriving"),
    assertion(isInState("arriving", copy), "in_transit"),
    ...insertTenantInShard(shard, tenant),
  ]);
}

export async function isArriving(shard: Shard, copy: Copy): Promise<boolean> {
  return (await shard.all(sql`SELECT 1 WHERE ${isInState("arriving", copy)}`)).length > 0;
}

/** Takes the page's settings unless the row has newer ones, as it may in `DB`, where it is the directory's. */
function takeSettings(tenantId: TenantId, from: CopiedRow): SQL {
  const columns = [
    "name",
    "contact_email",
    "locale",
    "profile",
    "policy",
    "pauses",
    "usage",
    "version",
  ];
  const assignments = columns.map((column) => sql`${sql.raw(column)} = ${from[column] ?? null}`);
  return sql`UPDATE tenants SET ${sql.join(assignments, sql`, `)},
      updated_at = nullif(max(coalesce(updated_at, 0), ${from.updated_at ?? 0}), 0)
    WHERE id = ${tenantId} AND version <= ${from.version ?? 0}`;
}

/**
 * Writes a page, and returns how many events have arrived in all. `step` rises from page to page, so that a
 * page that was stalled can't overwrite a later one.
 */
export async function writePage(
  shard: Shard,
  copy: Copy,
  step: number,
  { rows, deleted, tenant }: Omit<CopyPage, "next">,
): Promise<number> {
  const { tenantId } = copy;
  const isLatest = sql`(SELECT step FROM transits WHERE tenant_id = ${tenantId}) <= ${step}`;
  const results = await shard.batch<{ events: number }[][]>([
    assertion(sql`${isInState("arriving", copy)} AND ${isLatest}`, "superseded"),
    sql`UPDATE transits SET step = ${step}, counted_seq = ${LAST_EVENT_SEQ} WHERE tenant_id = ${tenantId}`,
    ...writeHistory(tenantId, rows, deleted),
    ...(tenant ? [...writeRetention(tenantId, rows), takeSettings(tenantId, tenant)] : []),
    sql`UPDATE transits SET events = events + (SELECT count(*) FROM events WHERE seq > counted_seq)
      WHERE tenant_id = ${tenantId} RETURNING events`,
  ]);
  return results.at(-1)?.[0]?.events ?? 0;
}

/** Makes this shard the tenant's placement. It is safe to repeat. `alongside` runs in the same transaction. */
export async function finishArrival(
  shard: Shard,
  copy: Copy,
  placement: Placement,
  alongside: SQL[] = [],
): Promise<void> {
  await shard.batch([
    ...alongside,
    sql`UPDATE tenants SET shard = ${placement.shard}, epoch = ${placement.epoch}, is_paused = false,
        is_resuming = false, copied_seq = ${LAST_EVENT_SEQ}
      WHERE id = ${placement.tenantId} AND ${isInState("arriving", copy)}`,
    changeState(copy, "arriving", "arrived"),
  ]);
}

/** Ends the transit, which lets the tenant be moved again. */
export async function closeArrival(shard: Shard, copy: Copy): Promise<void> {
  await shard.all(
    sql`DELETE FROM transits WHERE tenant_id = ${copy.tenantId} AND ${isInState("arrived", copy)}`,
  );
}

/** Gives up this shard's rows of the tenant, which `discardStep` then deletes. */
export function startDiscarding(copy: Copy, from: "arriving" | "leaving"): SQL {
  return changeState(copy, from, "discarding");
}

export async function findDiscarding(shard: Shard): Promise<Copy | undefined> {
  const [found] = await shard.all<Copy>(sql`SELECT tenant_id AS tenantId, copy_id AS id
    FROM transits WHERE state = 'discarding' ORDER BY random() LIMIT 1`);
  return found;
}

/** Deletes some of a tenant's rows that this shard has given up. Returns whether more remain. */
export async function discardStep(shard: Shard, copy: Copy): Promise<boolean> {
  const { tenantId } = copy;
  const guard = isInState("discarding", copy);
  if (await deleteHistoryStep(shard, tenantId, guard)) return true;
  // The segments' objects stay, since the shard that the tenant lives in lists them too.
  if (await deleteSome(shard, "segments", sql`tenant_id = ${tenantId} AND ${guard}`)) return true;
  // A stub row stays. Its seq and placement epoch keep a late write from placing the tenant here again.
  const blankStub = [
    sql`UPDATE tenants SET name = NULL, contact_email = NULL WHERE id = ${tenantId} AND ${guard}`,
    sql`DELETE FROM unsynced_tenants WHERE tenant_id = ${tenantId} AND ${guard}`,
  ];
  await shard.batch([
    ...deleteRemainder(tenantId, guard),
    ...(shard.name === FIRST_SHARD ? [] : blankStub),
    sql`DELETE FROM transits WHERE tenant_id = ${tenantId} AND ${guard}`,
  ]);
  return false;
}
