import type { Delivery } from "../../contract/deliveries.js";
import { type EventId, idPrefixAt } from "../../contract/ids.js";
import { randomBytes, toHex } from "../../lib/bytes.js";
import { DAY, iso } from "../../lib/time.js";
import type { AccountRef } from "../../platform/d1/db.js";

/*
 * A segment is one object in R2: gzipped JSON Lines of one account's events, oldest first. Users keep these
 * for years and read them with their own tools, so a key and a line's fields can never change.
 */

/** A segment's events lie within this time of each other. A search relies on it to know where to start. */
export const LONGEST_SPAN = DAY;

export interface SegmentRef extends AccountRef {
  id: string;
}

export interface Segment extends SegmentRef {
  firstTime: number;
  lastTime: number;
  lines: number;
  events: number;
}

export interface SegmentLine {
  id: EventId;
  type: string;
  reference: string | null;
  channels: string[] | null;
  /** This is when Recado accepted the event. */
  created_at: string;
  bare: boolean;
  /** The body is a string, so that its bytes survive. It is null once the event is withdrawn. */
  body: string | null;
  deliveries: Delivery[];
}

const LAST_TIME = 2 ** 48 - 1;

/** Returns a text that sorts before the id of each segment that ends at this time or later. */
export function segmentIdFrom(time: number): string {
  return idPrefixAt("seg", Math.min(Math.max(Math.ceil(time), 0), LAST_TIME));
}

/** The seq orders the segments that end in one millisecond. Each try gets an id of its own. */
export function newSegmentId(last: { receivedAt: number; seq: number }): string {
  const seq = last.seq.toString(16).padStart(10, "0");
  return `${segmentIdFrom(last.receivedAt)}${seq}${toHex(randomBytes(5))}`;
}

export function lastTimeOf(segmentId: string): number {
  return Number.parseInt(segmentId.slice(4, 16), 16);
}

/** The key names no shard, so a move copies no object. Its date is that of the segment's last event. */
export function keyOf({ tenantId, environment, id }: SegmentRef): string {
  const date = iso(lastTimeOf(id)).slice(0, 10).replaceAll("-", "/");
  return `${tenantId}/${environment}/${date}/${id}.jsonl.gz`;
}

/** Returns the segment that has this key, if one could. */
export function refOf(key: string): SegmentRef | undefined {
  const [, tenantId, environment, id] =
    /^([^/]+)\/(test|live)\/[\d/]{11}(seg_[0-9a-f]{32})\.jsonl\.gz$/.exec(key) ?? [];
  const ref = { tenantId, environment, id } as SegmentRef;
  return id && keyOf(ref) === key ? ref : undefined;
}
