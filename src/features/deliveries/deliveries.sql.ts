import { type SQL, sql } from "drizzle-orm";
import type { Delivery } from "../../contract/deliveries.js";
import type { DeliveryId, EndpointId, EventId } from "../../contract/ids.js";
import type { AccountInShard } from "../../platform/d1/databases.js";
import { type AccountRef, inAccount, jsonEach } from "../../platform/d1/db.js";
import type { DeliveryState } from "../../platform/tables/index.js";
import { isWithdrawn, NOT_DELETED } from "../../platform/tables/row-states.js";
import { PAST_URLS } from "./past-urls.sql.js";
import { TRAIT_CODE } from "./traits.sql.js";
import { cancelDeliveries, createDeliveries, resendDeliveries } from "./transitions.sql.js";

export interface DeliveryRow
  extends Omit<Delivery, "status" | "next_attempt_at" | "created_at" | "attempts" | "withdrawn"> {
  event_seq: number;
  state: DeliveryState;
  next_attempt_at: number | null;
  received_at: number;
  attempts: string;
  past_urls: string | null;
  is_withdrawn: number;
  trait_code: string;
}

/** A `DeliveryRow`, from the delivery `d` and its event `e`. */
export const COLUMNS = sql`d.id, d.endpoint_id, e.id AS event_id, e.type AS event_type, e.reference,
  d.attempt_count, d.event_seq, d.state, d.next_attempt_at, e.received_at, d.attempts, d.is_withdrawn,
  ${PAST_URLS} AS past_urls, ${TRAIT_CODE} AS trait_code`;

export function selectOne(account: AccountRef, id: DeliveryId): SQL {
  return sql`SELECT ${COLUMNS} FROM deliveries d CROSS JOIN events e
    WHERE d.id = ${id} AND e.seq = d.event_seq AND ${inAccount(account)}`;
}

export async function findDelivery(
  account: AccountInShard,
  id: DeliveryId,
): Promise<DeliveryRow | undefined> {
  return (await account.shard.all<DeliveryRow>(selectOne(account, id)))[0];
}

/** The first in its endpoint's line, if that is another. A test event stands in no line. */
export async function findDeliveryAhead(
  account: AccountInShard,
  { endpoint_id, event_seq, state }: DeliveryRow,
): Promise<DeliveryRow | undefined> {
  const inLine: DeliveryState[] = ["queued", "retry"];
  if (!inLine.includes(state)) return undefined;
  const [first] = await account.shard.all<DeliveryRow>(sql`
    SELECT ${COLUMNS} FROM ${jsonEach(inLine)} line CROSS JOIN deliveries d CROSS JOIN events e
    WHERE d.endpoint_id = ${endpoint_id} AND d.event_seq = (
        SELECT min(event_seq) FROM deliveries INDEXED BY deliveries_by_state
        WHERE state = line.value AND endpoint_id = ${endpoint_id})
      AND +d.event_seq < ${event_seq} AND e.seq = d.event_seq AND ${inAccount(account)}
    ORDER BY +d.event_seq LIMIT 1`);
  return first;
}

export interface Changed {
  delivery: DeliveryRow | undefined;
  changed: boolean;
}

async function change(account: AccountInShard, id: DeliveryId, update: SQL): Promise<Changed> {
  const [updated, rows] = await account.shard.batch<[unknown[], DeliveryRow[]]>([
    sql`${update} RETURNING id`,
    selectOne(account, id),
  ]);
  return { delivery: rows[0], changed: updated.length > 0 };
}

function isOwned(account: AccountRef, id: DeliveryId, byEndpoint = sql`true`): SQL {
  return sql`id = ${id} AND EXISTS (
    SELECT 1 FROM endpoints ep WHERE ep.id = endpoint_id AND ${inAccount(account)} AND ${byEndpoint})`;
}

/** Changes nothing if its endpoint was deleted, or its event withdrawn. */
export function requeueDelivery(account: AccountInShard, id: DeliveryId): Promise<Changed> {
  return change(account, id, resendDeliveries(isOwned(account, id, NOT_DELETED)));
}

/** Changes nothing unless it is pending. */
export function cancelDelivery(account: AccountInShard, id: DeliveryId): Promise<Changed> {
  return change(account, id, cancelDeliveries(isOwned(account, id), { isByHand: true }));
}

/** Queues an event for an endpoint that never had it, whatever its filters. False if nothing was queued. */
export async function insertDelivery(
  account: AccountInShard,
  eventId: EventId,
  endpointId: EndpointId,
): Promise<boolean> {
  const from = sql`events e CROSS JOIN endpoints ep
    WHERE ${inAccount(account, "e")} AND e.id = ${eventId} AND NOT ${isWithdrawn("e")}
      AND ${inAccount(account, "ep")} AND ep.id = ${endpointId} AND ${NOT_DELETED}
    ON CONFLICT DO NOTHING RETURNING 1`;
  const insert = createDeliveries({ from, isTest: sql`e.is_test`, dueAt: Date.now() });
  return (await account.shard.all(insert)).length > 0;
}
