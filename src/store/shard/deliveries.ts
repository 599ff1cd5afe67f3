import { type SQL, sql } from "drizzle-orm";
import type { Page } from "../../contract/common.js";
import { type Delivery, type DeliveryQuery, DeliveryStatus } from "../../contract/deliveries.js";
import type { DeliveryId } from "../../contract/ids.js";
import type { Shard } from "../databases.js";
import { andIf, inScope, jsonEach, oneOf, type Scope } from "../db.js";
import { findCursor, toPage } from "../paging.js";
import type { DeliveryState } from "../schema.js";
import { CANCEL, IS_PENDING, requeueAt, STATES_OF } from "./delivery-states.js";
import { NOT_DELETED } from "./endpoint-states.js";
import { createdRange, MAX_SEQ, seqRange } from "./seq-range.js";

export interface DeliveryRow
  extends Omit<Delivery, "status" | "next_attempt_at" | "created_at" | "attempts"> {
  event_seq: number;
  state: DeliveryState;
  next_attempt_at: number | null;
  received_at: number;
  attempts: string;
}

const COLUMNS = sql`d.id, d.endpoint_id, e.id AS event_id, e.type AS event_type, e.reference,
  d.attempt_count, d.event_seq, d.state, d.next_attempt_at, e.received_at, d.attempts`;

function selectOne(scope: Scope, id: DeliveryId): SQL {
  return sql`SELECT ${COLUMNS} FROM deliveries d CROSS JOIN events e
    WHERE d.id = ${id} AND e.seq = d.event_seq AND ${inScope(scope)}`;
}

export async function findDelivery(
  shard: Shard,
  scope: Scope,
  id: DeliveryId,
): Promise<DeliveryRow | undefined> {
  return (await shard.all<DeliveryRow>(selectOne(scope, id)))[0];
}

export type DeliveryFilter = Omit<DeliveryQuery, "status"> & { statuses?: DeliveryStatus[] };

/** Selects keys that include the next page, reading no more as history grows. */
function candidates(scope: Scope, filter: DeliveryFilter, lastSeq: number): SQL {
  const { endpoint_id, event_id, reference } = filter;
  const states = (filter.statuses ?? DeliveryStatus.options).flatMap((status) => STATES_OF[status]);
  const { first, last } = seqRange(scope, createdRange(filter));
  const inRange = sql`BETWEEN ${first} AND min(${last}, ${lastSeq})`;

  if (event_id !== undefined || reference !== undefined) {
    const index = sql.raw(event_id === undefined ? "events_by_reference" : "events_by_id");
    return sql`SELECT d.event_seq, d.endpoint_id
      FROM events e INDEXED BY ${index} CROSS JOIN deliveries d
      WHERE ${inScope(scope)} AND e.seq ${inRange} AND d.event_seq = e.seq
        AND +d.state IN ${oneOf(states)}
        ${andIf(event_id, sql`e.id = ${event_id}`)}
        ${andIf(reference, sql`e.reference = ${reference}`)}
        ${andIf(endpoint_id, sql`d.endpoint_id = ${endpoint_id}`)}`;
  }
  // The newest of each endpoint and state. One of them may be the cursor's own event.
  return sql`SELECT newest.value AS event_seq, ep.id AS endpoint_id
    FROM endpoints ep CROSS JOIN ${jsonEach(states)} states CROSS JOIN json_each((
      SELECT json_group_array(event_seq) FROM (
        SELECT event_seq FROM deliveries INDEXED BY deliveries_by_state
        WHERE state = states.value AND endpoint_id = ep.id AND event_seq ${inRange}
        ORDER BY event_seq DESC LIMIT ${filter.limit + 2}))) newest
    WHERE ${inScope(scope)} ${andIf(endpoint_id, sql`ep.id = ${endpoint_id}`)}`;
}

export async function listDeliveries(
  shard: Shard,
  scope: Scope,
  filter: DeliveryFilter,
): Promise<Page<DeliveryRow>> {
  const cursor = await findCursor(filter.starting_after as DeliveryId | undefined, (id) =>
    shard.all<DeliveryRow>(selectOne(scope, id)),
  );
  const lastSeq = cursor?.event_seq ?? MAX_SEQ;
  const rows = await shard.all<DeliveryRow>(sql`
    SELECT ${COLUMNS} FROM (
        SELECT * FROM (${candidates(scope, filter, lastSeq)})
        WHERE event_seq < ${lastSeq} OR endpoint_id < ${cursor?.endpoint_id ?? ""}
        ORDER BY event_seq DESC, endpoint_id DESC LIMIT ${filter.limit + 1}) page
      CROSS JOIN deliveries d CROSS JOIN events e
    WHERE d.event_seq = page.event_seq AND d.endpoint_id = page.endpoint_id AND e.seq = d.event_seq
    ORDER BY page.event_seq DESC, page.endpoint_id DESC`);
  return toPage(rows, filter.limit);
}

export interface Changed {
  delivery: DeliveryRow | undefined;
  changed: boolean;
}

async function change(
  shard: Shard,
  scope: Scope,
  id: DeliveryId,
  set: SQL,
  guard: SQL,
): Promise<Changed> {
  const [updated, rows] = await shard.batch<[unknown[], DeliveryRow[]]>([
    sql`UPDATE deliveries SET ${set},
        last_bulk_seq = (SELECT coalesce(max(seq), 0) FROM bulk_changes)
      WHERE id = ${id} AND EXISTS (
        SELECT 1 FROM endpoints ep WHERE ep.id = endpoint_id AND ${inScope(scope)} AND ${guard})
      RETURNING id`,
    selectOne(scope, id),
  ]);
  return { delivery: rows[0], changed: updated.length > 0 };
}

/** Changes nothing if its endpoint was deleted. */
export function requeueDelivery(shard: Shard, scope: Scope, id: DeliveryId): Promise<Changed> {
  return change(shard, scope, id, requeueAt(Date.now()), NOT_DELETED);
}

/** Changes nothing unless it is pending. */
export function cancelDelivery(shard: Shard, scope: Scope, id: DeliveryId): Promise<Changed> {
  return change(shard, scope, id, CANCEL, IS_PENDING);
}
