import { type SQL, sql } from "drizzle-orm";
import { toSnakeCase } from "drizzle-orm/casing";
import type { AttemptError } from "../contract/deliveries.js";
import type { DeliveryId, EndpointId, EventId } from "../contract/ids.js";
import { timeInId } from "../contract/ids.js";
import type { Placement } from "../contract/shards.js";
import { countIn, inState, PENDING_STATES, retriesOf } from "../features/deliveries/states.sql.js";
import { type EndpointRow, endpoints } from "../features/endpoints/endpoints.table.js";
import { DISPATCHER_SETTINGS, type SEALED_COLUMNS } from "../features/endpoints/settings.js";
import { OPERATOR_PAUSE_JSON, type OperatorPause } from "../features/pausing/pauses.sql.js";
import { type PackedBody, packedBody } from "../platform/bodies.js";
import type { Shard } from "../platform/d1/databases.js";
import { jsonEach, jsonTable, limitTo } from "../platform/d1/db.js";
import { eventSeqAtEndpoint } from "../platform/d1/delivery-ids.js";
import { mustHold } from "../platform/d1/guards.js";
import { isWritable, isWritableIn } from "../platform/d1/placement.js";
import type { DeliveryState, TenantRow } from "../platform/tables/index.js";
import { publicIdOf } from "../platform/tables/stand-ins.js";

/* A dispatcher is named after its endpoint, so its reads go by the endpoint's id and need no account. */

/** A page ends with the body that takes it past this size, since dispatchers share an isolate's 128 MB. */
const PAGE_BYTES = 512 * 1024;

export interface Streak {
  failures: number;
  failingSince: number | null;
  warned: boolean;
  /** Format 1 did not store this field. */
  lastError?: AttemptError | null;
}

/** A head is the seq and due time of a queue's first delivery, or null if the queue is empty. */
type Head = { seq: number; dueAt: number } | null;

const SNAPSHOT_COLUMNS = [
  ...DISPATCHER_SETTINGS,
  ...(["id", "environment", "urlVersion", "secrets", "status", "fault", "streakEpoch"] as const),
];

export interface EndpointSnapshot extends Pick<EndpointRow, (typeof SNAPSHOT_COLUMNS)[number]> {
  placement: Placement;
  streak: Streak;
  tenant: Pick<TenantRow, "profile" | "policy">;
  hasBulkChange: boolean;
  /** This is null if the endpoint's environment was never paused. */
  operatorPause: OperatorPause | null;
  heads: { test: Head; queued: Head; oldestRetry: Head; soonestRetry: Head };
}

/** A workload decides when an endpoint has work. It omits the secrets and headers, which can be large. */
export type SchedulingSnapshot = Omit<EndpointSnapshot, "url" | (typeof SEALED_COLUMNS)[number]>;

export interface DueDelivery {
  eventSeq: number;
  id: DeliveryId;
  state: DeliveryState;
  attemptCount: number;
  step: number;
  revision: number;
  eventId: EventId;
  eventType: string;
  size: number;
  packed: PackedBody;
  isBare: number;
}

export type SendingMode = "unordered" | "strict" | "tests_only";

/** Builds an `EndpointSnapshot` as JSON, in a query over `endpoints ep` and its tenant `t`. */
export const SNAPSHOT_JSON = (() => {
  const id = sql`ep.id`;
  const head = (source: SQL, order = sql`event_seq`): SQL =>
    sql`json((SELECT json_object('seq', event_seq, 'dueAt', next_attempt_at) FROM ${source}
      ORDER BY ${order} LIMIT 1))`;
  const bool = (test: SQL): SQL => sql`json(iif(${test}, 'true', 'false'))`;
  const columns = SNAPSHOT_COLUMNS.map((name) => {
    const column = `ep.${toSnakeCase(name)}`;
    return `'${name}', ${endpoints[name].dataType === "json" ? `json(${column})` : column}`;
  });
  return sql`json_object(${sql.raw(columns.join(", "))},
    'placement', json_object('tenantId', t.id, 'shard', t.shard, 'epoch', t.epoch),
    'streak', json_object(
      'failures', ep.failures, 'failingSince', ep.failing_since, 'warned', ${bool(sql`ep.warned`)},
      'lastError', ep.last_error),
    'tenant', json_object('profile', t.profile, 'policy', json(t.policy)),
    'hasBulkChange', ${bool(sql`EXISTS (SELECT 1 FROM bulk_changes WHERE endpoint_id = ep.id)`)},
    'operatorPause', ${OPERATOR_PAUSE_JSON},
    'heads', json_object(
      'test', ${head(inState(id, "test"))},
      'queued', ${head(inState(id, "queued"))},
      'oldestRetry', ${head(inState(id, "retry"))},
      'soonestRetry', ${head(retriesOf(id), sql`next_attempt_at`)}))`;
})();

/**
 * Yields no snapshot once the endpoint is gone, or its tenant is being deleted. Fails its whole transaction
 * unless this shard is `placement` and the tenant is not fenced. A dispatcher from format 1 knows no
 * placement, and means `DB` before any move.
 */
export function selectSnapshot(
  shard: Shard,
  endpointId: EndpointId,
  placement: Placement | null,
): SQL {
  const isPlacedHere = sql`${isWritable(shard, "t")} AND t.epoch = ${placement?.epoch ?? 0}`;
  const isTrulyGone = placement
    ? isWritableIn(shard, placement.tenantId, placement.epoch)
    : sql`true`;
  return sql`SELECT coalesce(
    (SELECT iif(${mustHold(isPlacedHere, "wrong_shard")} AND t.status = 'active', ${SNAPSHOT_JSON}, 'null')
      FROM endpoints ep CROSS JOIN tenants t WHERE ep.id = ${endpointId} AND t.id = ep.tenant_id),
    iif(${mustHold(isTrulyGone, "wrong_shard")}, 'null', NULL)) AS snapshot`;
}

export function decodeSnapshot([row]: { snapshot: string }[]): EndpointSnapshot | null {
  return JSON.parse(row?.snapshot ?? "null");
}

const DUE_COLUMNS = sql`d.event_seq AS eventSeq, d.id, d.state, d.attempt_count AS attemptCount,
  d.step, d.revision, ${publicIdOf("e")} AS eventId, e.type AS eventType, e.size,
  ${packedBody("e")} AS packed, e.is_bare AS isBare`;

export interface PageRequest {
  mode: SendingMode;
  limit: number;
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
  const { mode, limit, dueBy, queued, inFlight, retriesLead } = request;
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
    ORDER BY event_seq LIMIT 1)`;
  // One queue takes the odd places and the other the even ones. Tests all have place 0.
  const inTurn = (source: SQL, order: SQL, leads: boolean): SQL =>
    queue(source, order, sql`2 * row_number() OVER (ORDER BY ${order}) - ${Number(leads)}`);

  const queues = [queue(inState(endpointId, "test"), sql`event_seq`, sql`0`)];
  if (mode === "unordered") {
    const due = sql`${retriesOf(endpointId)} AND next_attempt_at <= ${dueBy}`;
    queues.push(inTurn(due, sql`next_attempt_at, event_seq`, retriesLead));
    queues.push(inTurn(inState(endpointId, "queued"), sql`event_seq`, !retriesLead));
  } else if (mode === "strict") {
    queues.push(sql`SELECT event_seq, 1
      FROM (${oldest("queued")} UNION ALL ${oldest("retry")} ORDER BY event_seq LIMIT 1)
      WHERE ${free} AND (state = 'queued' OR next_attempt_at <= ${dueBy})`);
  }
  return sql`SELECT ${DUE_COLUMNS} FROM (
      SELECT event_seq, place, sum(size) OVER (ORDER BY place, event_seq) - size AS bytes_before
      FROM (${sql.join(queues, sql` UNION ALL `)} ORDER BY place, event_seq ${limitTo(limit)})
        CROSS JOIN events ON seq = event_seq) page
      CROSS JOIN deliveries d CROSS JOIN events e
    WHERE bytes_before < ${PAGE_BYTES} AND e.seq = page.event_seq
      AND d.event_seq = page.event_seq AND d.endpoint_id = ${endpointId}
    ORDER BY page.place, page.event_seq`;
}

export function isPageFull(page: DueDelivery[], { limit }: PageRequest): boolean {
  return page.length >= limit || page.reduce((bytes, { size }) => bytes + size, 0) >= PAGE_BYTES;
}

export async function findNewestExhausted(
  shard: Shard,
  endpointId: EndpointId,
): Promise<DueDelivery | undefined> {
  const [newest] = await shard.all<DueDelivery>(sql`
    SELECT ${DUE_COLUMNS} FROM deliveries d INDEXED BY deliveries_by_state CROSS JOIN events e
    WHERE d.state = 'exhausted' AND d.endpoint_id = ${endpointId}
      AND e.seq = d.event_seq AND NOT e.is_test AND NOT d.is_withdrawn
    ORDER BY d.event_seq DESC LIMIT 1`);
  return newest;
}

/** Reads an endpoint for inspection. It writes nothing, so it works while the tenant is fenced. */
export async function readSnapshotAndBacklog(
  shard: Shard,
  endpointId: EndpointId,
  countUpTo?: number,
): Promise<{ endpoint: EndpointSnapshot | null; pending: number }> {
  const [snapshot, [count]] = await shard.batch<[{ snapshot: string }[], { pending: number }[]]>([
    sql`SELECT ${SNAPSHOT_JSON} AS snapshot FROM endpoints ep CROSS JOIN tenants t
      WHERE ep.id = ${endpointId} AND t.id = ep.tenant_id AND t.status = 'active'
        AND ${mustHold(sql`t.shard = ${shard.name}`, "wrong_shard")}`,
    sql`SELECT ${countIn(PENDING_STATES, endpointId, countUpTo)} AS pending`,
  ]);
  return { endpoint: decodeSnapshot(snapshot), pending: count?.pending ?? 0 };
}
