import { type SQL, sql } from "drizzle-orm";
import type { EndpointId } from "../../contract/ids.js";
import type { Shard } from "../databases.js";
import { inScope, jsonEach, type Scope } from "../db.js";
import type { DeliveryState } from "../schema.js";
import { CANCEL, IS_TEST, requeueAt } from "./delivery-states.js";
import { NOT_DELETED } from "./endpoint-states.js";
import { type SeqRange, seqRange, type TimeRange } from "./seq-range.js";

/*
 * Recovering, skipping a backlog and deleting can each touch any number of deliveries. They are
 * stored as bulk changes: the request takes the first steps and the dispatcher the rest, and it
 * sends nothing until they are done.
 */

const STEP_ROWS = 1000;
const NEWEST = sql`(SELECT coalesce(max(seq), 0) FROM events)`;

/** One change for each of `states`, if an endpoint meets `target`. */
export function startBulkChange(
  target: SQL,
  action: "requeue" | "cancel",
  states: readonly DeliveryState[],
  { first, last }: SeqRange = { first: sql`0`, last: NEWEST },
): SQL {
  return sql`
    INSERT INTO bulk_changes (endpoint_id, action, state, done_seq, step_seq, last_seq, created_at)
    SELECT ep.id, ${action}, states.value, ${first} - 1, 0, min(${last}, ${NEWEST}), ${Date.now()}
    FROM (SELECT id FROM endpoints WHERE ${target}) ep, ${jsonEach(states)} states
    ORDER BY states.key`;
}

/** Takes one step of an endpoint's oldest bulk change. Safe to run from two places at once. */
export function bulkStep(endpointId: EndpointId): SQL[] {
  const oldest = sql`(SELECT min(seq) FROM bulk_changes WHERE endpoint_id = ${endpointId})`;
  const inStep = (action: string): SQL => sql`(event_seq, endpoint_id) IN (
    SELECT d.event_seq, d.endpoint_id
    FROM bulk_changes b CROSS JOIN deliveries d INDEXED BY deliveries_by_state
    WHERE b.seq = ${oldest} AND b.action = ${action}
      AND d.state = b.state AND d.endpoint_id = b.endpoint_id
      AND d.event_seq > b.done_seq AND d.event_seq <= b.step_seq AND d.last_bulk_seq < b.seq)`;
  const startedAt = sql`(SELECT created_at FROM bulk_changes WHERE seq = ${oldest})`;
  return [
    sql`UPDATE bulk_changes AS b SET step_seq = coalesce((
        SELECT event_seq FROM deliveries INDEXED BY deliveries_by_state
        WHERE state = b.state AND endpoint_id = b.endpoint_id
          AND event_seq > b.done_seq AND event_seq <= b.last_seq
        ORDER BY event_seq LIMIT 1 OFFSET ${STEP_ROWS - 1}), last_seq)
      WHERE seq = ${oldest}`,
    sql`UPDATE deliveries SET ${CANCEL} WHERE ${inStep("cancel")}`,
    sql`UPDATE deliveries SET ${requeueAt(startedAt)} WHERE ${inStep("requeue")} AND NOT ${IS_TEST}`,
    sql`UPDATE bulk_changes SET done_seq = step_seq WHERE seq = ${oldest}`,
    sql`DELETE FROM bulk_changes WHERE seq = ${oldest} AND done_seq >= last_seq`,
  ];
}

/** Returns whether the first steps were all it took. */
export async function startRecovery(
  shard: Shard,
  scope: Scope,
  endpointId: EndpointId,
  states: DeliveryState[],
  range: TimeRange,
): Promise<boolean> {
  const target = sql`id = ${endpointId} AND ${inScope(scope)} AND ${NOT_DELETED}`;
  const results = await shard.batch([
    startBulkChange(target, "requeue", states, seqRange(scope, range)),
    ...states.flatMap(() => bulkStep(endpointId)),
    sql`SELECT 1 FROM bulk_changes WHERE endpoint_id = ${endpointId} LIMIT 1`,
  ]);
  return results.at(-1)?.length === 0;
}
