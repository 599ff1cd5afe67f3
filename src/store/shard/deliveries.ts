import { type SQL, sql } from "drizzle-orm";
import type { Page } from "../../contract/common.js";
import { Environment } from "../../contract/common.js";
import type { AdminDeliveryQuery } from "../../contract/deliveries.js";
import { type Delivery, type DeliveryQuery, DeliveryStatus } from "../../contract/deliveries.js";
import type { DeliveryId, EndpointId, EventId, TenantId } from "../../contract/ids.js";
import type { Shard } from "../databases.js";
import { andIf, inScope, jsonEach, oneOf, type Scope } from "../db.js";
import { isListedIn } from "../home.js";
import { findCursor, stretches, toPage } from "../paging.js";
import type { DeliveryState } from "../schema.js";
import { CANCEL, IS_PENDING, isWithdrawn, requeueAt, STATES_OF } from "./delivery-states.js";
import { NOT_DELETED } from "./endpoint-states.js";
import { PAST_URLS } from "./past-urls.js";
import { NEW_DELIVERY_ID } from "./publishing.js";
import { createdRange, MAX_SEQ, seqRange } from "./seq-range.js";

export interface DeliveryRow
  extends Omit<Delivery, "status" | "next_attempt_at" | "created_at" | "attempts" | "withdrawn"> {
  event_seq: number;
  state: DeliveryState;
  next_attempt_at: number | null;
  received_at: number;
  attempts: string;
  past_urls: string | null;
  is_withdrawn: number;
}

const COLUMNS = sql`d.id, d.endpoint_id, e.id AS event_id, e.type AS event_type, e.reference,
  d.attempt_count, d.event_seq, d.state, d.next_attempt_at, e.received_at, d.attempts, d.is_withdrawn,
  ${PAST_URLS} AS past_urls`;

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

/** The first in its endpoint's line, if that is another. A test event stands in no line. */
export async function findDeliveryAhead(
  shard: Shard,
  scope: Scope,
  { endpoint_id, event_seq, state }: DeliveryRow,
): Promise<DeliveryRow | undefined> {
  const inLine: DeliveryState[] = ["queued", "retry"];
  if (!inLine.includes(state)) return undefined;
  const [first] = await shard.all<DeliveryRow>(sql`
    SELECT ${COLUMNS} FROM ${jsonEach(inLine)} line CROSS JOIN deliveries d CROSS JOIN events e
    WHERE d.endpoint_id = ${endpoint_id} AND d.event_seq = (
        SELECT min(event_seq) FROM deliveries INDEXED BY deliveries_by_state
        WHERE state = line.value AND endpoint_id = ${endpoint_id})
      AND +d.event_seq < ${event_seq} AND e.seq = d.event_seq AND ${inScope(scope)}
    ORDER BY +d.event_seq LIMIT 1`);
  return first;
}

export type DeliveryFilter = Omit<DeliveryQuery, "status"> & { statuses?: DeliveryStatus[] };

const FAILING_STATES: DeliveryState[] = ["exhausted", "retry"];

/** Of the delivery `d`. A retry may also be a delivery that arrived, and was resent. */
const IS_FAILING = sql`(d.state = 'exhausted' OR (d.state = 'retry' AND d.attempts ->> '$[#-1].error' IS NOT NULL))`;

interface Search {
  /** Selects keys that include the next page, among the events whose seq is within `range`. */
  keys(range: SQL): SQL;
  /**
   * Selects the `seq` of the row that comes after so many in the index that `keys` goes by. It is
   * given if no index serves the whole filter, so that `keys` may pass over any number of rows.
   */
  edge?(range: SQL, rows: number): SQL;
}

function searchFor(scope: Scope, filter: DeliveryFilter): Search {
  const { endpoint_id, event_id, reference, event_type, failing } = filter;
  const states = (filter.statuses ?? DeliveryStatus.options)
    .flatMap((status) => STATES_OF[status])
    .filter((state) => failing !== "true" || FAILING_STATES.includes(state))
    .filter((state) => failing !== "false" || state !== "exhausted");
  const isFailing = andIf(failing, failing === "true" ? IS_FAILING : sql`NOT ${IS_FAILING}`);
  // Deliveries that have not arrived are usually far fewer than the events of a type.
  const goesByType = event_type !== undefined && states.includes("delivered");

  if (event_id !== undefined || reference !== undefined || goesByType) {
    const [index, isIndexed] = event_id
      ? ["events_by_id", sql`e.id = ${event_id}`]
      : reference
        ? ["events_by_reference", sql`e.reference = ${reference}`]
        : ["events_by_type", sql`e.type = ${event_type}`];
    const events = sql`events e INDEXED BY ${sql.raw(index)}`;
    return {
      // The spare rows are for the deliveries of the cursor's own event, which may all be behind it.
      keys: (range) => sql`SELECT d.event_seq, d.endpoint_id FROM ${events} CROSS JOIN deliveries d
        WHERE ${inScope(scope)} AND ${isIndexed} AND e.seq ${range} AND d.event_seq = e.seq
          AND +d.state IN ${oneOf(states)}
          ${andIf(reference, sql`e.reference = ${reference}`)}
          ${andIf(endpoint_id, sql`d.endpoint_id = ${endpoint_id}`)}
          ${andIf(event_type, sql`e.type = ${event_type}`)} ${isFailing}
        ORDER BY e.seq DESC, d.endpoint_id DESC LIMIT ${filter.limit + 201}`,
      edge: event_id
        ? undefined
        : (range, rows) => sql`SELECT e.seq FROM ${events}
            WHERE ${inScope(scope)} AND ${isIndexed} AND e.seq ${range} ORDER BY e.seq DESC LIMIT 1 OFFSET ${rows}`,
    };
  }

  const isOfType = andIf(
    event_type,
    sql`(SELECT type FROM events WHERE seq = d.event_seq) = ${event_type}`,
  );
  const lanes = sql`endpoints ep CROSS JOIN ${jsonEach(states)} states`;
  const isChosen = sql`${inScope(scope)} ${andIf(endpoint_id, sql`ep.id = ${endpoint_id}`)}`;
  const ofLane = (
    range: SQL,
  ): SQL => sql`SELECT event_seq FROM deliveries d INDEXED BY deliveries_by_state
    WHERE state = states.value AND endpoint_id = ep.id AND event_seq ${range}`;
  return {
    // The newest of each endpoint and state. One of them may be the cursor's own event.
    keys: (range) => sql`SELECT newest.value AS event_seq, ep.id AS endpoint_id
      FROM ${lanes} CROSS JOIN json_each((SELECT json_group_array(event_seq) FROM (
        ${ofLane(range)} ${isOfType} ${isFailing} ORDER BY event_seq DESC LIMIT ${filter.limit + 2}))) newest
      WHERE ${isChosen}`,
    // `failing` passes over retries alone.
    edge:
      event_type === undefined && failing === undefined
        ? undefined
        : (
            range,
            rows,
          ) => sql`SELECT max((${ofLane(range)} ORDER BY event_seq DESC LIMIT 1 OFFSET ${rows})) AS seq
            FROM ${lanes} WHERE ${isChosen} ${event_type === undefined ? sql`AND states.value = 'retry'` : sql``}`,
  };
}

/** No one query reads more as history grows. A search that finds little takes more of them. */
export async function listDeliveries(
  shard: Shard,
  scope: Scope,
  filter: DeliveryFilter,
): Promise<Page<DeliveryRow>> {
  const cursor = await findCursor(filter.starting_after as DeliveryId | undefined, (id) =>
    shard.all<DeliveryRow>(selectOne(scope, id)),
  );
  const cursorSeq = cursor?.event_seq ?? MAX_SEQ;
  const { first, last } = seqRange(scope, createdRange(filter));
  const between = (from: number, to: number): SQL =>
    sql`BETWEEN max(${first}, ${from}) AND min(${last}, ${to})`;
  const { keys, edge } = searchFor(scope, filter);
  const found: DeliveryRow[] = [];
  let to = cursorSeq;
  for (const stretch of stretches()) {
    const [beyond] = edge
      ? await shard.all<{ seq: number | null }>(edge(between(0, to), stretch))
      : [];
    const next = beyond?.seq ?? 0;
    const rows = await shard.all<DeliveryRow>(sql`
      SELECT ${COLUMNS} FROM (
          SELECT * FROM (${keys(between(next + 1, to))})
          WHERE event_seq < ${cursorSeq} OR endpoint_id < ${cursor?.endpoint_id ?? ""}
          ORDER BY event_seq DESC, endpoint_id DESC LIMIT ${filter.limit + 1 - found.length}) page
        CROSS JOIN deliveries d CROSS JOIN events e
      WHERE d.event_seq = page.event_seq AND d.endpoint_id = page.endpoint_id AND e.seq = d.event_seq
      ORDER BY page.event_seq DESC, page.endpoint_id DESC`);
    found.push(...rows);
    if (next === 0 || found.length > filter.limit) break;
    to = next;
  }
  return toPage(found, filter.limit);
}

export type AdminDeliveryRow = DeliveryRow & { tenant_id: TenantId; environment: Environment };

/** One shard's part of a search, newest first, with one row to spare. It seeks tenant by tenant. */
export function searchDeliveries(
  shard: Shard,
  query: AdminDeliveryQuery,
): Promise<AdminDeliveryRow[]> {
  const { event_id, reference, environment, starting_after } = query;
  const index = sql.raw(event_id ? "events_by_id" : "events_by_reference");
  return shard.all<AdminDeliveryRow>(sql`SELECT ${COLUMNS}, e.tenant_id, e.environment
    FROM tenants t CROSS JOIN events e INDEXED BY ${index} CROSS JOIN deliveries d
    WHERE ${isListedIn(shard, sql`t.id`)} AND e.tenant_id = t.id
      AND e.environment IN ${oneOf(environment ? [environment] : Environment.options)}
      ${andIf(event_id, sql`e.id = ${event_id}`)} ${andIf(reference, sql`e.reference = ${reference}`)}
      AND d.event_seq = e.seq ${andIf(starting_after, sql`+d.id < ${starting_after}`)}
    ORDER BY +d.id DESC LIMIT ${query.limit + 1}`);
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

/** Changes nothing if its endpoint was deleted, or its event withdrawn. */
export function requeueDelivery(shard: Shard, scope: Scope, id: DeliveryId): Promise<Changed> {
  return change(shard, scope, id, requeueAt(Date.now()), sql`${NOT_DELETED} AND NOT is_withdrawn`);
}

/** Changes nothing unless it is pending. */
export function cancelDelivery(shard: Shard, scope: Scope, id: DeliveryId): Promise<Changed> {
  return change(shard, scope, id, CANCEL, IS_PENDING);
}

/** Queues an event for an endpoint that never had it, whatever its filters. False if nothing was queued. */
export async function insertDelivery(
  shard: Shard,
  scope: Scope,
  eventId: EventId,
  endpointId: EndpointId,
): Promise<boolean> {
  const inserted = await shard.all(sql`
    INSERT OR IGNORE INTO deliveries (event_seq, endpoint_id, id, state, next_attempt_at)
    SELECT e.seq, ep.id, ${NEW_DELIVERY_ID}, iif(e.is_test, 'test', 'queued'), ${Date.now()}
    FROM events e CROSS JOIN endpoints ep
    WHERE ${inScope(scope, "e")} AND e.id = ${eventId} AND NOT ${isWithdrawn("e")}
      AND ${inScope(scope, "ep")} AND ep.id = ${endpointId} AND ${NOT_DELETED}
    RETURNING 1`);
  return inserted.length > 0;
}
