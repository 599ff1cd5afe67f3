import { type SQL, sql } from "drizzle-orm";
import type { Page } from "../../contract/common.js";
import type { EventQuery } from "../../contract/events.js";
import type { DeliveryId, EventId } from "../../contract/ids.js";
import {
  needsExpanding,
  type PackedBody,
  packedBody,
  unpackBodies,
} from "../../platform/bodies.js";
import type { AccountInShard } from "../../platform/d1/databases.js";
import { type AccountRef, distinctValues, inAccount, oneOf } from "../../platform/d1/db.js";
import { eventSeqInAccount } from "../../platform/d1/delivery-ids.js";
import { scanSizes } from "../../platform/d1/paging.js";
import { createdRange, MAX_SEQ, seqRange } from "../../platform/d1/seq-range.js";
import { isWithdrawn } from "../../platform/tables/row-states.js";
import { isStandIn } from "../../platform/tables/stand-ins.js";
import { typeMatches } from "../endpoints/matching.sql.js";
import {
  assertNotOvertaken,
  findPosition,
  notePage,
  noteServed,
  type Poller,
  type Position,
  type Pruned,
  type Served,
  selectPruned,
} from "./cursors.sql.js";

/** A page ends with the event that takes it past this size. */
export const PAGE_BYTES = 2 * 1024 * 1024;

export interface StoredBody {
  id: EventId;
  /** The body includes its envelope. */
  body: string;
  isBare: number;
}

export type FoundBody = (StoredBody & { isWithdrawn: number }) | undefined;

async function findBody({ shard }: AccountInShard, where: SQL): Promise<FoundBody> {
  type Row = Omit<StoredBody, "body"> & { packed: PackedBody; isWithdrawn: number };
  const rows = await shard.all<Row>(sql`
    SELECT id, ${packedBody("events")} AS packed, is_bare AS isBare, ${isWithdrawn("events")} AS isWithdrawn
    FROM events WHERE ${where}`);
  return (await unpackBodies(rows))[0];
}

export function findEventBody(account: AccountInShard, id: EventId): Promise<FoundBody> {
  return findBody(account, sql`${inAccount(account)} AND id = ${id}`);
}

export function findDeliveryBody(account: AccountInShard, id: DeliveryId): Promise<FoundBody> {
  return findBody(account, sql`seq = ${eventSeqInAccount(account, id)}`);
}

/** Tests whether a poller gets a row of `events`. No index covers this, or a reference with a type. */
function isServed({ type = "*" }: EventQuery): SQL {
  return sql`(NOT is_test AND NOT ${isWithdrawn("events")} AND NOT ${isStandIn("events")}
    AND ${type === "*" ? sql`true` : typeMatches(sql`${type}`, sql`type`)})`;
}

/** Selects the seq of the next `count` events, through the index that suits the filter. */
function candidates(
  account: AccountRef,
  query: EventQuery,
  cursor: Position | undefined,
  count: number,
): SQL {
  const { type = "*", reference, order } = query;
  const direction = sql.raw(order);
  const after = order === "asc" ? cursor : undefined;
  const before = order === "desc" ? cursor : undefined;
  const range = createdRange(query);
  const { first, last } = seqRange(account, range);
  const from = (index: string): SQL =>
    sql`events INDEXED BY ${sql.raw(index)} WHERE ${inAccount(account)}`;
  const next = (index: string, filter: SQL, sort = sql``): SQL => sql`
    SELECT seq FROM ${from(index)} AND ${filter}
      AND seq >= max(${first}, ${(after?.seq ?? 0) + 1})
      AND seq <= min(${last}, ${(before?.seq ?? MAX_SEQ) - 1})
    ORDER BY ${sort} seq ${direction} LIMIT ${count}`;

  if (reference !== undefined) return next("events_by_reference", sql`reference = ${reference}`);
  if (type === "*") {
    const filter = sql`received_at >= ${Math.max(range.from ?? 0, after?.time ?? 0)}
      AND received_at <= ${Math.min(range.to ?? MAX_SEQ, before?.time ?? MAX_SEQ)}`;
    return next("events_by_time", filter, sql`received_at ${direction},`);
  }
  if (!type.endsWith("*")) return next("events_by_type", sql`type = ${type}`);

  const group = type.slice(0, -1);
  const types = distinctValues("type", from("events_by_type"), group, `${group}~`);
  return sql`SELECT e.seq FROM ${types} t CROSS JOIN events e
    WHERE e.seq IN (${next("events_by_type", sql`type = t.value`)})
    ORDER BY e.seq ${direction} LIMIT ${count}`;
}

/** Returns the seqs of the next `limit + 1` events to serve, however many withdrawn ones lie between. */
async function searchServed(
  account: AccountInShard,
  query: EventQuery,
  cursor?: Position,
): Promise<number[]> {
  const found: number[] = [];
  const far = sql.raw(query.order === "asc" ? "max" : "min");
  let scannedTo = cursor;
  for (const scanSize of scanSizes()) {
    const [row] = await account.shard.all<Position & { read: number; served: string }>(sql`
      SELECT count(*) AS read, ${far}(seq) AS seq, ${far}(received_at) AS time,
        json_group_array(seq) FILTER (WHERE ${isServed(query)}) AS served
      FROM events WHERE seq IN (${candidates(account, query, scannedTo, scanSize)})`);
    const served: number[] = JSON.parse(row?.served ?? "[]");
    served.sort((a, b) => (query.order === "asc" ? a - b : b - a));
    found.push(...served.slice(0, query.limit + 1 - found.length));
    if (row?.read !== scanSize || found.length > query.limit) break;
    scannedTo = row;
  }
  return found;
}

type PageRow = Served & { packed: PackedBody | null; isBare: number; isServed: number };

/** Reads the page and the newest pruned event in one transaction, so that nothing is pruned in between. */
function readPage(poller: Poller, query: EventQuery, seqs: SQL): Promise<[PageRow[], Pruned[]]> {
  const order = sql.raw(query.order);
  return poller.shard.batch([
    sql`SELECT sized.seq, sized.id, sized.isServed, ${packedBody("e")} AS packed, e.is_bare AS isBare,
        e.received_at AS time, e.named_by IS NOT NULL AS hasOwnId
      FROM (SELECT seq, id, ${isServed(query)} AS isServed, sum(size) OVER (ORDER BY seq ${order}) - size AS bytes_before
        FROM events WHERE seq IN ${seqs}) sized
        LEFT JOIN events e ON e.seq = iif(bytes_before < ${PAGE_BYTES}, sized.seq, NULL)
      ORDER BY sized.seq ${order}`,
    selectPruned(poller),
  ]);
}

/** The page ends early once it has `expansions` compressed bodies. */
export async function listEventBodies(
  poller: Poller,
  query: EventQuery,
  expansions: number,
): Promise<Page<StoredBody>> {
  const { starting_after: after, order } = query;
  const cursor = after === undefined ? undefined : await findPosition(poller, after, order);
  let [rows, [pruned]] = await readPage(
    poller,
    query,
    sql`(${candidates(poller, query, cursor, query.limit + 1)})`,
  );
  // Nearly always the next events are all served, and one read is enough.
  while (rows.some((row) => !row.isServed)) {
    const seqs = await searchServed(poller, query, cursor);
    [rows, [pruned]] = await readPage(poller, query, oneOf(seqs));
  }
  // The cursor's id may have been published again. The page then ends just before that event, so that the
  // poller has moved on to another cursor before this id takes its new meaning.
  const sameId = rows.findIndex(({ id }) => id === after);
  const read = rows
    .slice(0, sameId > 0 ? Math.min(sameId, query.limit) : query.limit)
    .flatMap(({ id, packed, isBare }) => (packed === null ? [] : { id, packed, isBare }));
  const tooMany = read.filter(({ packed }) => needsExpanding(packed))[expansions];
  const data = await unpackBodies(tooMany ? read.slice(0, read.indexOf(tooMany)) : read);
  if (order === "asc" && pruned) {
    if (cursor) assertNotOvertaken(cursor, pruned);
    // A search by reference says nothing of how far a poller with the same key has read.
    if (query.reference === undefined) {
      const served = rows.slice(0, data.length);
      await noteServed(poller, served, pruned);
      await notePage(poller, cursor, served);
    }
  }
  return { data, has_more: rows.length > data.length };
}
