import { type SQL, sql } from "drizzle-orm";
import { Environment, type Page } from "../../contract/common.js";
import {
  type AdminDeliveryQuery,
  type DeliveryQuery,
  DeliveryStatus,
} from "../../contract/deliveries.js";
import type { DeliveryId, EndpointId, EventId, TenantId } from "../../contract/ids.js";
import { timeInId } from "../../contract/ids.js";
import type { AccountInShard, Shard } from "../../platform/d1/databases.js";
import {
  type AccountRef,
  andIf,
  inAccount,
  jsonEach,
  jsonTable,
  oneOf,
} from "../../platform/d1/db.js";
import { eventSeqInAccount } from "../../platform/d1/delivery-ids.js";
import { findCursor, LONGEST_SCAN, scanSizes, toPage } from "../../platform/d1/paging.js";
import { isListedIn } from "../../platform/d1/placement.js";
import { createdRange, MAX_SEQ, seqRange, type TimeRange } from "../../platform/d1/seq-range.js";
import type { DeliveryState } from "../../platform/tables/index.js";
import { amongStandIns } from "../../platform/tables/stand-ins.js";
import { COLUMNS, type DeliveryRow, selectDelivery } from "./deliveries.sql.js";
import { STATES_OF } from "./states.sql.js";
import { HAS_LAST_FAILED, meetsTraitFilter, type TraitFilter, wantedCodes } from "./traits.sql.js";

export type DeliveryFilter = Omit<DeliveryQuery, "status"> & {
  id?: DeliveryId;
  statuses?: DeliveryStatus[];
  traits?: TraitFilter;
};

const FAILING_STATES: DeliveryState[] = ["exhausted", "retry"];

/** Tests whether the delivery `d` is failing. A retry isn't enough, as it may have arrived and been resent. */
const IS_FAILING = sql`(d.state IN ('exhausted', 'retry') AND ${HAS_LAST_FAILED})`;

/** No index serves a search by traits, so it stops after scanning 10,000 rows of one index range. */
const TRAIT_SCANS = [100, 900, 9000];

interface Search {
  /** Selects delivery keys that include the next page, among the events whose seq is within `range`. */
  keys(range: SQL): SQL;
  /**
   * Selects the `seq` at which a scan of `rows` rows ends, in the index that `keys` uses. It is set when
   * no index serves the whole filter, since `keys` could otherwise scan any number of rows.
   */
  edge?(range: SQL, rows: number): SQL;
  /** Selects the `seq` of the events scanned between these two. It is set if the search may stop early. */
  scanned?(from: number, to: number): SQL;
}

function statesOf({
  statuses = DeliveryStatus.options,
  failing,
  traits,
}: DeliveryFilter): DeliveryState[] {
  return (traits?.states ?? statuses.flatMap((status) => STATES_OF[status]))
    .filter((state) => failing !== "true" || FAILING_STATES.includes(state))
    .filter((state) => failing !== "false" || state !== "exhausted");
}

/** Returns ` AND …` for what the filter asks of the delivery `d` beyond its state and its endpoint. */
function andMatchesOutcome({ failing, traits }: DeliveryFilter): SQL {
  return sql`${andIf(failing, failing === "true" ? IS_FAILING : sql`NOT ${IS_FAILING}`)}
    ${traits ? sql`AND ${meetsTraitFilter(traits)}` : sql``}`;
}

/** Selects an event's id and those of its stand-ins, whose deliveries are its own too. Their alias is `resent`. */
function storedIdsOf(isInAccount: SQL, id: EventId): SQL {
  return sql`(SELECT ${id} UNION ALL SELECT resent.id FROM events resent INDEXED BY events_by_id
    WHERE ${isInAccount} AND ${amongStandIns("resent", id)})`;
}

/** Searches through one of the indexes of `events`. */
function searchByEvent(account: AccountRef, filter: DeliveryFilter): Search {
  const { id, endpoint_id, reference, event_type } = filter;
  const eventIds = id
    ? sql`(SELECT id FROM events WHERE seq = ${eventSeqInAccount(account, id)})`
    : filter.event_id && storedIdsOf(inAccount(account, "resent"), filter.event_id);
  const [index, isIndexed] = eventIds
    ? ["events_by_id", sql`e.id IN ${eventIds}`]
    : reference
      ? ["events_by_reference", sql`e.reference = ${reference}`]
      : ["events_by_type", sql`e.type = ${event_type}`];
  const events = sql`events e INDEXED BY ${sql.raw(index)}`;
  return {
    // The extra rows allow for the deliveries of the cursor's event, which may all have been listed.
    keys: (range) => sql`SELECT d.event_seq, d.endpoint_id FROM ${events} CROSS JOIN deliveries d
      WHERE ${inAccount(account)} AND ${isIndexed} AND e.seq ${range} AND d.event_seq = e.seq
        AND +d.state IN ${oneOf(statesOf(filter))}
        ${andIf(id, sql`+d.id = ${id}`)}
        ${andIf(reference, sql`e.reference = ${reference}`)}
        ${andIf(endpoint_id, sql`d.endpoint_id = ${endpoint_id}`)}
        ${andIf(event_type, sql`e.type = ${event_type}`)} ${andMatchesOutcome(filter)}
      ORDER BY e.seq DESC, d.endpoint_id DESC LIMIT ${filter.limit + 201}`,
    edge: eventIds
      ? undefined
      : (range, rows) => sql`SELECT e.seq FROM ${events}
          WHERE ${inAccount(account)} AND ${isIndexed} AND e.seq ${range} ORDER BY e.seq DESC LIMIT 1 OFFSET ${rows}`,
    scanned:
      filter.traits && index === "events_by_type"
        ? (from, to) => sql`SELECT e.seq FROM ${events}
            WHERE ${inAccount(account)} AND ${isIndexed} AND e.seq BETWEEN ${from} AND ${to}`
        : undefined,
  };
}

/** Searches by lanes, each of which is one endpoint's deliveries in one state. */
function searchByLane(account: AccountRef, filter: DeliveryFilter): Search {
  const { endpoint_id, event_type, failing, traits } = filter;
  const isWanted = sql`${andIf(event_type, sql`(SELECT type FROM events WHERE seq = d.event_seq) = ${event_type}`)}
    ${andMatchesOutcome(filter)}`;
  const lanes = sql`endpoints ep CROSS JOIN ${jsonEach(statesOf(filter))} states`;
  const isChosen = sql`${inAccount(account)} ${andIf(endpoint_id, sql`ep.id = ${endpoint_id}`)}
    ${traits ? sql`AND ${wantedCodes(traits.atRest, sql`ep.id`, sql`states.value`)} IS NOT NULL` : sql``}`;
  const ofLane = (range: SQL): SQL =>
    sql`SELECT event_seq FROM deliveries d INDEXED BY deliveries_by_state
    WHERE state = states.value AND endpoint_id = ep.id AND event_seq ${range}`;
  // Deliveries in flight are the oldest of a backlog, so they are found by their ids.
  const open = jsonTable(traits?.inFlightIds ?? [], { id: (id) => id, time: timeInId });
  const openSeq = eventSeqInAccount(account, { id: sql`open.id`, time: sql`open.time` });
  const orInFlight = (range: SQL): SQL =>
    traits
      ? sql`UNION SELECT d.event_seq, d.endpoint_id FROM ${open} open CROSS JOIN deliveries d
          WHERE d.event_seq = ${openSeq} AND d.id = open.id AND +d.event_seq ${range} ${isWanted}`
      : sql``;
  const skipsInAnyState = event_type !== undefined || traits !== undefined;
  // The `failing` filter only ever skips rows in the `retry` state.
  const edge = (range: SQL, rows: number): SQL =>
    sql`SELECT max((${ofLane(range)} ORDER BY event_seq DESC LIMIT 1 OFFSET ${rows})) AS seq
            FROM ${lanes} WHERE ${isChosen} ${skipsInAnyState ? sql`` : sql`AND states.value = 'retry'`}`;
  return {
    // This takes each lane's newest deliveries, one of which may be of the cursor's event.
    keys: (range) => sql`SELECT newest.value AS event_seq, ep.id AS endpoint_id
      FROM ${lanes} CROSS JOIN json_each((SELECT json_group_array(event_seq) FROM (
        ${ofLane(range)} ${isWanted} ORDER BY event_seq DESC LIMIT ${filter.limit + 2}))) newest
      WHERE ${isChosen} ${orInFlight(range)}`,
    edge: skipsInAnyState || failing !== undefined ? edge : undefined,
    // A lane's edge is always a delivery, so that delivery's event is enough.
    scanned: traits && ((from) => sql`SELECT ${from} AS seq`),
  };
}

function searchFor(account: AccountRef, filter: DeliveryFilter): Search {
  // Deliveries that have not arrived are usually far fewer than the events of a type.
  const goesByType = filter.event_type !== undefined && statesOf(filter).includes("delivered");
  const namesEvents = (filter.id ?? filter.event_id ?? filter.reference) !== undefined;
  return (namesEvents || goesByType ? searchByEvent : searchByLane)(account, filter);
}

export interface DeliveryPage<Item = DeliveryRow> extends Page<Item> {
  /** If the search stopped early, this is the last delivery that it scanned. The next page starts after it. */
  stoppedAt?: { id: DeliveryId; receivedAt: number };
}

/** Returns undefined if none of those events has a delivery, since a cursor must be a delivery. */
async function findLastScanned(shard: Shard, seqs: SQL): Promise<DeliveryPage["stoppedAt"]> {
  const [last] = await shard.all<DeliveryPage["stoppedAt"]>(sql`
    SELECT d.id, e.received_at AS receivedAt FROM events e CROSS JOIN deliveries d
    WHERE d.event_seq = e.seq AND e.seq = (SELECT seq FROM (${seqs}) passed
      WHERE EXISTS (SELECT 1 FROM deliveries WHERE event_seq = passed.seq) ORDER BY seq LIMIT 1)
    ORDER BY d.endpoint_id LIMIT 1`);
  return last;
}

/** No single query reads more as history grows. A search that finds little takes more queries instead. */
export async function listDeliveries(
  account: AccountInShard,
  filter: DeliveryFilter,
): Promise<DeliveryPage> {
  const cursor = await findCursor(filter.starting_after as DeliveryId | undefined, (id) =>
    account.shard.all<DeliveryRow>(selectDelivery(account, id)),
  );
  const cursorSeq = cursor?.event_seq ?? MAX_SEQ;
  const { first, last } = seqRange(account, createdRange(filter));
  const between = (from: number, to: number): SQL =>
    sql`BETWEEN max(${first}, ${from}) AND min(${last}, ${to})`;
  const { keys, edge, scanned } = searchFor(account, filter);
  const planned = scanned ? [...TRAIT_SCANS] : [];
  const unplanned = scanSizes();
  const found: DeliveryRow[] = [];
  let to = cursorSeq;
  for (;;) {
    const scanSize = planned.shift() ?? unplanned.next().value;
    const [beyond] = edge
      ? await account.shard.all<{ seq: number | null }>(edge(between(0, to), scanSize))
      : [];
    const from = beyond?.seq ?? 0;
    const rows = await account.shard.all<DeliveryRow>(sql`
      SELECT ${COLUMNS} FROM (
          SELECT * FROM (${keys(between(from, to))})
          WHERE event_seq < ${cursorSeq} OR endpoint_id < ${cursor?.endpoint_id ?? ""}
          ORDER BY event_seq DESC, endpoint_id DESC LIMIT ${filter.limit + 1 - found.length}) page
        CROSS JOIN deliveries d CROSS JOIN events e
      WHERE d.event_seq = page.event_seq AND d.endpoint_id = page.endpoint_id AND e.seq = d.event_seq
      ORDER BY page.event_seq DESC, page.endpoint_id DESC`);
    found.push(...rows);
    if (from === 0 || found.length > filter.limit) return toPage(found, filter.limit);
    const stoppedAt =
      scanned && planned.length === 0 && (await findLastScanned(account.shard, scanned(from, to)));
    if (stoppedAt) return { data: found, has_more: true, stoppedAt };
    to = from - 1;
  }
}

type AdminDeliveryRow = DeliveryRow & {
  tenant_id: TenantId;
  environment: Environment;
  endpoint_url: string;
  is_tenant_deleting: number;
};

/** Returns one shard's part of a search, newest first, with one extra row. It seeks tenant by tenant. */
export function searchDeliveries(
  shard: Shard,
  query: AdminDeliveryQuery & { id?: DeliveryId },
): Promise<AdminDeliveryRow[]> {
  const { id, event_id, reference, environment, starting_after } = query;
  const index = sql.raw(id ? "events_by_time" : event_id ? "events_by_id" : "events_by_reference");
  const ofTenant = sql`resent.tenant_id = t.id AND resent.environment IN ${oneOf(Environment.options)}`;
  return shard.all<AdminDeliveryRow>(sql`SELECT ${COLUMNS}, e.tenant_id, e.environment,
      (SELECT url FROM endpoints WHERE id = d.endpoint_id) AS endpoint_url,
      (SELECT status = 'deleting' FROM tenants WHERE id = e.tenant_id) AS is_tenant_deleting
    FROM tenants t CROSS JOIN events e INDEXED BY ${index} CROSS JOIN deliveries d
    WHERE ${isListedIn(shard, sql`t.id`)} AND e.tenant_id = t.id
      AND e.environment IN ${oneOf(environment ? [environment] : Environment.options)}
      ${andIf(id, sql`e.received_at = ${timeInId(id ?? "")} AND d.id = ${id}`)}
      ${event_id ? sql`AND e.id IN ${storedIdsOf(ofTenant, event_id)}` : sql``}
      ${andIf(reference, sql`e.reference = ${reference}`)}
      AND d.event_seq = e.seq ${andIf(starting_after, sql`+d.id < ${starting_after}`)}
    ORDER BY +d.id DESC LIMIT ${query.limit + 1}`);
}

/** Counts an endpoint's deliveries in each state, among the events that were received in the period. */
export async function countByState(
  account: AccountInShard,
  endpointId: EndpointId,
  states: DeliveryState[],
  period: TimeRange = {},
): Promise<{ state: DeliveryState; count: number }[]> {
  const { first, last } = seqRange(account, period);
  const counts = states.map((state) => ({ state, count: 0, seq: 0 }));
  for (let open = counts; open.length > 0; ) {
    const lanes = jsonTable(open, { state: (lane) => lane.state, seq: (lane) => lane.seq });
    const rows = await account.shard.all<Record<"state" | "found", string>>(sql`SELECT lane.state,
        (SELECT json_array(count(*), max(event_seq)) FROM (
          SELECT event_seq FROM deliveries INDEXED BY deliveries_by_state
          WHERE state = lane.state AND endpoint_id = ${endpointId}
            AND event_seq BETWEEN max(${first}, lane.seq + 1) AND ${last}
          ORDER BY event_seq LIMIT ${LONGEST_SCAN})) AS found
      FROM ${lanes} lane`);
    const foundIn = new Map(rows.map(({ state, found }) => [state, found]));
    const unfinished: typeof counts = [];
    for (const lane of open) {
      const [count, seq] = JSON.parse(foundIn.get(lane.state) ?? "[0]");
      lane.count += count;
      lane.seq = seq;
      if (count === LONGEST_SCAN) unfinished.push(lane);
    }
    open = unfinished;
  }
  return counts;
}
