import { type SQL, sql } from "drizzle-orm";
import type { EventId } from "../../contract/ids.js";
import { type PackedBody, packedBody } from "../../platform/bodies.js";
import type { Shard } from "../../platform/d1/databases.js";
import { oneOf } from "../../platform/d1/db.js";
import { assertion } from "../../platform/d1/guards.js";
import { isWithdrawn } from "../../platform/tables/row-states.js";
import { COLUMNS, type DeliveryRow } from "../deliveries/deliveries.sql.js";
import { IS_PENDING } from "../deliveries/states.sql.js";
import type { Content } from "./bucket.js";
import type { Segment, SegmentRef } from "./segment.js";
import { insertPending, isInState, markWhole } from "./segments.sql.js";

export interface EventRow {
  seq: number;
  id: EventId;
  type: string;
  reference: string | null;
  channels: string | null;
  receivedAt: number;
  isWithdrawn: number;
  isBare: number;
  packed: PackedBody;
}

export interface SegmentRows {
  events: EventRow[];
  deliveries: DeliveryRow[];
  version: string;
}

/**
 * Selects a text that changes when any of these events or their deliveries does. A withdrawal lowers a size,
 * a resend or a cancel raises a revision, an attempt raises a count, and erasing a response marks it.
 */
function versionOf(seqs: number[]): SQL {
  return sql`json_array(
    (SELECT json_array(count(*), sum(size)) FROM events WHERE seq IN ${oneOf(seqs)}),
    (SELECT json_array(count(*), sum(revision), sum(attempt_count),
        sum(length(attempts) - length(replace(attempts, 'response_erased', ''))))
      FROM deliveries WHERE event_seq IN ${oneOf(seqs)}))`;
}

/**
 * Lists a segment as pending, and reads its events. Both happen in one transaction, so a withdrawal either
 * comes first, or finds the pending segment. It fails as `superseded` if an event is gone or pending again.
 */
export async function beginSegment(
  shard: Shard,
  segment: Omit<Segment, "events">,
  seqs: number[],
  guards: SQL[],
): Promise<SegmentRows> {
  const areEnded = sql`(SELECT count(*) FROM events WHERE seq IN ${oneOf(seqs)}) = ${seqs.length}
    AND NOT EXISTS (SELECT 1 FROM deliveries WHERE event_seq IN ${oneOf(seqs)} AND +${IS_PENDING})`;
  const results = await shard.batch([
    ...guards,
    assertion(areEnded, "superseded"),
    insertPending(segment),
    sql`SELECT seq, id, type, reference, channels, received_at AS receivedAt, is_bare AS isBare,
        ${isWithdrawn("e")} AS isWithdrawn, ${packedBody("e")} AS packed
      FROM events e WHERE seq IN ${oneOf(seqs)} ORDER BY seq`,
    sql`SELECT ${COLUMNS} FROM events e CROSS JOIN deliveries d
      WHERE e.seq IN ${oneOf(seqs)} AND d.event_seq = e.seq`,
    sql`SELECT ${versionOf(seqs)} AS version`,
  ]);
  type Read = [EventRow[], DeliveryRow[], [{ version: string }]];
  const [events, deliveries, [{ version }]] = results.slice(-3) as Read;
  return { events, deliveries, version };
}

/** These statements fail as `superseded` if the segment was dropped, or its rows have changed since `read`. */
export function finishSegment(segment: SegmentRef, read: SegmentRows, content: Content): SQL[] {
  const seqs = read.events.map(({ seq }) => seq);
  const isAsRead = sql`${isInState(segment, "pending")} AND ${versionOf(seqs)} = ${read.version}`;
  return [
    assertion(isAsRead, "superseded"),
    markWhole(segment, content),
    sql`DELETE FROM deliveries WHERE event_seq IN ${oneOf(seqs)}`,
    sql`DELETE FROM events WHERE seq IN ${oneOf(seqs)}`,
  ];
}
