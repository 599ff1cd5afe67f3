import { type SQL, sql } from "drizzle-orm";
import { Environment } from "../../contract/common.js";
import type { EndpointId, EventId, TenantId } from "../../contract/ids.js";
import { chunksOf } from "../../lib/chunks.js";
import {
  type BodyOfEvent,
  isCompressed,
  type PackedBody,
  packedBody,
  unpackBodies,
} from "../../platform/bodies.js";
import type { AccountInShard, Shard } from "../../platform/d1/databases.js";
import {
  type AccountRef,
  andIf,
  inAccount,
  jsonEach,
  MAX_VALUE_BYTES,
  oneOf,
} from "../../platform/d1/db.js";
import { isListedIn } from "../../platform/d1/placement.js";
import { MAX_SEQ, type TimeRange } from "../../platform/d1/seq-range.js";
import { isWithdrawn, NOT_DELETED } from "../../platform/tables/row-states.js";
import { isStandIn } from "../../platform/tables/stand-ins.js";
import { CHANNELS_TAKE, filterTakes, TYPES_TAKE } from "../endpoints/matching.sql.js";

/* An unmatched event went to no endpoint, so no list of deliveries shows it. These queries say why. */

/** A search looks at this many of a reference's latest events in each account. */
const EVENTS_PER_REFERENCE = 1000;

/** `changed` is for an endpoint that would take the event with the settings that it has now. */
export type MissReason = "added_later" | "event_types" | "channels" | "filter" | "changed";

export interface Miss {
  endpointId: EndpointId;
  url: string;
  description: string | null;
  reason: MissReason;
}

/** Selects the endpoints `ep` that could have had a delivery of the event `e`, and have none. */
const MISSING_ENDPOINTS = sql`endpoints ep
  WHERE ep.tenant_id = e.tenant_id AND ep.environment = e.environment AND ${NOT_DELETED}
    AND NOT e.is_test AND NOT ${isWithdrawn("e")}
    AND NOT EXISTS (SELECT 1 FROM deliveries WHERE event_seq = e.seq AND endpoint_id = ep.id)`;

/** Selects a JSON list with a `Miss` for each of those endpoints. */
function selectMisses(bodies: BodyOfEvent[]): SQL {
  return sql`(SELECT json_group_array(json_object(
    'endpointId', ep.id, 'url', ep.url, 'description', ep.description, 'reason', CASE
      WHEN ep.created_at > e.received_at THEN 'added_later'
      WHEN NOT ${TYPES_TAKE} THEN 'event_types'
      WHEN NOT ${CHANNELS_TAKE} THEN 'channels'
      WHEN NOT ${filterTakes(bodies)} THEN 'filter'
      ELSE 'changed' END))
    FROM ${MISSING_ENDPOINTS})`;
}

/** These columns make a `MissesRow` of the event `e`. */
const MISSES_COLUMNS = sql`e.seq, e.size, iif(
  ${isCompressed("e")} AND EXISTS (SELECT 1 FROM ${MISSING_ENDPOINTS} AND ep.conditions IS NOT NULL),
  NULL, ${selectMisses([])}) AS misses`;

interface MissesRow {
  seq: number;
  size: number;
  /** This JSON list is null if a filter has to read the body, which is compressed. */
  misses: string | null;
}

/** Returns each row's misses by its seq. It expands the bodies that filters have to read, a page at a time. */
async function completeMisses(shard: Shard, rows: MissesRow[]): Promise<Map<number, Miss[]>> {
  const known = [...rows];
  const unknown = rows.filter(({ misses }) => misses === null);
  for (const page of chunksOf(unknown, MAX_VALUE_BYTES, ({ size }) => size)) {
    const events = sql`events e WHERE e.seq IN ${oneOf(page.map(({ seq }) => seq))}`;
    const packed = await shard.all<Omit<BodyOfEvent, "body"> & { packed: PackedBody }>(sql`
      SELECT tenant_id AS tenantId, environment, id, size, ${packedBody("e")} AS packed FROM ${events}`);
    const misses = selectMisses(await unpackBodies(packed));
    known.push(
      ...(await shard.all<MissesRow>(sql`SELECT seq, ${misses} AS misses FROM ${events}`)),
    );
  }
  return new Map(known.map(({ seq, misses }) => [seq, JSON.parse(misses ?? "[]")]));
}

/** Returns nothing for a test, which is meant for one endpoint, or a withdrawn event, whose data is gone. */
export async function missesOf(account: AccountInShard, id: EventId): Promise<Miss[]> {
  const rows = await account.shard.all<MissesRow>(
    sql`SELECT ${MISSES_COLUMNS} FROM events e WHERE ${inAccount(account, "e")} AND e.id = ${id}`,
  );
  return [...(await completeMisses(account.shard, rows)).values()].flat();
}

export interface UnmatchedEvent {
  id: EventId;
  tenantId: TenantId;
  environment: Environment;
  type: string;
  reference: string | null;
  receivedAt: number;
  isWithdrawn: number;
  misses: Miss[];
}

interface UnmatchedQuery {
  references: string[];
  id: string;
  /** Asks for the events that didn't go to this endpoint, whether or not they went to another. */
  endpointId?: EndpointId;
  type?: string;
  period?: TimeRange;
  limit: number;
}

/** Lists unmatched events, newest first. Without `account`, it searches every account in the shard. */
export async function findUnmatched(
  shard: Shard,
  account: AccountRef | undefined,
  { references, id, endpointId, type, period = {}, limit }: UnmatchedQuery,
): Promise<UnmatchedEvent[]> {
  const accounts = account
    ? sql`SELECT ${account.tenantId} AS tenant_id, ${account.environment} AS environment`
    : sql`SELECT t.id AS tenant_id, environments.value AS environment
        FROM tenants t CROSS JOIN ${jsonEach(Environment.options)} environments
        WHERE ${isListedIn(shard, sql`t.id`)} AND t.status = 'active'`;
  const latest = (index: string, condition: SQL): SQL => sql`SELECT e.seq
    FROM (${accounts}) account CROSS JOIN events e WHERE e.seq IN (
      SELECT seq FROM events INDEXED BY ${sql.raw(index)}
      WHERE tenant_id = account.tenant_id AND environment = account.environment AND ${condition}
      ORDER BY seq DESC LIMIT ${EVENTS_PER_REFERENCE})`;
  const named = [
    latest("events_by_id", sql`id = ${id}`),
    ...references.map((text) => latest("events_by_reference", sql`reference = ${text}`)),
  ];
  const rows = await shard.all<Omit<UnmatchedEvent, "misses"> & MissesRow>(sql`
    SELECT e.id, e.tenant_id AS tenantId, e.environment, e.type, e.reference, e.received_at AS receivedAt,
      ${isWithdrawn("e")} AS isWithdrawn, ${MISSES_COLUMNS}
    FROM (
      SELECT e.seq FROM (${sql.join(named, sql` UNION `)}) named CROSS JOIN events e
      WHERE e.seq = named.seq AND NOT ${isStandIn("e")} AND NOT EXISTS (SELECT 1 FROM deliveries WHERE event_seq = e.seq
          ${andIf(endpointId, sql`endpoint_id = ${endpointId}`)})
        AND +e.received_at BETWEEN ${period.from ?? 0} AND ${period.to ?? MAX_SEQ} ${andIf(type, sql`+e.type = ${type}`)}
      ORDER BY e.received_at DESC, e.seq DESC LIMIT ${limit}) page CROSS JOIN events e
    WHERE e.seq = page.seq ORDER BY e.received_at DESC, e.seq DESC`);
  const isAskedAbout = (miss: Miss): boolean => miss.endpointId === (endpointId ?? miss.endpointId);
  const misses = await completeMisses(shard, rows);
  return rows.map(({ seq, size, ...row }) => ({
    ...row,
    misses: misses.get(seq)?.filter(isAskedAbout) ?? [],
  }));
}
