import type { SQL } from "drizzle-orm";
import { iso } from "../../lib/time.js";
import { unpackBody } from "../../platform/bodies.js";
import type { AccountInShard } from "../../platform/d1/databases.js";
import type { Env } from "../../platform/env.js";
import { toDelivery } from "../deliveries/deliveries.js";
import { contentOf, createObject } from "./bucket.js";
import { newSegmentId, type SegmentLine } from "./segment.js";
import { beginSegment, finishSegment, type SegmentRows } from "./writing.sql.js";

async function* linesFrom({ events, deliveries }: SegmentRows): AsyncGenerator<SegmentLine> {
  const byEvent = Map.groupBy(deliveries, (delivery) => delivery.event_seq);
  for (const { seq, id, type, reference, channels, ...row } of events) {
    yield {
      id,
      type,
      reference,
      channels: JSON.parse(channels ?? "null"),
      created_at: iso(row.receivedAt),
      bare: Boolean(row.isBare),
      body: row.isWithdrawn ? null : await unpackBody(row.packed),
      deliveries: (byEvent.get(seq) ?? []).map(toDelivery),
    };
  }
}

/**
 * Writes these events, which are in order, to R2 as a pending segment. Returns the statements that make it
 * whole and delete the events, for the caller to run in one transaction. If they never run, the events stay in
 * D1 and the segment is deleted. `guards` go ahead of the reading.
 */
export async function writeSegment(
  env: Env,
  { shard, tenantId, environment }: AccountInShard,
  events: { seq: number; receivedAt: number }[],
  guards: SQL[],
): Promise<SQL[]> {
  const [first, last] = [events[0], events.at(-1)];
  if (!first || !last) return [];
  const period = { firstTime: first.receivedAt, lastTime: last.receivedAt };
  const segment = {
    tenantId,
    environment,
    id: newSegmentId(last),
    ...period,
    lines: events.length,
  };
  const seqs = events.map(({ seq }) => seq);
  const read = await beginSegment(shard, segment, seqs, guards);
  const content = await contentOf(linesFrom(read));
  await createObject(env, segment, content);
  return finishSegment(segment, read, content);
}
