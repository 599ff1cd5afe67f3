import { type SQL, sql } from "drizzle-orm";
import type { TenantId } from "../../contract/ids.js";
import { MINUTE } from "../../lib/time.js";
import type { AccountInShard, Shard } from "../../platform/d1/databases.js";
import { type AccountRef, inAccount, jsonTable, oneOf } from "../../platform/d1/db.js";
import { isBeingCopied, isWritableIn } from "../../platform/d1/placement.js";
import { MAX_SEQ, type TimeRange } from "../../platform/d1/seq-range.js";
import type { Content } from "./bucket.js";
import { type Segment, type SegmentRef, segmentIdFrom } from "./segment.js";
import type { SegmentState } from "./segments.table.js";

/* Every statement that changes a segment's row is made here. segments.table.ts explains the states. */

/** A pending segment is deleted after this long. Its writer's invocation has ended by then, and can't put it. */
const PENDING_FOR = 15 * MINUTE;
/** R2 deletes this many objects in one call. */
export const SEGMENTS_PER_STEP = 1000;

const REF_COLUMNS = sql`tenant_id AS tenantId, environment, id`;
export const SEGMENT_COLUMNS = sql`${REF_COLUMNS}, first_time AS firstTime, last_time AS lastTime, lines, events`;

export function isSegment(segment: SegmentRef): SQL {
  return sql`${inAccount(segment)} AND id = ${segment.id}`;
}

export function isAmong(segments: SegmentRef[]): SQL {
  const refs = jsonTable(segments, {
    tenant_id: (segment) => segment.tenantId,
    environment: (segment) => segment.environment,
    id: (segment) => segment.id,
  });
  return sql`(tenant_id, environment, id) IN ${refs}`;
}

export function isInState(segment: SegmentRef, state: SegmentState, also = sql`true`): SQL {
  return sql`EXISTS (SELECT 1 FROM segments WHERE ${isSegment(segment)} AND state = ${state} AND ${also})`;
}

export function hasSegments(tenantId: TenantId | SQL, also = sql`true`): SQL {
  return sql`EXISTS (SELECT 1 FROM segments WHERE segments.tenant_id = ${tenantId} AND ${also})`;
}

export function insertPending(segment: Omit<Segment, "events">): SQL {
  const { tenantId, environment, id, firstTime, lastTime, lines } = segment;
  return sql`INSERT INTO segments (tenant_id, environment, id, state, first_time, last_time, lines, delete_at)
    VALUES (${tenantId}, ${environment}, ${id}, 'pending', ${firstTime}, ${lastTime}, ${lines},
      ${Date.now() + PENDING_FOR})`;
}

function setContent({ events, gzipped, types, hashes, withdrawnLines }: Content): SQL {
  return sql`events = ${events}, bytes = ${gzipped.length}, types = ${JSON.stringify(types)},
    hashes = unhex(${hashes}), withdrawn_lines = ${JSON.stringify(withdrawnLines)}`;
}

/** Run this in the transaction that deletes the segment's events. */
export function markWhole(segment: SegmentRef, content: Content): SQL {
  return sql`UPDATE segments SET state = 'whole', delete_at = NULL, ${setContent(content)}
    WHERE ${isSegment(segment)}`;
}

/** Selects how many more events the row lists than `content` has. */
export function eventsLost(segment: SegmentRef, content: Content): SQL {
  return sql`coalesce((SELECT max(events - ${content.events}, 0) FROM segments WHERE ${isSegment(segment)}), 0)`;
}

/** Records a withdrawal's new content, unless a later withdrawal has recorded its own. */
export function markShrunk(segment: SegmentRef, content: Content): SQL {
  return sql`UPDATE segments SET ${setContent(content)}
    WHERE ${isSegment(segment)} AND events > ${content.events}`;
}

/** Drops some of the whole segments that meet `where`. */
export function dropWhole(where: SQL): SQL {
  return sql`UPDATE segments SET state = 'dropped', delete_at = ${Date.now()}, hashes = NULL WHERE rowid IN (
    SELECT rowid FROM segments WHERE ${where} AND state = 'whole' LIMIT ${SEGMENTS_PER_STEP})`;
}

/** Drops some of the segments whose last event is older than `keptFor`. */
export function expireSegments(account: AccountRef, keptFor: number): SQL {
  return dropWhole(sql`${inAccount(account)} AND id < ${segmentIdFrom(Date.now() - keptFor)}`);
}

/** Selects the time at which the account's next segment expires, or NULL. */
export function nextExpiry(account: AccountRef, keptFor: number): SQL {
  return sql`(SELECT last_time + ${keptFor + 1} FROM segments WHERE ${inAccount(account)} AND state = 'whole'
    ORDER BY id LIMIT 1)`;
}

/** This matches the index `segments_not_whole`. */
const IS_UNSETTLED = sql`state IN ('pending', 'dropped')`;

/** Keeps the period's pending segments from becoming whole. Their events stay in D1, for a later step. */
export function dropPending(account: AccountRef, { from = 0, to = MAX_SEQ }: TimeRange = {}): SQL {
  return sql`UPDATE segments INDEXED BY segments_not_whole SET state = 'dropped'
    WHERE ${inAccount(account)} AND ${IS_UNSETTLED} AND state = 'pending'
      AND first_time <= ${to} AND last_time >= ${from}`;
}

/** Finds some of the period's dropped segments, whose objects may still hold data. */
export function findDropped(
  account: AccountInShard,
  { from = 0, to = MAX_SEQ }: TimeRange,
  limit: number,
): Promise<SegmentRef[]> {
  return account.shard.all(sql`SELECT ${REF_COLUMNS} FROM segments INDEXED BY segments_not_whole
    WHERE ${inAccount(account)} AND ${IS_UNSETTLED} AND state = 'dropped'
      AND first_time <= ${to} AND last_time >= ${from} LIMIT ${limit}`);
}

export async function markBlank(account: AccountInShard, segments: SegmentRef[]): Promise<void> {
  await account.shard.all(sql`UPDATE segments SET state = 'blank'
    WHERE ${inAccount(account)} AND id IN ${oneOf(segments.map(({ id }) => id))}`);
}

/** A move or a backup must find every row that it has seen. Only the shard that a tenant lives in deletes. */
export function isDeletable(shard: Shard): SQL {
  const tenantId = sql`segments.tenant_id`;
  return sql`${isWritableIn(shard, tenantId)} AND NOT ${isBeingCopied(tenantId)}`;
}

/** Returns some segments whose objects are due to be deleted. One that was pending can't become whole now. */
export async function claimSpent(shard: Shard): Promise<SegmentRef[]> {
  const due = sql`rowid IN (SELECT rowid FROM segments INDEXED BY segments_to_delete
    WHERE delete_at <= ${Date.now()} AND ${isDeletable(shard)} ORDER BY delete_at LIMIT ${SEGMENTS_PER_STEP})`;
  const [, spent] = await shard.batch<[never[], SegmentRef[]]>([
    sql`UPDATE segments SET state = 'dropped' WHERE ${due} AND +state = 'pending'`,
    sql`SELECT ${REF_COLUMNS} FROM segments WHERE ${due}`,
  ]);
  return spent;
}

export async function forgetSpent(shard: Shard, segments: SegmentRef[]): Promise<void> {
  await shard.all(sql`DELETE FROM segments WHERE ${isAmong(segments)} AND ${isDeletable(shard)}`);
}
