import { type SQL, sql } from "drizzle-orm";
import type { DeliveryId, EndpointId, EventId } from "../contract/ids.js";
import { timeInId } from "../contract/ids.js";
import { MAX_BATCH_BYTES, MIB } from "../contract/limits.js";
import { inState, retriesOf } from "../features/deliveries/states.sql.js";
import { type PackedBody, packedBody } from "../platform/bodies.js";
import type { Shard } from "../platform/d1/databases.js";
import { jsonEach, jsonTable, limitTo } from "../platform/d1/db.js";
import { eventSeqAtEndpoint } from "../platform/d1/delivery-ids.js";
import type { DeliveryState } from "../platform/tables/index.js";
import { publicIdOf } from "../platform/tables/stand-ins.js";

export interface DueDelivery {
  eventSeq: number;
  id: DeliveryId;
  state: DeliveryState;
  attemptCount: number;
  step: number;
  revision: number;
  dueAt: number;
  /** If its last attempt was in a batch that was split, this is that batch's size. */
  splitBatchSize: number | null;
  eventId: EventId;
  eventType: string;
  reference: string | null;
  size: number;
  packed: PackedBody;
  isBare: number;
}

export type SendingMode = "unordered" | "strict" | "tests_only";

/** A page ends with the body that takes it past this size, since dispatchers share an isolate's 128 MB. */
function pageBytesOf({ batchSize }: PageRequest): number {
  return batchSize > 1 ? MAX_BATCH_BYTES : MIB / 2;
}

const DUE_COLUMNS = sql`d.event_seq AS eventSeq, d.id, d.state, d.attempt_count AS attemptCount,
  d.step, d.revision, d.next_attempt_at AS dueAt,
  iif(d.state = 'retry' AND d.attempts ->> '$[#-1].split', d.attempts ->> '$[#-1].batch_size', NULL) AS splitBatchSize,
  ${publicIdOf("e")} AS eventId, e.type AS eventType, e.reference, e.size,
  ${packedBody("e")} AS packed, e.is_bare AS isBare`;

export interface PageRequest {
  mode: SendingMode;
  limit: number;
  /** This many deliveries may share a request. */
  batchSize: number;
  /** Retries that are due by this time are included. */
  dueBy: number;
  /** Lists the event seqs of the deliveries that the loop has in its queue already. */
  queued: number[];
  /** Pairs each open request's delivery with the event seq that it had when it was read. */
  inFlight: [DeliveryId, number][];
  /** Says whether a retry goes first, which matters when only one delivery of a page gets sent. */
  retriesLead: boolean;
}

/** Selects the event seqs of open requests. One that began before a move has another seq by now. */
function selectInFlight(endpointId: EndpointId, inFlight: PageRequest["inFlight"]): SQL {
  const open = jsonTable(inFlight, {
    id: ([id]) => id,
    time: ([id]) => timeInId(id),
    seq: ([, seq]) => seq,
  });
  const unmoved = sql`(SELECT event_seq FROM deliveries
    WHERE event_seq = open.seq AND endpoint_id = ${endpointId} AND id = open.id)`;
  const moved = eventSeqAtEndpoint(endpointId, { id: sql`open.id`, time: sql`open.time` });
  // A NULL in the list would make NOT IN refuse every row.
  return sql`SELECT coalesce(${unmoved}, ${moved}, 0) FROM ${open} open`;
}

/** Tests go first. Then due retries and first attempts take turns, so that neither starves. */
export function selectPage(endpointId: EndpointId, request: PageRequest): SQL {
  const { mode, limit, batchSize, dueBy, queued, inFlight, retriesLead } = request;
  const held = sql`(SELECT value FROM ${jsonEach(queued)} UNION ALL ${selectInFlight(endpointId, inFlight)})`;
  const free = queued.length + inFlight.length > 0 ? sql`event_seq NOT IN ${held}` : sql`true`;
  const queue = (
    source: SQL,
    order: SQL,
    place: SQL,
  ): SQL => sql`SELECT event_seq, ${place} AS place
    FROM (SELECT event_seq, ${order} FROM ${source} AND ${free} ORDER BY ${order} ${limitTo(limit)})`;
  const oldest = (state: DeliveryState): SQL => sql`SELECT * FROM (
    SELECT event_seq, state, next_attempt_at FROM ${inState(endpointId, state)}
    ORDER BY event_seq ${limitTo(batchSize)})`;
  // One queue takes the odd places and the other the even ones. Tests all have place 0.
  const inTurn = (source: SQL, order: SQL, leads: boolean): SQL =>
    queue(source, order, sql`2 * row_number() OVER (ORDER BY ${order}) - ${Number(leads)}`);

  const queues = [queue(inState(endpointId, "test"), sql`event_seq`, sql`0`)];
  if (mode === "unordered") {
    const due = sql`${retriesOf(endpointId)} AND next_attempt_at <= ${dueBy}`;
    queues.push(inTurn(due, sql`next_attempt_at, event_seq`, retriesLead));
    queues.push(inTurn(inState(endpointId, "queued"), sql`event_seq`, !retriesLead));
  } else if (mode === "strict") {
    // One request's worth of the oldest may go, as far as the first that can't.
    const mayGo = sql`${free} AND (state = 'queued' OR next_attempt_at <= ${dueBy})`;
    queues.push(sql`SELECT event_seq, 1 FROM (
        SELECT event_seq, min(${mayGo}) OVER (ORDER BY event_seq) AS is_unblocked
        FROM (${oldest("queued")} UNION ALL ${oldest("retry")} ORDER BY event_seq ${limitTo(batchSize)}))
      WHERE is_unblocked`);
  }
  return sql`SELECT ${DUE_COLUMNS} FROM (
      SELECT event_seq, place, sum(size) OVER (ORDER BY place, event_seq) - size AS bytes_before
      FROM (${sql.join(queues, sql` UNION ALL `)} ORDER BY place, event_seq ${limitTo(limit)})
        CROSS JOIN events ON seq = event_seq) page
      CROSS JOIN deliveries d CROSS JOIN events e
    WHERE bytes_before < ${pageBytesOf(request)} AND e.seq = page.event_seq
      AND d.event_seq = page.event_seq AND d.endpoint_id = ${endpointId}
    ORDER BY page.place, page.event_seq`;
}

export function isPageFull(page: DueDelivery[], request: PageRequest): boolean {
  const bytes = page.reduce((sum, { size }) => sum + size, 0);
  return page.length >= request.limit || bytes >= pageBytesOf(request);
}

export async function findNewestExhausted(
  shard: Shard,
  endpointId: EndpointId,
): Promise<DueDelivery | undefined> {
  const [newest] = await shard.all<DueDelivery>(sql`
    SELECT ${DUE_COLUMNS} FROM deliveries d INDEXED BY deliveries_by_state CROSS JOIN events e
    WHERE d.state = 'exhausted' AND d.endpoint_id = ${endpointId}
      AND e.seq = d.event_seq AND NOT e.is_test AND NOT d.is_withdrawn
      AND d.attempts ->> '$[#-1].error' IS NOT 'too_large'
    ORDER BY d.event_seq DESC LIMIT 1`);
  return newest;
}
