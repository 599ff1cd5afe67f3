import { type SQL, sql } from "drizzle-orm";
import type { EndpointId, TenantId } from "../../contract/ids.js";
import { OPERATOR } from "../../contract/tenants.js";
import type { Shard } from "../../platform/d1/databases.js";
import { type AnyAccountRef, jsonTable, oneOf } from "../../platform/d1/db.js";
import type { TimeRange } from "../../platform/d1/seq-range.js";
import type { DeliveryState } from "../../platform/tables/index.js";
import type { Audience } from "./jobs.sql.js";

/*
 * D1 runs one query at a time, so a long count would keep every tenant of its shard from publishing. A
 * count is therefore made in steps. Each step scans a bounded number of rows in some lanes. A lane is a
 * range of an index: one tenant's events, or one endpoint's deliveries in one state.
 */

/** A step reads at most this many rows of one lane. */
export const ROWS_PER_STEP = 10_000;
/** A step reads this many lanes at full depth. With more lanes, it reads proportionally less of each. */
const WHOLE_LANES = 5;
/** The first step reads every lane. A later step reads at most this many of the unfinished lanes. */
const LANES_PER_STEP = 5000;

export interface Lane {
  tenantId: TenantId;
  endpointId: EndpointId | null;
  state: DeliveryState | null;
  /** `seq` and `time` are those of the last row that was counted. */
  seq: number;
  time: number;
}

/** A source describes the rows to count. */
export interface CountSource {
  /** Selects `tenant_id`, `endpoint_id` and `state` for each lane of the tenants `t`. */
  lanes(tenants: SQL): SQL;
  /** Selects, in order, `seq`, `time` and `matches` for the rows of `lane` past its `seq` and `time`. */
  rows: SQL;
}

export function lanePerTenant(tenants: SQL): SQL {
  return sql`SELECT t.id AS tenant_id, NULL AS endpoint_id, NULL AS state FROM ${tenants} t`;
}

/** Returns the account of the lane that is being read, for use in a `CountSource`'s SQL. */
export function accountOfLane({ environment }: Audience): AnyAccountRef {
  return { tenantId: sql`lane.tenant_id`, environment };
}

/** Builds a source of the events that `where` selects, read through an index in the order of publishing. */
export function eventSource(
  audience: Audience,
  index: "events_by_time" | "events_by_reference",
  where: SQL,
  matches: SQL,
): CountSource {
  const isByTime = index === "events_by_time";
  return {
    lanes: lanePerTenant,
    rows: sql`SELECT e.seq, e.received_at AS time, (${matches}) AS matches FROM events e INDEXED BY ${sql.raw(index)}
      WHERE e.tenant_id = lane.tenant_id AND e.environment = ${audience.environment} AND ${where}
        AND ${sql.raw(isByTime ? "+e.seq" : "e.seq")} > lane.seq
      ORDER BY ${sql.raw(isByTime ? "e.received_at, e.seq" : "e.seq")}`,
  };
}

/** Builds a `where` for `events_by_time` that lets the index seek to the lane's cursor. */
export function restOfPeriod({ from, to }: Required<TimeRange>): SQL {
  return sql`e.received_at BETWEEN max(${from}, lane.time) AND ${to}`;
}

interface CountStep {
  matched: number;
  /** The step read at most this many rows of each lane. */
  depth: number;
  unfinished: Lane[];
}

/** Selects the ids of the audience's tenants in this shard that meet `condition`, in which `t` is the tenant. */
export function tenantsOf(shard: Shard, { tenantIds }: Audience, condition = sql`true`): SQL {
  return sql`SELECT id FROM tenants t WHERE shard = ${shard.name} AND status = 'active'
    AND ${tenantIds ? sql`id IN ${oneOf(tenantIds)}` : sql`id != ${OPERATOR}`} AND ${condition}`;
}

/** Takes one step of a count. The first step is called without `unfinished`. */
export async function countStep(
  shard: Shard,
  audience: Audience,
  source: CountSource,
  unfinished?: Lane[],
): Promise<CountStep> {
  const tenants = sql`(${tenantsOf(shard, audience)})`;
  const lanes = unfinished
    ? jsonTable(unfinished.slice(0, LANES_PER_STEP), {
        tenant_id: (lane) => lane.tenantId,
        endpoint_id: (lane) => lane.endpointId,
        state: (lane) => lane.state,
        seq: (lane) => lane.seq,
        time: (lane) => lane.time,
      })
    : sql`(SELECT *, 0 AS seq, 0 AS time FROM (${source.lanes(tenants)}))`;
  const depth = sql`(SELECT depth FROM sized)`;
  type Row = { matched: number; depth: number; open: string };
  const [row] = await shard.all<Row>(sql`SELECT * FROM (
    WITH lanes AS MATERIALIZED (SELECT * FROM ${lanes}),
    sized AS MATERIALIZED (SELECT CAST(min(${ROWS_PER_STEP}, 2 + ${WHOLE_LANES * ROWS_PER_STEP} / max(count(*), 1)) AS INTEGER) AS depth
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
    unfinished: [...(unfinished?.slice(LANES_PER_STEP) ?? []), ...JSON.parse(row?.open ?? "[]")],
  };
}
