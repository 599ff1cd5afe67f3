import { type SQL, sql } from "drizzle-orm";
import type { DeliveryId, EndpointId, EventId } from "../../contract/ids.js";
import type { WakeTarget } from "../../contract/shards.js";
import { chunksOf } from "../../lib/chunks.js";
import { ExpiringMap } from "../../lib/expiring-map.js";
import { MINUTE } from "../../lib/time.js";
import {
  BODY_COLUMN,
  type Body,
  type PackedBody,
  packedBody,
  packedBytes,
  storedSlice,
} from "../../platform/bodies.js";
import type { Shard } from "../../platform/d1/databases.js";
import {
  type AccountRef,
  isConstraintError,
  jsonTable,
  limitTo,
  MAX_VALUE_BYTES,
} from "../../platform/d1/db.js";
import { assertion, failedGuard } from "../../platform/d1/guards.js";
import { isWritable, placementOf } from "../../platform/d1/placement.js";
import type { TenantRow } from "../../platform/tables/index.js";
import { isWithdrawn, NOT_DELETED } from "../../platform/tables/row-states.js";
import { createDeliveries } from "../deliveries/transitions.sql.js";
import { endpointTakes } from "../endpoints/matching.sql.js";
import { mustBeWithinQuota, type SpentQuota, selectSpentQuotas } from "../quotas/quotas.sql.js";

export interface NewEvent extends AccountRef, Body {
  /** This is the tenant as it was when the body was rendered. */
  tenant: Pick<TenantRow, "id" | "seq" | "profile" | "policy" | "shard" | "placementEpoch">;
  /** This is set if a cached name gave the tenant. A later change may have passed the name to another. */
  namedAsOf?: number;
  id: EventId;
  /** This is the id of the request in which the publisher chose the event's id, or null if Recado made it. */
  namedBy: string | null;
  type: string;
  reference: string | null;
  idempotencyKey: string | null;
  /** A withdrawn event would hold the idempotency key in this form. */
  hashedKey: string | null;
  /** The fingerprint covers these terms as well as the data. */
  terms: string;
  fingerprint: string | null;
  createdAt: string;
  channels: string[] | null;
  isBare: boolean;
}

export interface NewRows {
  events: NewEvent[];
  /** These are replays by id with a new idempotency key, which from now on stands for the stored event. */
  extraKeys: NewEvent[];
}

export interface NewDelivery {
  id: DeliveryId;
  eventSeq: number;
  endpointId: EndpointId;
  enabled: number;
}

const IDENTITY_COLUMNS = {
  tenant_seq: (event: NewEvent) => event.tenant.seq,
  profile: (event: NewEvent) => event.tenant.profile,
  envelope: (event: NewEvent) => event.tenant.policy.envelope ?? null,
  known_types_only: (event: NewEvent) => event.tenant.policy.known_types_only ?? null,
  named_as_of: (event: NewEvent) => event.namedAsOf,
  tenant_id: (event: NewEvent) => event.tenantId,
  environment: (event: NewEvent) => event.environment,
  id: (event: NewEvent) => event.id,
};

/** Makes a table of the events without their bodies, which are bound as one parameter that SQLite cuts up. */
function eventTable(events: NewEvent[]): SQL {
  let bodyEnd = 0;
  return jsonTable(events, {
    ...IDENTITY_COLUMNS,
    named_by: (event) => event.namedBy,
    type: (event) => event.type,
    reference: (event) => event.reference,
    idempotency_key: (event) => event.idempotencyKey,
    hashed_key: (event) => event.hashedKey,
    fingerprint: (event) => event.fingerprint,
    created_at: (event) => event.createdAt,
    channels: (event) => event.channels,
    is_bare: (event) => event.isBare,
    size: (event) => event.size,
    body_length: packedBytes,
    body_start: (event) => {
      bodyEnd += packedBytes(event);
      return bodyEnd - packedBytes(event) + 1;
    },
  });
}

/** Tests that the tenant `t` is writable here, and unchanged since the event `alias` was rendered for it. */
function isAsRendered(shard: Shard, alias: string): SQL {
  const event = sql.raw(alias);
  return sql`t.seq = ${event}.tenant_seq AND t.profile = ${event}.profile AND t.status = 'active'
    AND t.policy ->> 'envelope' IS ${event}.envelope AND t.policy ->> 'known_types_only' IS ${event}.known_types_only
    AND ${isWritable(shard, "t")}
    AND coalesce(t.updated_at <= ${event}.named_as_of, true)`;
}

/** Tests whether the key of the event `alias` belongs to a withdrawn event. */
function isKeyWithdrawn(alias: string): SQL {
  return sql.raw(`(${alias}.hashed_key IS NOT NULL AND EXISTS (SELECT 1 FROM extra_keys k
    WHERE k.tenant_id = ${alias}.tenant_id AND k.environment = ${alias}.environment AND k.key = ${alias}.hashed_key))`);
}

/** A fingerprint is this many hex digits of a hash. Older rows have all 64, and compare by their start. */
export const FINGERPRINT_LENGTH = 32;

interface Insertion {
  testOf?: EndpointId;
  /** The texts of the compressed bodies are bound too, for filters to read. */
  bringsTexts: boolean;
}

/** Divides events into runs whose bodies fit in one parameter, both packed and as text. */
function inRuns(events: NewEvent[]): NewEvent[][] {
  return chunksOf(events, MAX_VALUE_BYTES, (event) => Math.max(event.size, packedBytes(event)));
}

/** Returns two statements. One inserts the events, and the other a delivery for each endpoint that matches. */
function insertStatements(
  shard: Shard,
  events: NewEvent[],
  { testOf, bringsTexts }: Insertion,
): [SQL, SQL] {
  const now = Date.now();
  const texts = bringsTexts ? events.filter(({ compressed }) => compressed) : [];
  const matches = testOf ? sql`ep.id = ${testOf}` : endpointTakes(texts);
  const mayPublish = testOf ? sql`true` : mustBeWithinQuota(sql`i.environment`);
  return [
    // If the tenant has changed, tenant_id is null. If the key belongs to a withdrawn event, id is null.
    // Either breaks a constraint, which rolls the whole batch back.
    sql`WITH items AS MATERIALIZED ${eventTable(events)}
      INSERT INTO events (tenant_id, environment, id, named_by, type, reference, idempotency_key,
        fingerprint, created_at, channels, is_bare, size, ${sql.raw(BODY_COLUMN)}, is_test, received_at)
      SELECT
        (SELECT iif(${mayPublish}, t.id, NULL) FROM tenants t WHERE ${isAsRendered(shard, "i")}),
        i.environment, iif(${isKeyWithdrawn("i")}, NULL, i.id), i.named_by, i.type, i.reference, i.idempotency_key, i.fingerprint,
        i.created_at, i.channels, i.is_bare, i.size,
        ${storedSlice(events, sql`i.body_start`, sql`i.body_length`)}, ${testOf ? 1 : 0},
        max(${now}, (SELECT coalesce(max(received_at), 0) FROM events
          WHERE tenant_id = i.tenant_id AND environment = i.environment))
      FROM items i
      RETURNING seq`,
    createDeliveries({
      isTest: testOf ? 1 : 0,
      dueAt: sql`e.received_at`,
      from: sql`(SELECT seq, tenant_id, environment, type, received_at FROM events
          ORDER BY seq DESC ${limitTo(events.length)}) e
        CROSS JOIN endpoints ep INDEXED BY endpoints_by_scope
      WHERE ep.tenant_id = e.tenant_id AND ep.environment = e.environment
        AND ${NOT_DELETED} AND ${matches}
      RETURNING id, event_seq AS eventSeq, endpoint_id AS endpointId,
        (SELECT status = 'enabled' FROM endpoints WHERE endpoints.id = endpoint_id) AS enabled`,
    }),
  ];
}

function namesTable(events: NewEvent[]): SQL {
  return jsonTable(events, {
    ...IDENTITY_COLUMNS,
    key: (event) => event.idempotencyKey,
    hashed_key: (event) => event.hashedKey,
    fingerprint: (event) => event.fingerprint,
    size: (event) => event.size,
  });
}

async function insertRows(
  shard: Shard,
  { events, extraKeys }: NewRows,
  insertion: Insertion,
): Promise<NewDelivery[][]> {
  const runs = inRuns(events);
  const statements: SQL[] = runs.flatMap((run) => insertStatements(shard, run, insertion));
  if (extraKeys.length > 0) {
    statements.push(assertTenantsAsRendered(shard, extraKeys));
    // If the event was pruned or withdrawn meanwhile its id is null, which rolls the whole batch back.
    statements.push(sql`INSERT INTO extra_keys (tenant_id, environment, key, event_id)
      SELECT n.tenant_id, n.environment, n.key, (SELECT id FROM events
        WHERE tenant_id = n.tenant_id AND environment = n.environment AND id = n.id
          AND NOT ${isWithdrawn("events")} AND NOT ${isKeyWithdrawn("n")})
      FROM ${namesTable(extraKeys)} n`);
  }
  const results = await shard.batch(statements);
  const inserted = runs.flatMap((_, run) => results[2 * run] as { seq: number }[]);
  const deliveries = runs.flatMap((_, run) => results[2 * run + 1] as NewDelivery[]);
  const byEvent = Map.groupBy(deliveries, (delivery) => delivery.eventSeq);
  return inserted.sort((a, b) => a.seq - b.seq).map(({ seq }) => byEvent.get(seq) ?? []);
}

/** Remembers the tenants whose filters have lately needed the text of a compressed body. */
const filteringTenants = new ExpiringMap<true>(10_000);

/**
 * Stores all the events or none, and returns each one's deliveries, in the events' order. With `testOf` they
 * are test events, which go to that endpoint alone.
 */
export async function insertEvents(
  shard: Shard,
  rows: NewRows,
  testOf?: EndpointId,
): Promise<NewDelivery[][]> {
  if (rows.events.length + rows.extraKeys.length === 0) return [];
  // Most tenants have no filter, so a compressed body's text is left behind until a write fails without it.
  const tenantIds = rows.events.flatMap(({ tenantId, compressed }) => (compressed ? tenantId : []));
  const bringsTexts = tenantIds.some((id) => filteringTenants.get(id));
  try {
    return await insertRows(shard, rows, { testOf, bringsTexts });
  } catch (error) {
    if (!failedGuard(error, "body_not_given")) throw error;
    for (const id of tenantIds) filteringTenants.set(id, true, Date.now() + 10 * MINUTE);
    return insertRows(shard, rows, { testOf, bringsTexts: true });
  }
}

function assertTenantsAsRendered(shard: Shard, events: NewEvent[]): SQL {
  const isAnyStale = sql`EXISTS (SELECT 1 FROM ${namesTable(events)} n
    WHERE NOT EXISTS (SELECT 1 FROM tenants t WHERE ${isAsRendered(shard, "n")}))`;
  return assertion(sql`NOT ${isAnyStale}`, "wrong_shard");
}

/** Returns the enabled endpoints that `insertEvents` made deliveries for. */
export function targetsOf(events: NewEvent[], created: NewDelivery[][]): WakeTarget[] {
  return events.flatMap(({ tenant }, index) => {
    const placement = placementOf(tenant);
    return (created[index] ?? [])
      .filter(({ enabled }) => enabled)
      .map(({ endpointId }) => ({ id: endpointId, placement }));
  });
}

export type EventIdentity = AccountRef &
  Pick<NewEvent, "id" | "namedBy" | "type" | "idempotencyKey" | "fingerprint" | "createdAt"> & {
    isWithdrawn?: number;
    /** A stored event's body is read only if an item may be the same data, spelled differently. */
    packed?: PackedBody | null;
    body?: string;
  };

export type StoredEvent = EventIdentity & { endpointIds: EndpointId[] };

/** An escape such as \u0041 takes six times the bytes of its character. */
const MOST_INFLATION = 6;

/** Returns whether a write failed on something that `findObstacles` would find. */
export function metObstacle(error: unknown): boolean {
  return isConstraintError(error) || failedGuard(error, "over_quota");
}

export interface Obstacles {
  /** These share an id or a key with one of the events, and are listed once for each such name. */
  stored: StoredEvent[];
  spentQuotas: SpentQuota[];
}

/** Finds, in one round trip, what would keep `events` from being stored as new ones. */
export async function findObstacles(shard: Shard, events: NewEvent[]): Promise<Obstacles> {
  const inSameAccount = (table: string): SQL =>
    sql.raw(`${table}.tenant_id = n.tenant_id AND ${table}.environment = n.environment`);
  const fingerprint = sql`substr(e.fingerprint, 1, ${FINGERPRINT_LENGTH})`;
  const mayBeRespelled = sql`${fingerprint} != n.fingerprint AND e.size <= ${MOST_INFLATION} * n.size`;
  const [, spentQuotas, rows] = await shard.batch<
    [never[], SpentQuota[], (EventIdentity & { endpointIds: string })[]]
  >([
    assertTenantsAsRendered(shard, events),
    // This is asked of every tenant, since the cached one may not show a quota that was just set.
    selectSpentQuotas(events),
    sql`
    WITH names AS MATERIALIZED ${namesTable(events)},
    found(seq, key, needs_body) AS (
      SELECT e.seq, e.idempotency_key, ${mayBeRespelled} FROM names n CROSS JOIN events e
        WHERE ${inSameAccount("e")} AND e.id = n.id
      UNION SELECT e.seq, n.key, ${mayBeRespelled} FROM names n CROSS JOIN events e
        WHERE ${inSameAccount("e")} AND e.idempotency_key = n.key
      UNION SELECT e.seq, n.key, ${mayBeRespelled} FROM names n CROSS JOIN extra_keys k CROSS JOIN events e
        WHERE ${inSameAccount("k")} AND k.key IN (n.key, n.hashed_key) AND ${inSameAccount("e")} AND e.id = k.event_id)
    SELECT tenant_id AS tenantId, environment, id, named_by AS namedBy, type,
      found.key AS idempotencyKey, ${fingerprint} AS fingerprint, created_at AS createdAt, ${isWithdrawn("e")} AS isWithdrawn,
      iif(e.seq IN (SELECT seq FROM found WHERE needs_body), ${packedBody("e")}, NULL) AS packed,
      (SELECT json_group_array(endpoint_id) FROM deliveries WHERE event_seq = e.seq) AS endpointIds
    FROM found CROSS JOIN events e WHERE e.seq = found.seq`,
  ]);
  const stored = rows.map((row) => ({ ...row, endpointIds: JSON.parse(row.endpointIds) }));
  return { stored, spentQuotas };
}
