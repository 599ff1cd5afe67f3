import { type SQL, sql } from "drizzle-orm";
import type { DeliveryId, EndpointId, EventId } from "../../contract/ids.js";
import { causeOf } from "../../lib/log.js";
import type { Shard } from "../databases.js";
import { jsonEach, type Scope } from "../db.js";
import type { TenantRow } from "../schema.js";
import { NOT_DELETED } from "./endpoint-states.js";

export interface NewEvent extends Scope {
  /** The tenant as it was when the body was rendered. */
  tenant: Pick<TenantRow, "seq" | "profile">;
  id: EventId;
  type: string;
  reference: string | null;
  idempotencyKey: string | null;
  fingerprint: string | null;
  createdAt: string;
  body: string;
  /** Of the body in UTF-8, exactly. */
  size: number;
}

export interface NewDelivery {
  id: DeliveryId;
  eventSeq: number;
  endpointId: EndpointId;
  enabled: number;
}

/** Whether `pattern` takes `type`. Not GLOB, whose patterns D1 limits to 50 bytes. */
export function typeMatches(pattern: SQL, type: SQL): SQL {
  return sql`(${pattern} = ${type} OR (substr(${pattern}, -1) = '*'
    AND instr(${type}, substr(${pattern}, 1, length(${pattern}) - 1)) = 1))`;
}

/** Each event's fields, and where its body starts among the bytes of all the bodies. */
function encode(events: NewEvent[]): unknown[][] {
  let end = 1;
  return events.map((event) => {
    const { tenant, tenantId, environment, id, type, reference, idempotencyKey, size } = event;
    end += size;
    const fields = [tenant.seq, tenant.profile, tenantId, environment, id, type, reference];
    return [...fields, idempotencyKey, event.fingerprint, event.createdAt, size, end - size];
  });
}

export interface InsertOptions {
  /** Makes it a test event, which goes to this endpoint alone. */
  testOf?: EndpointId;
  /** Stores nothing unless this holds. */
  guard?: SQL;
}

/** Two statements: the events, then one delivery for each endpoint that matches. */
export function insertStatements(events: NewEvent[], options: InsertOptions = {}): [SQL, SQL] {
  const { testOf, guard = sql`true` } = options;
  const now = Date.now();
  // One parameter, which SQLite cuts up without parsing it.
  const bodies = events.map((event) => event.body).join("");
  const matches = testOf
    ? sql`ep.id = ${testOf}`
    : sql`(ep.event_types = '["*"]' OR EXISTS (
        SELECT 1 FROM json_each(ep.event_types) p WHERE ${typeMatches(sql`p.value`, sql`e.type`)}))`;
  return [
    // If the tenant has changed, tenant_id is null and the whole batch is rolled back.
    sql`WITH items AS MATERIALIZED (SELECT value FROM ${jsonEach(encode(events))})
      INSERT INTO events (tenant_id, environment, id, type, reference, idempotency_key,
        fingerprint, created_at, size, body, is_test, received_at)
      SELECT
        (SELECT id FROM tenants
          WHERE seq = value ->> 0 AND profile = value ->> 1 AND status = 'active'),
        value ->> 3, value ->> 4, value ->> 5, value ->> 6, value ->> 7,
        value ->> 8, value ->> 9, value ->> 10,
        CAST(substr(CAST(${bodies} AS BLOB), value ->> 11, value ->> 10) AS TEXT), ${testOf ? 1 : 0},
        max(${now}, (SELECT coalesce(max(received_at), 0) FROM events
          WHERE tenant_id = value ->> 2 AND environment = value ->> 3))
      FROM items WHERE ${guard}
      RETURNING seq`,
    sql`INSERT INTO deliveries (event_seq, endpoint_id, id, state, next_attempt_at)
      SELECT e.seq, ep.id, printf('ent_%012x', e.received_at) || lower(hex(randomblob(10))),
        ${testOf ? "test" : "queued"}, e.received_at
      FROM (SELECT seq, tenant_id, environment, type, received_at FROM events
          ORDER BY seq DESC LIMIT ${events.length}) e
        CROSS JOIN endpoints ep INDEXED BY endpoints_by_scope
      WHERE ${guard} AND ep.tenant_id = e.tenant_id AND ep.environment = e.environment
        AND ${NOT_DELETED} AND ${matches}
      RETURNING id, event_seq AS eventSeq, endpoint_id AS endpointId,
        (SELECT status = 'enabled' FROM endpoints WHERE endpoints.id = endpoint_id) AS enabled`,
  ];
}

/** All or none. Returns each event's deliveries, in the events' order. */
export async function insertEvents(
  shard: Shard,
  events: NewEvent[],
  options?: InsertOptions,
): Promise<NewDelivery[][]> {
  if (events.length === 0) return [];
  const statements = insertStatements(events, options);
  const [inserted, deliveries] = await shard.batch<[{ seq: number }[], NewDelivery[]]>(statements);
  const byEvent = Map.groupBy(deliveries, (delivery) => delivery.eventSeq);
  return inserted.sort((a, b) => a.seq - b.seq).map(({ seq }) => byEvent.get(seq) ?? []);
}

/** Whether an insert failed because a tenant was deleted or given another profile meanwhile. */
export function isStaleTenantError(error: unknown): boolean {
  return causeOf(error).includes("NOT NULL constraint failed: events.tenant_id");
}

export type Identity = Scope &
  Pick<NewEvent, "id" | "type" | "idempotencyKey" | "fingerprint" | "createdAt">;

/** The stored events that share an id or an idempotency key with any of `events`. */
export async function findTwins(
  shard: Shard,
  events: NewEvent[],
): Promise<(Identity & { endpointIds: EndpointId[] })[]> {
  const wanted = jsonEach(events.map((e) => [e.tenantId, e.environment, e.id, e.idempotencyKey]));
  const matching = (condition: SQL): SQL => sql`SELECT e.seq FROM ${wanted} w CROSS JOIN events e
    WHERE e.tenant_id = w.value ->> 0 AND e.environment = w.value ->> 1 AND ${condition}`;
  const rows = await shard.all<Identity & { endpointIds: EndpointId }>(sql`
    SELECT tenant_id AS tenantId, environment, id, type, idempotency_key AS idempotencyKey,
      fingerprint, created_at AS createdAt,
      (SELECT json_group_array(endpoint_id) FROM deliveries WHERE event_seq = seq) AS endpointIds
    FROM events WHERE seq IN (
      ${matching(sql`e.id = w.value ->> 2`)}
      UNION ALL ${matching(sql`e.idempotency_key = w.value ->> 3`)})`);
  return rows.map((row) => ({ ...row, endpointIds: JSON.parse(row.endpointIds) }));
}
