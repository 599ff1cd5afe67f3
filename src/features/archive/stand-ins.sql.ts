import { type SQL, sql } from "drizzle-orm";
import type { EndpointId, EventId } from "../../contract/ids.js";
import { BODY_COLUMN, type Body, packedOf, storedForm } from "../../platform/bodies.js";
import type { AccountInShard, Shard } from "../../platform/d1/databases.js";
import { andIf, inAccount } from "../../platform/d1/db.js";
import { assertion } from "../../platform/d1/guards.js";
import { isWithdrawn, NOT_DELETED } from "../../platform/tables/row-states.js";
import { amongStandIns, originalTimeOf, standInId } from "../../platform/tables/stand-ins.js";
import { COLUMNS, type DeliveryRow } from "../deliveries/deliveries.sql.js";
import { createDeliveries, resendDeliveries } from "../deliveries/transitions.sql.js";
import { typeMatches } from "../endpoints/matching.sql.js";
import { tenantsOf } from "../jobs/counting.sql.js";
import type { Audience } from "../jobs/jobs.sql.js";
import type { Match } from "./search.js";
import { isInState } from "./segments.sql.js";

/* platform/tables/stand-ins.ts says what a stand-in is. An event's resends share one, and each puts off its pruning. */

/**
 * Queues an archived event for an endpoint. It fails as `superseded` if a withdrawal has changed the segment
 * since it was found. The delivery is missing if the endpoint is gone or the stand-in was withdrawn.
 */
export async function queueStandIn(
  account: AccountInShard,
  { event, time, segment }: Match,
  body: Body,
  endpointId: EndpointId,
  keepUntil: number,
): Promise<{ delivery?: DeliveryRow; isWithdrawn: boolean }> {
  const now = Date.now();
  const isTheStandIn = sql`${inAccount(account, "e")} AND e.id = ${standInId(event.id, time)}`;
  const pair = sql`events e CROSS JOIN endpoints ep WHERE ${isTheStandIn} AND NOT ${isWithdrawn("e")}
    AND ${inAccount(account, "ep")} AND ep.id = ${endpointId} AND ${NOT_DELETED}`;
  const isTheDelivery = sql`(event_seq, endpoint_id) IN (SELECT e.seq, ep.id FROM ${pair})`;
  const results = await account.shard.batch([
    assertion(isInState(segment, "whole", sql`events = ${segment.events}`), "superseded"),
    sql`INSERT INTO events (tenant_id, environment, id, type, reference, created_at, is_bare, size,
        ${sql.raw(BODY_COLUMN)}, received_at)
      VALUES (${account.tenantId}, ${account.environment}, ${standInId(event.id, time)}, ${event.type},
        ${event.reference}, ${event.created_at}, ${Number(event.bare)}, ${body.size}, ${storedForm(packedOf(body))},
        max(${now}, (SELECT coalesce(max(received_at), 0) FROM events WHERE ${inAccount(account)})))
      ON CONFLICT DO UPDATE SET keep_until = ${keepUntil}`,
    resendDeliveries(isTheDelivery),
    createDeliveries({ from: sql`${pair} ON CONFLICT DO NOTHING`, isTest: 0, dueAt: now }),
    sql`SELECT ${COLUMNS} FROM deliveries d CROSS JOIN events e WHERE ${isTheDelivery} AND e.seq = d.event_seq`,
    sql`SELECT 1 FROM events e WHERE ${isTheStandIn} AND ${isWithdrawn("e")}`,
  ]);
  const [[delivery], withdrawn] = results.slice(-2) as [DeliveryRow[], unknown[]];
  return { delivery, isWithdrawn: withdrawn.length > 0 };
}

/** Chooses archived events by one of `eventId`, `reference` and `type`, within a period. */
export interface ArchiveSelection {
  eventId?: EventId;
  reference?: string;
  type?: string;
  from?: number;
  to: number;
}

/** Matches the stand-ins of the chosen events that still have their data, among the events `e`. */
function isChosen({ eventId, reference, type, from = 0, to }: ArchiveSelection): SQL {
  return sql`${amongStandIns("e", eventId)} AND ${originalTimeOf("e")} BETWEEN ${from} AND ${to}
    AND NOT ${isWithdrawn("e")} ${andIf(reference, sql`e.reference = ${reference}`)}
    ${andIf(type, typeMatches(sql`${type}`, sql`e.type`))}`;
}

export async function findStandIns(
  account: AccountInShard,
  selection: ArchiveSelection,
  limit: number,
): Promise<EventId[]> {
  const rows = await account.shard.all<{ id: EventId }>(sql`SELECT id
    FROM events e INDEXED BY events_by_id
    WHERE ${inAccount(account)} AND ${isChosen(selection)} LIMIT ${limit}`);
  return rows.map(({ id }) => id);
}

/** Selects the tenants of the audience in this shard that have such stand-ins. */
export function tenantsWithStandIns(
  shard: Shard,
  audience: Audience,
  selection: ArchiveSelection,
): SQL {
  const hasOne = sql`EXISTS (SELECT 1 FROM events e INDEXED BY events_by_id
    WHERE e.tenant_id = t.id AND e.environment = ${audience.environment} AND ${isChosen(selection)})`;
  return tenantsOf(shard, audience, hasOne);
}
