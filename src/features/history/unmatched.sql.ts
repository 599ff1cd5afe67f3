import { type SQL, sql } from "drizzle-orm";
import { Environment } from "../../contract/common.js";
import type { EndpointId, EventId, TenantId } from "../../contract/ids.js";
import type { AccountInShard, Shard } from "../../platform/d1/databases.js";
import { type AccountRef, andIf, inAccount, jsonEach } from "../../platform/d1/db.js";
import { isListedIn } from "../../platform/d1/placement.js";
import { MAX_SEQ, type TimeRange } from "../../platform/d1/seq-range.js";
import { isWithdrawn, NOT_DELETED } from "../../platform/tables/row-states.js";
import { SETTING_TAKES } from "../endpoints/matching.sql.js";

/* An unmatched event went to no endpoint, so no list of deliveries shows it. These queries say why. */

/** A search looks at this many of a reference's latest events in each account. */
const EVENTS_PER_REFERENCE = 1000;

/** `changed` is for an endpoint that would take the event with the settings that it has now. */
export type MissReason = "added_later" | keyof typeof SETTING_TAKES | "changed";

export interface Miss {
  endpointId: EndpointId;
  url: string;
  description: string | null;
  reason: MissReason;
}

/** Selects a JSON list with a `Miss` for each endpoint that has no delivery of the event `e`. */
const MISSES = sql`(SELECT json_group_array(json_object(
    'endpointId', ep.id, 'url', ep.url, 'description', ep.description, 'reason', CASE
      WHEN ep.created_at > e.received_at THEN 'added_later'
      WHEN NOT ${SETTING_TAKES.event_types} THEN 'event_types'
      WHEN NOT ${SETTING_TAKES.channels} THEN 'channels'
      WHEN NOT ${SETTING_TAKES.filter} THEN 'filter'
      ELSE 'changed' END))
  FROM endpoints ep
  WHERE ep.tenant_id = e.tenant_id AND ep.environment = e.environment AND ${NOT_DELETED}
    AND NOT e.is_test AND NOT ${isWithdrawn("e")}
    AND NOT EXISTS (SELECT 1 FROM deliveries WHERE event_seq = e.seq AND endpoint_id = ep.id))`;

/** Returns nothing for a test, which is meant for one endpoint, or a withdrawn event, whose data is gone. */
export async function missesOf(account: AccountInShard, id: EventId): Promise<Miss[]> {
  const [row] = await account.shard.all<{ misses: string }>(
    sql`SELECT ${MISSES} AS misses FROM events e WHERE ${inAccount(account, "e")} AND e.id = ${id}`,
  );
  return JSON.parse(row?.misses ?? "[]");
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
  const rows = await shard.all<Omit<UnmatchedEvent, "misses"> & { misses: string }>(sql`
    SELECT e.id, e.tenant_id AS tenantId, e.environment, e.type, e.reference, e.received_at AS receivedAt,
      ${isWithdrawn("e")} AS isWithdrawn, ${MISSES} AS misses
    FROM (
      SELECT e.seq FROM (${sql.join(named, sql` UNION `)}) named CROSS JOIN events e
      WHERE e.seq = named.seq AND NOT EXISTS (SELECT 1 FROM deliveries WHERE event_seq = e.seq
          ${andIf(endpointId, sql`endpoint_id = ${endpointId}`)})
        AND +e.received_at BETWEEN ${period.from ?? 0} AND ${period.to ?? MAX_SEQ} ${andIf(type, sql`+e.type = ${type}`)}
      ORDER BY e.received_at DESC, e.seq DESC LIMIT ${limit}) page CROSS JOIN events e
    WHERE e.seq = page.seq ORDER BY e.received_at DESC, e.seq DESC`);
  const isAskedAbout = (miss: Miss): boolean => miss.endpointId === (endpointId ?? miss.endpointId);
  return rows.map((row) => ({ ...row, misses: JSON.parse(row.misses).filter(isAskedAbout) }));
}
