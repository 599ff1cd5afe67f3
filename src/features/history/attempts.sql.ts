import { type SQL, sql } from "drizzle-orm";
import type { DeliveryId, EndpointId, EventId } from "../../contract/ids.js";
import type { AccountInShard } from "../../platform/d1/databases.js";
import { andIf, inAccount } from "../../platform/d1/db.js";
import { isDelivery } from "../../platform/d1/delivery-ids.js";
import {
  CursorError,
  type CursorPage,
  type CursorQuery,
  toPage,
} from "../../platform/d1/paging.js";
import { MAX_SEQ, type TimeRange } from "../../platform/d1/seq-range.js";
import { isStandIn } from "../../platform/tables/stand-ins.js";
import { PAST_URLS } from "../deliveries/past-urls.sql.js";
import { andHasTraits, type EventTraits } from "./events.sql.js";

/*
 * Attempts are stored inside their deliveries' rows, and no index orders them by time. So they are sorted
 * within one span of events at a time. A cursor names its span, so that paging misses nothing while events
 * arrive, are pruned or are moved. An account with fewer events than a span is listed in exact order.
 */

const EVENTS_PER_SPAN = 5000;
const SPANS_PER_PAGE = 4;

export interface AttemptRow {
  /** The key is 27 hex digits, which sort by the attempt's time. */
  key: string;
  cursor: string;
  deliveryId: DeliveryId;
  endpointId: EndpointId;
  eventId: EventId;
  isWithdrawn: number;
  /** The attempt is JSON text. */
  attempt: string;
  pastUrls: string | null;
}

export interface AttemptFilter extends EventTraits {
  eventId?: EventId;
  endpointId?: EndpointId;
  key?: string;
  /** The period applies to when the attempts started, not to their events. */
  period?: TimeRange;
  succeeded?: boolean;
  /** This is the first digit of the status code, or 0 for no answer. */
  statusClass?: number;
}

/** A span holds the events that were received between two times. */
type Span = Required<TimeRange>;
type Order = CursorQuery["order"];

const STARTED_AT = sql`CAST(round(unixepoch(a.value ->> 'started_at', 'subsec') * 1000) AS INTEGER)`;
const KEY = sql`printf('%011x%04x%s', ${STARTED_AT}, (a.value ->> 'number') % 65536, substr(d.id, -12))`;
const KEY_BEFORE_ALL = { asc: "0".repeat(27), desc: "f".repeat(27) };

function cursorAt(key: string, { from, to }: Span): string {
  return from === 0 && to === MAX_SEQ ? key : `${key}.${from}.${to}`;
}

function parseCursor(cursor: string): { key: string; span?: Span } {
  const [, key, from, to] = /^([0-9a-f]{27})(?:\.(\d{1,16})\.(\d{1,16}))?$/.exec(cursor) ?? [];
  if (!key) throw new CursorError("unknown");
  return { key, span: from ? { from: Number(from), to: Number(to) } : undefined };
}

/** Finds the span that starts at the time `edge` and extends in that order. */
async function spanFrom(account: AccountInShard, edge: number, order: Order): Promise<Span> {
  const [far] = await account.shard.all<{ time: number }>(sql`SELECT received_at AS time
    FROM events INDEXED BY events_by_time
    WHERE ${inAccount(account)} AND received_at ${sql.raw(order === "asc" ? ">=" : "<=")} ${edge}
    ORDER BY received_at ${sql.raw(order)} LIMIT 1 OFFSET ${EVENTS_PER_SPAN}`);
  return order === "asc"
    ? { from: edge, to: far?.time ?? MAX_SEQ }
    : { from: far?.time ?? 0, to: edge };
}

/** Finds the span for a query whose cursor names none. The account may have grown since that was issued. */
async function firstSpan(account: AccountInShard, order: Order, key?: string): Promise<Span> {
  if (!key) return spanFrom(account, order === "asc" ? 0 : MAX_SEQ, order);
  const newest = await spanFrom(account, MAX_SEQ, "desc");
  if (newest.from === 0) return newest;
  // Events that came after the key's time have only later attempts, so the key divides just this span.
  return spanFrom(account, Number.parseInt(key.slice(0, 11), 16), "desc");
}

async function readSpan(
  account: AccountInShard,
  filter: AttemptFilter,
  span: Span,
  { order, from, limit }: CursorQuery,
): Promise<AttemptRow[]> {
  const { eventId, endpointId, key, period = {}, succeeded, statusClass } = filter;
  const events: SQL = eventId
    ? sql`e.id = ${eventId}`
    : sql`e.received_at BETWEEN ${span.from} AND ${span.to}`;
  const rows = await account.shard.all<Omit<AttemptRow, "cursor">>(sql`
    SELECT ${KEY} AS "key", d.id AS deliveryId, d.endpoint_id AS endpointId, e.id AS eventId,
      d.is_withdrawn AS isWithdrawn, a.value AS attempt, ${PAST_URLS} AS pastUrls
    FROM events e CROSS JOIN deliveries d CROSS JOIN json_each(d.attempts) a
    WHERE ${inAccount(account, "e")} AND ${events} AND NOT ${isStandIn("e")} ${andHasTraits(filter)}
      AND d.event_seq = e.seq ${andIf(endpointId, sql`d.endpoint_id = ${endpointId}`)}
      AND ${STARTED_AT} BETWEEN ${period.from ?? 0} AND ${period.to ?? MAX_SEQ}
      ${andIf(succeeded, sql`(a.value ->> 'error' IS NULL) = ${Number(succeeded)}`)}
      ${andIf(statusClass, sql`coalesce(a.value ->> 'status_code', 0) / 100 = ${statusClass}`)}
      ${andIf(key, sql`${KEY} = ${key}`)}
      ${andIf(from, sql`${KEY} ${sql.raw(order === "asc" ? ">" : "<")} ${from}`)}
    ORDER BY 1 ${sql.raw(order)} LIMIT ${limit}`);
  return rows.map((row) => ({ ...row, cursor: cursorAt(row.key, span) }));
}

export async function browseAttempts(
  account: AccountInShard,
  filter: AttemptFilter,
  { order, from, limit }: CursorQuery,
): Promise<CursorPage<AttemptRow>> {
  const start = from === undefined ? undefined : parseCursor(from);
  let key = start?.key;
  let span = filter.eventId
    ? { from: 0, to: MAX_SEQ }
    : (start?.span ?? (await firstSpan(account, order, key)));
  const found: AttemptRow[] = [];
  for (let spans = 0; spans < SPANS_PER_PAGE; spans++) {
    const rest = { order, from: key, limit: limit + 1 - found.length };
    found.push(...(await readSpan(account, filter, span, rest)));
    const isLast = order === "asc" ? span.to >= MAX_SEQ : span.from === 0;
    if (found.length > limit || isLast) return toPage(found, limit);
    span = await spanFrom(account, order === "asc" ? span.to + 1 : span.from - 1, order);
    key = undefined;
  }
  return { data: found, has_more: true, stoppedAt: cursorAt(KEY_BEFORE_ALL[order], span) };
}

export async function eraseResponse(
  account: AccountInShard,
  id: DeliveryId,
  number: number,
): Promise<void> {
  await account.shard.all(sql`UPDATE deliveries SET attempts = (
      SELECT json_group_array(json(iif(value ->> 'number' = ${number},
        json_set(value, '$.response_body', NULL, '$.response_erased', json('true')), value)))
      FROM json_each(attempts))
    WHERE ${isDelivery(account, id)}`);
}
