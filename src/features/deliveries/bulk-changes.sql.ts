import { type SQL, sql } from "drizzle-orm";
import type { EndpointId, JobId } from "../../contract/ids.js";
import { jsonEach } from "../../platform/d1/db.js";
import type { SeqRange } from "../../platform/d1/seq-range.js";
import type { DeliveryState } from "../../platform/tables/index.js";
import { HAS_ARRIVED } from "./traits.sql.js";
import { cancelDeliveries, requeueDeliveries } from "./transitions.sql.js";

/*
 * Recovering, skipping a backlog and deleting an endpoint can each touch any number of deliveries, so
 * they are stored as bulk changes. The request takes the first steps and the dispatcher takes the rest.
 * The dispatcher sends nothing until they are done.
 */

const STEP_ROWS = 1000;
const NEWEST = sql`(SELECT coalesce(max(seq), 0) FROM events)`;

/** Stores a bulk change for each endpoint that meets `target` and each of `states` that it has deliveries in. */
export function startBulkChange(
  target: SQL,
  action: "requeue" | "cancel",
  states: readonly DeliveryState[],
  { first, last }: SeqRange = { first: sql`0`, last: NEWEST },
  recovery?: { jobId: JobId; skipsArrived?: boolean },
): SQL {
  return sql`
    INSERT INTO bulk_changes
      (endpoint_id, action, state, done_seq, step_seq, last_seq, created_at, job_id, skips_arrived)
    SELECT ep.id, ${action}, states.value, ${first} - 1, 0, min(${last}, ${NEWEST}), ${Date.now()},
      ${recovery?.jobId ?? null}, ${Number(recovery?.skipsArrived ?? false)}
    FROM (SELECT id FROM endpoints WHERE ${target}) ep, ${jsonEach(states)} states
    WHERE EXISTS (SELECT 1 FROM deliveries INDEXED BY deliveries_by_state
      WHERE state = states.value AND endpoint_id = ep.id AND event_seq BETWEEN ${first} AND ${last})
    ORDER BY states.key`;
}

/** Takes one step of an endpoint's oldest bulk change. Two callers may safely run it at once. */
export function bulkStep(endpointId: EndpointId | SQL): SQL[] {
  const oldest = sql`(SELECT min(seq) FROM bulk_changes WHERE endpoint_id = ${endpointId})`;
  const step = (action: string): SQL => sql`
    FROM bulk_changes b CROSS JOIN deliveries d INDEXED BY deliveries_by_state
    WHERE b.seq = ${oldest} AND b.action = ${action}
      AND d.state = b.state AND d.endpoint_id = b.endpoint_id
      AND d.event_seq > b.done_seq AND d.event_seq <= b.step_seq AND d.last_bulk_seq < b.seq`;
  const toRequeue = sql`${step("requeue")} AND NOT d.is_withdrawn
    AND NOT (b.skips_arrived AND ${HAS_ARRIVED})
    AND NOT (SELECT is_test FROM events WHERE seq = d.event_seq)`;
  const isAmong = (rows: SQL): SQL =>
    sql`(event_seq, endpoint_id) IN (SELECT d.event_seq, d.endpoint_id ${rows})`;
  const startedAt = sql`(SELECT created_at FROM bulk_changes WHERE seq = ${oldest})`;
  const jobId = sql`(SELECT job_id FROM bulk_changes WHERE seq = ${oldest})`;
  return [
    sql`UPDATE bulk_changes AS b SET step_seq = coalesce((
        SELECT event_seq FROM deliveries INDEXED BY deliveries_by_state
        WHERE state = b.state AND endpoint_id = b.endpoint_id
          AND event_seq > b.done_seq AND event_seq <= b.last_seq
        ORDER BY event_seq LIMIT 1 OFFSET ${STEP_ROWS - 1}), last_seq)
      WHERE seq = ${oldest}`,
    cancelDeliveries(isAmong(step("cancel"))),
    sql`UPDATE job_tallies SET done = done + (SELECT count(*) ${toRequeue})
      WHERE (tenant_id, job_id) = (SELECT ep.tenant_id, b.job_id FROM bulk_changes b CROSS JOIN endpoints ep
        WHERE b.seq = ${oldest} AND ep.id = b.endpoint_id)`,
    requeueDeliveries(isAmong(toRequeue), startedAt, jobId),
    sql`UPDATE bulk_changes SET done_seq = step_seq WHERE seq = ${oldest}`,
    sql`DELETE FROM bulk_changes WHERE seq = ${oldest} AND done_seq >= last_seq`,
  ];
}
