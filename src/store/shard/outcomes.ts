import { type SQL, sql } from "drizzle-orm";
import type { Attempt } from "../../contract/deliveries.js";
import type { DeliveryId, EndpointId } from "../../contract/ids.js";
import { KEPT_ATTEMPTS } from "../../contract/limits.js";
import { HOUR } from "../../lib/time.js";
import { jsonEach } from "../db.js";
import type { DeliveryState } from "../schema.js";
import { NOT_DELETED } from "./endpoint-states.js";
import type { Streak } from "./queue.js";
import { bucketOf } from "./stats.js";

/** An attempt, and what it does to its delivery. */
export interface Outcome {
  eventSeq: number;
  deliveryId: DeliveryId;
  /** The delivery's revision when it was read. */
  revision: number;
  attempt: Attempt;
  state: DeliveryState;
  nextAttemptAt: number | null;
  step: number;
}

/**
 * Safe to repeat: an attempt whose number is stored already changes nothing. If the delivery was
 * resent or canceled meanwhile, the attempt is logged and that change stands, except that a
 * canceled delivery which did arrive becomes delivered.
 */
export function recordOutcomes(endpointId: EndpointId, outcomes: Outcome[]): SQL[] {
  // Both kinds of row begin with the columns that `unrecorded` reads.
  const keyOf = (o: Outcome): unknown[] => [o.eventSeq, o.attempt.number, o.deliveryId];
  const counted = outcomes.map((o) => [
    ...keyOf(o),
    Math.floor(Date.parse(o.attempt.started_at) / HOUR) * HOUR,
    o.attempt.error ?? "success",
    bucketOf(o.attempt.duration_ms),
  ]);
  const rows = outcomes.map((o) => [
    ...keyOf(o),
    o.revision,
    o.state,
    o.nextAttemptAt,
    o.step,
    o.attempt,
  ]);
  // After D1 is restored to an earlier time, a seq can stand for another event.
  const unrecorded = sql`d.event_seq = o.value ->> 0 AND d.endpoint_id = ${endpointId}
    AND d.attempt_count < o.value ->> 1 AND +d.id = o.value ->> 2`;
  const current = sql`d.revision = o.value ->> 3`;
  return [
    sql`INSERT INTO attempt_stats (endpoint_id, hour, outcome, up_to_ms, count)
      SELECT ${endpointId}, o.value ->> 3, o.value ->> 4, o.value ->> 5, count(*)
      FROM ${jsonEach(counted)} o CROSS JOIN deliveries d WHERE ${unrecorded}
      GROUP BY 2, 3, 4
      ON CONFLICT DO UPDATE SET count = count + excluded.count`,
    sql`UPDATE deliveries AS d SET
        attempt_count = o.value ->> 1,
        attempts = json_insert(
          iif(d.attempt_count < ${KEPT_ATTEMPTS}, d.attempts, json_remove(d.attempts, '$[0]')),
          '$[#]', o.value -> 7),
        state = CASE
          WHEN ${current} OR (d.state = 'canceled' AND o.value ->> 4 = 'delivered') THEN o.value ->> 4
          WHEN d.state = 'queued' THEN 'retry'
          ELSE d.state END,
        next_attempt_at = iif(${current}, o.value ->> 5, d.next_attempt_at),
        step = iif(${current}, o.value ->> 6, d.step)
      FROM ${jsonEach(rows)} o WHERE ${unrecorded}`,
  ];
}

export function recordStreak(endpointId: EndpointId, epoch: number, streak: Streak): SQL {
  return sql`UPDATE endpoints SET failures = ${streak.failures},
      failing_since = ${streak.failingSince}, warned = ${Number(streak.warned)}
    WHERE id = ${endpointId} AND streak_epoch = ${epoch} AND ${NOT_DELETED}`;
}
