import { type SQL, sql } from "drizzle-orm";
import type { Page } from "../../contract/common.js";
import type { EventQuery } from "../../contract/events.js";
import type { EventId } from "../../contract/ids.js";
import type { Shard } from "../databases.js";
import { distinctValues, inScope, type Scope } from "../db.js";
import { CursorError, findCursor } from "../paging.js";
import { typeMatches } from "./publishing.js";
import { createdRange, MAX_SEQ, seqRange } from "./seq-range.js";

/** A page ends with the event that takes it past this. */
const PAGE_BYTES = 2 * 1024 * 1024;

interface Position {
  seq: number;
  time: number;
}

export async function findEventBody(
  shard: Shard,
  scope: Scope,
  id: EventId,
): Promise<string | undefined> {
  const query = sql`SELECT body FROM events WHERE ${inScope(scope)} AND id = ${id}`;
  const [event] = await shard.all<{ body: string }>(query);
  return event?.body;
}

function newestPruned(scope: Scope): SQL {
  return sql`SELECT pruned_seq AS seq, pruned_time AS time FROM retention WHERE ${inScope(scope)}`;
}

/** Selects the seq of the next `limit + 1` events, through the index that suits the filter. */
function candidates(scope: Scope, query: EventQuery, cursor: Position | undefined): SQL {
  const { type = "*", reference, limit, order } = query;
  const direction = sql.raw(order);
  const after = order === "asc" ? cursor : undefined;
  const before = order === "desc" ? cursor : undefined;
  const range = createdRange(query);
  const { first, last } = seqRange(scope, range);
  const from = (index: string): SQL =>
    sql`events INDEXED BY ${sql.raw(index)} WHERE ${inScope(scope)}`;
  const next = (index: string, filter: SQL, sort = sql``): SQL => sql`
    SELECT seq FROM ${from(index)} AND ${filter} AND NOT is_test
      AND seq >= max(${first}, ${(after?.seq ?? 0) + 1})
      AND seq <= min(${last}, ${(before?.seq ?? MAX_SEQ) - 1})
    ORDER BY ${sort} seq ${direction} LIMIT ${limit + 1}`;

  if (reference !== undefined) {
    const filter = sql`reference = ${reference} AND ${typeMatches(sql`${type}`, sql`type`)}`;
    return next("events_by_reference", filter);
  }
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
    ORDER BY e.seq ${direction} LIMIT ${limit + 1}`;
}

async function readPage(
  shard: Shard,
  scope: Scope,
  query: EventQuery,
  cursor: Position | undefined,
): Promise<{ page: Page<string>; lastSeq: number; pruned: Position | undefined }> {
  const order = sql.raw(`ORDER BY seq ${query.order}`);
  // One transaction, so that nothing is pruned between the two reads.
  const [rows, [pruned]] = await shard.batch<[{ seq: number; body: string | null }[], Position[]]>([
    sql`SELECT seq, CASE WHEN bytes_before < ${PAGE_BYTES}
        THEN (SELECT body FROM events WHERE seq = sized.seq) END AS body
      FROM (SELECT seq, sum(size) OVER (${order}) - size AS bytes_before
        FROM events WHERE seq IN (${candidates(scope, query, cursor)})) sized
      ${order}`,
    newestPruned(scope),
  ]);
  const data = rows.slice(0, query.limit).flatMap((row) => row.body ?? []);
  const page = { data, has_more: rows.length > data.length };
  return { page, lastSeq: rows[data.length - 1]?.seq ?? 0, pruned };
}

/** Bodies, as stored. */
export async function listEventBodies(
  shard: Shard,
  scope: Scope,
  query: EventQuery,
): Promise<Page<string>> {
  const cursor = await findCursor(query.starting_after, (id) =>
    shard.all<Position>(sql`
      SELECT seq, received_at AS time FROM events WHERE ${inScope(scope)} AND id = ${id}
      UNION ALL ${newestPruned(scope)} AND pruned_id = ${id}`),
  );
  const { page, lastSeq, pruned } = await readPage(shard, scope, query, cursor);
  if (query.order === "desc" || !pruned) return page;

  if (cursor && cursor.seq < pruned.seq) throw new CursorError("overtaken");
  // Pending events outlive newer ones. A first page that ended among them could never be followed.
  if (page.has_more && lastSeq < pruned.seq && query.reference === undefined) {
    return (await readPage(shard, scope, query, pruned)).page;
  }
  return page;
}
