import { sql } from "drizzle-orm";
import type { Shard } from "../../platform/d1/databases.js";
import { livesIn } from "../../platform/d1/placement.js";
import type { Segment, SegmentRef } from "./segment.js";
import { isAmong, SEGMENT_COLUMNS } from "./segments.sql.js";

export type NumberedSegment = Segment & { rowid: number; needsObject: number };

export function readSegments(
  shard: Shard,
  afterRowid: number,
  limit: number,
): Promise<NumberedSegment[]> {
  return shard.all(sql`SELECT rowid, ${SEGMENT_COLUMNS},
      state = 'whole' AND ${livesIn(shard, sql`segments.tenant_id`)} AS needsObject
    FROM segments WHERE rowid > ${afterRowid} ORDER BY rowid LIMIT ${limit}`);
}

/** Returns those of the segments that this shard has a row for, in any state. */
export function findListed(shard: Shard, segments: SegmentRef[]): Promise<SegmentRef[]> {
  return shard.all(sql`SELECT ${SEGMENT_COLUMNS} FROM segments WHERE ${isAmong(segments)}`);
}
