import { type SQL, sql } from "drizzle-orm";
import type { EndpointId, TenantId } from "../../contract/ids.js";
import { OPERATOR } from "../../contract/tenants.js";
import type { Shard } from "../../platform/d1/databases.js";
import { type AnyAccountRef, jsonTable, oneOf } from "../../platform/d1/db.js";
import type { TimeRange } from "../../platform/d1/seq-range.js";
import type { DeliveryState } from "../../platform/tables/index.js";
import type { Audience } from "./job-counts.sql.js";

/*
 * D1 runs one query at a time, so a long count would keep every tenant of its shard from publishing.
 * A count is therefore made in steps. Each reads a bounded stretch of some lanes, where a lane is a
 * run of an index: one tenant's events, or one endpoint's deliveries in one state.
 */

export const ROWS_PER_STEP = 10_000;
/** A step over more lanes than this reads so much less of each. */
const WHOLE_LANES = 5;
/** A first step reads every lane, and a later one this many of those that had more. */
const LANES_PER_STEP = 5000;

export interface Lane {
  tenantId: TenantId;
  endpointId: EndpointId | null;
  state: DeliveryState | null;
  /** Of the last row that was counted. */
  seq: number;
  time: number;
}

/** Some rows to count. */
export interface CountSource {
  /** Selects `tenant_id`, `endpoint_id` and `state` for each lane of the tenants `t`. */
  lanes(tenants: SQL): SQL;
  /** Selects, in order, `seq`, `time` and `matches` for the rows of `lane` past its `seq` and `time`. */
  rows: SQL;
  /** Of one lane. */
  rowsPerStep: number;
}

export function lanePerTenant(tenants: SQL): SQL {
  return sql`SELECT t.id AS tenant_id, NULL AS endpoint_id, NULL AS state FROM ${tenants} t`;
}

/** For a `CountSource` to name the account of the lane that is being read. */
export function accountOfLane({ environment }: Audience): AnyAccountRef {
  return { tenantId: sql`lane.tenant_id`, environment };
}

/** The events of `lane` that an index has in the order of publishing, and that `where` selects. */
export function eventSource(
  audience: Audience,
  index: "events_by_time" | "events_by_reference",
  where: SQL,
  matches: SQL,
  rowsPerStep = ROWS_PER_STEP,
): CountSource {
  const isByTime = index === "events_by_time";
  return {
    lanes: lanePerTenant,
    rows: sql`SELECT e.seq, e.received_at AS time, (${matches}) AS matches FROM events e INDEXED BY ${sql.raw(index)}
      WHERE e.tenant_id = lane.tenant_id AND e.environment = ${audience.environment} AND ${where}
        AND ${sql.raw(isByTime ? "+e.seq" : "e.seq")} > lane.seq
      ORDER BY ${sql.raw(isByTime ? "e.received_at, e.seq" : "e.seq")}`,
    rowsPerStep,
  };
}

/** A `where` for `events_by_time`, which lets the index seek to where the lane stands. */
export function restOfPeriod({ from, to }: Required<TimeRange>): SQL {
  return sql`e.received_at BETWEEN max(${from}, lane.time) AND ${to}`;
}

export interface CountStep {
  matched: number;
  /** The most rows that it read of a lane. */
  depth: number;
  /** The lanes that have more. */
  open: Lane[];
}

/** Without `open` it is the first step. */
export async function countStep(
  shard: Shard,
  { tenantIds }: Audience,
  source: CountSource,
  open?: Lane[],
): Promise<CountStep> {
  const tenants = sql`(SELECT id FROM tenants WHERE shard = ${shard.name} AND status = 'active'
    AND ${tenantIds ? sql`id IN ${oneOf(tenantIds)}` : sql`id != ${OPERATOR}`})`;
  const lanes = open
    ? jsonTable(open.slice(0, LANES_PER_STEP), {
        tenant_id: (lane) => lane.tenantId,
        endpoint_id: (lane) => lane.endpointId,
        state: (lane) => lane.state,
        seq: (lane) => lane.seq,
        time: (lane) => lane.time,
      })
    : sql`(SELECT *, 0 AS seq, 0 AS time FROM (${source.lanes(tenants)}))`;
  const { rowsPerStep } = source;
  const depth = sql`(SELECT depth FROM sized)`;
  const [row] = await shard.all<Omit<CountStep, "open"> & { open: string }>(sql`SELECT * FROM (
    WITH lanes AS MATERIALIZED (SELECT * FROM ${lanes}),
    sized AS MATERIALIZED (SELECT CAST(min(${rowsPerStep}, 2 + ${WHOLE_LANES * rowsPerStep} / max(count(*), 1)) AS INTEGER) AS depth
      FROM lanes),
    counts AS MATERIALIZED (SELECT lane.tenant_id, lane.endpoint_id, lane.state,
        (SELECT json_array(total(matches), count(*), max(seq), max(time))
          FROM (${source.rows} LIMIT ${depth})) AS found
      FROM lanes lane)
    SELECT total(found ->> 0) AS matched, ${depth} AS depth,
      json_group_array(json_object('tenantId', tenant_id, 'endpointId', endpoint_id, 'state', state,
        'seq', found ->> 2, 'time', found ->> 3)) FILTER (WHERE found ->> 1 = ${depth}) AS open
    FROM counts)`);
  return {
    matched: row?.matched ?? 0,
    depth: row?.depth ?? 0,
    open: [...(open?.slice(LANES_PER_STEP) ?? []), ...JSON.parse(row?.open ?? "[]")],
  };
}
