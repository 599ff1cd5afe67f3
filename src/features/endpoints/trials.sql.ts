import { type SQL, sql } from "drizzle-orm";
import type { EventId } from "../../contract/ids.js";
import { type PackedBody, packedBody, unpackBodies } from "../../platform/bodies.js";
import type { AccountInShard } from "../../platform/d1/databases.js";
import { type AccountRef, inAccount, jsonTable } from "../../platform/d1/db.js";
import { isWithdrawn } from "../../platform/tables/row-states.js";
import { isStandIn } from "../../platform/tables/stand-ins.js";
import type { Condition } from "./filter-conditions.js";
import { endpointTakes } from "./matching.sql.js";

const TRIED_EVENTS = 5;

/** A probe is an endpoint's settings that aren't stored. A setting that is left out takes every event. */
export interface Probe {
  eventTypes?: string[];
  channels?: string[];
  conditions?: Condition[];
}

interface ProbedEvent {
  id: EventId;
  type: string;
  reference: string | null;
  receivedAt: number;
  isWithdrawn: number;
  /** The body includes its envelope. */
  body: string;
  /** Lists the index of each probe that would not take the event. */
  refusedBy: number[];
}

/** Selects the seq of the latest events, or of the latest with one of `names` as id or reference. */
function candidates(account: AccountRef, names: string[]): SQL {
  const latest = (index: string, condition: SQL, sort = sql``): SQL => sql`SELECT * FROM (
    SELECT seq FROM events INDEXED BY ${sql.raw(index)} WHERE ${inAccount(account)} AND ${condition}
    ORDER BY ${sort} seq DESC LIMIT ${TRIED_EVENTS})`;
  if (names.length === 0) return latest("events_by_time", sql`true`, sql`received_at DESC,`);
  const searches = names.flatMap((name) => [
    latest("events_by_id", sql`id = ${name}`),
    latest("events_by_reference", sql`reference = ${name}`),
  ]);
  return sql.join(searches, sql` UNION `);
}

/** Matches a few stored events, newest first, against each probe as a publish would. */
export async function probeEvents(
  account: AccountInShard,
  probes: Probe[],
  names: string[],
): Promise<ProbedEvent[]> {
  const endpoints = jsonTable(probes, {
    position: (_, index) => index,
    event_types: (probe) => probe.eventTypes ?? ["*"],
    channels: (probe) => probe.channels,
    conditions: (probe) => probe.conditions,
  });
  type Row = Omit<ProbedEvent, "body" | "refusedBy"> & { size: number; packed: PackedBody };
  const rows =
    await account.shard.all<Row>(sql`SELECT e.id, e.type, e.reference, e.received_at AS receivedAt,
      e.size, ${isWithdrawn("e")} AS isWithdrawn, ${packedBody("e")} AS packed
    FROM events e WHERE e.seq IN (${candidates(account, names)}) AND NOT ${isStandIn("e")}
    ORDER BY e.seq DESC LIMIT ${TRIED_EVENTS}`);
  if (rows.length === 0) return [];
  const events = await unpackBodies(rows);
  const refusals = await account.shard.batch<{ position: number }[][]>(
    events.map(
      (event) => sql`SELECT ep.position FROM events e CROSS JOIN ${endpoints} ep
        WHERE ${inAccount(account, "e")} AND e.id = ${event.id} AND NOT ${endpointTakes([{ ...account, ...event }])}`,
    ),
  );
  return events.map(({ size, ...event }, index) => ({
    ...event,
    refusedBy: refusals[index]?.map(({ position }) => position) ?? [],
  }));
}
