import { type SQL, sql } from "drizzle-orm";
import type { DeliveryId, EndpointId, EventId } from "../../contract/ids.js";
import type { Shard } from "../databases.js";
import { limitTo, oneOf } from "../db.js";
import type { DeliveryState, EndpointRow, TenantRow } from "../schema.js";
import { IS_PENDING } from "./delivery-states.js";

/* What a dispatcher reads. It is named after its endpoint, whose id is therefore its scope. */

/** A page ends with the body that takes it past this. Dispatchers share an isolate's 128 MB. */
const PAGE_BYTES = 512 * 1024;

export interface Streak {
  failures: number;
  failingSince: number | null;
  warned: boolean;
}

/** The seq and due time of the first delivery in a queue. */
type Head = { seq: number; dueAt: number } | null;

export interface EndpointSnapshot
  extends Pick<
    EndpointRow,
    | "id"
    | "tenantId"
    | "environment"
    | "url"
    | "headers"
    | "secrets"
    | "ordering"
    | "maxInFlight"
    | "rateLimit"
    | "status"
    | "streakEpoch"
  > {
  streak: Streak;
  tenant: Pick<TenantRow, "profile" | "policy">;
  hasBulkChange: boolean;
  heads: { test: Head; queued: Head; oldestRetry: Head; soonestRetry: Head };
}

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
  body: string;
}

/** Which deliveries may be sent. */
export type Mode = "unordered" | "strict" | "tests_only";

function inState(endpointId: EndpointId, state: DeliveryState): SQL {
  return sql`deliveries INDEXED BY deliveries_by_state
    WHERE state = ${sql.raw(`'${state}'`)} AND endpoint_id = ${endpointId}`;
}

function retries(endpointId: EndpointId): SQL {
  return sql`deliveries INDEXED BY deliveries_by_due
    WHERE state = 'retry' AND endpoint_id = ${endpointId}`;
}

/** Yields no row once the endpoint is gone, or its tenant is being deleted. */
export function selectSnapshot(endpointId: EndpointId): SQL {
  const head = (source: SQL, order = sql`event_seq`): SQL =>
    sql`json((SELECT json_object('seq', event_seq, 'dueAt', next_attempt_at) FROM ${source} ORDER BY ${order} LIMIT 1))`;
  const bool = (test: SQL): SQL => sql`json(iif(${test}, 'true', 'false'))`;
  return sql`SELECT json_object(
      'id', ep.id, 'tenantId', ep.tenant_id, 'environment', ep.environment, 'url', ep.url,
      'headers', json(ep.headers), 'secrets', json(ep.secrets), 'ordering', ep.ordering,
      'maxInFlight', ep.max_in_flight, 'rateLimit', ep.rate_limit, 'status', ep.status,
      'streakEpoch', ep.streak_epoch,
      'streak', json_object(
        'failures', ep.failures, 'failingSince', ep.failing_since, 'warned', ${bool(sql`ep.warned`)}),
      'tenant', json_object('profile', t.profile, 'policy', json(t.policy)),
      'hasBulkChange', ${bool(sql`EXISTS (SELECT 1 FROM bulk_changes WHERE endpoint_id = ep.id)`)},
      'heads', json_object(
        'test', ${head(inState(endpointId, "test"))},
        'queued', ${head(inState(endpointId, "queued"))},
        'oldestRetry', ${head(inState(endpointId, "retry"))},
        'soonestRetry', ${head(retries(endpointId), sql`next_attempt_at`)})) AS endpoint
    FROM endpoints ep CROSS JOIN tenants t
    WHERE ep.id = ${endpointId} AND t.id = ep.tenant_id AND t.status = 'active'`;
}

export function decodeSnapshot(rows: unknown[] | undefined): EndpointSnapshot | null {
  const [row] = (rows ?? []) as { endpoint: string }[];
  return row ? JSON.parse(row.endpoint) : null;
}

const DUE_COLUMNS = sql`d.event_seq AS eventSeq, d.id, d.state, d.attempt_count AS attemptCount,
  d.step, d.revision, e.id AS eventId, e.type AS eventType, e.size, e.body`;

export interface PageRequest {
  mode: Mode;
  limit: number;
  /** Retries that are due by this time are included. */
  dueBy: number;
  /** Events that the dispatcher holds already. */
  skip: number[];
  /** Whose turn it is, which matters when only one delivery of a page gets to leave. */
  retriesLead: boolean;
}

/** Tests go first. Then due retries and first attempts take turns, so that neither starves. */
export function selectPage(endpointId: EndpointId, request: PageRequest): SQL {
  const { mode, limit, dueBy, skip, retriesLead } = request;
  const free = sql`event_seq NOT IN ${oneOf(skip)}`;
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
    const due = sql`${retries(endpointId)} AND next_attempt_at <= ${dueBy}`;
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
      AND e.seq = d.event_seq AND NOT e.is_test
    ORDER BY d.event_seq DESC LIMIT 1`);
  return newest;
}

export async function readSnapshotAndBacklog(
  shard: Shard,
  endpointId: EndpointId,
): Promise<{ endpoint: EndpointSnapshot | null; pending: number }> {
  const [endpoint, [count]] = await shard.batch<[unknown[], { pending: number }[]]>([
    selectSnapshot(endpointId),
    sql`SELECT count(*) AS pending FROM deliveries INDEXED BY deliveries_by_state
      WHERE ${IS_PENDING} AND endpoint_id = ${endpointId}`,
  ]);
  return { endpoint: decodeSnapshot(endpoint), pending: count?.pending ?? 0 };
}
