import { type SQL, sql } from "drizzle-orm";
import type { DeliveryId, EndpointId } from "../contract/ids.js";
import { KEPT_ATTEMPTS } from "../contract/limits.js";
import type { StoredAttempt } from "../features/deliveries/past-urls.sql.js";
import { HAS_ARRIVED } from "../features/deliveries/traits.sql.js";
import { bucketOf } from "../features/monitoring/stats.sql.js";
import { HOUR } from "../lib/time.js";
import { jsonTable } from "../platform/d1/db.js";
import type { DeliveryState } from "../platform/tables/index.js";
import { NOT_DELETED } from "../platform/tables/row-states.js";
import type { Streak } from "./queue.sql.js";

/** An attempt, and what it does to its delivery. */
export interface AttemptRecord {
  eventSeq: number;
  /** The move after which `eventSeq` was read. Format 1 stored none. */
  placementEpoch?: number;
  deliveryId: DeliveryId;
  /** The delivery's revision when it was read. */
  revision: number;
  attempt: StoredAttempt;
  state: DeliveryState;
  nextAttemptAt: number | null;
  step: number;
}

/**
 * Safe to repeat: an attempt whose number is stored already changes nothing. If the delivery was
 * changed meanwhile, a failed attempt is logged and that change stands. One that arrived makes it
 * delivered, unless a resend has since asked for a further request.
 */
export function recordOutcomes(
  endpointId: EndpointId,
  placementEpoch: number,
  outcomes: AttemptRecord[],
): SQL[] {
  const identity = {
    event_seq: (o: AttemptRecord) =>
      (o.placementEpoch ?? 0) === placementEpoch ? o.eventSeq : null,
    delivery_id: (o: AttemptRecord) => o.deliveryId,
    number: (o: AttemptRecord) => o.attempt.number,
  };
  const counts = jsonTable(outcomes, {
    ...identity,
    hour: (o) => Math.floor(Date.parse(o.attempt.started_at) / HOUR) * HOUR,
    result: (o) => o.attempt.error ?? "success",
    up_to_ms: (o) => bucketOf(o.attempt.duration_ms),
  });
  const changes = jsonTable(outcomes, {
    ...identity,
    revision: (o) => o.revision,
    state: (o) => o.state,
    next_attempt_at: (o) => o.nextAttemptAt,
    step: (o) => o.step,
    attempt: (o) => o.attempt,
  });
  // A seq is the quick way to a delivery, but a move changes it, and after D1 is restored to an
  // earlier time it can stand for another event. The id decides.
  const seq = sql`coalesce(o.event_seq, (SELECT event_seq FROM deliveries WHERE id = o.delivery_id))`;
  const isUnrecorded = sql`d.event_seq = ${seq} AND d.endpoint_id = ${endpointId}
    AND d.attempt_count < o.number AND +d.id = o.delivery_id`;
  const isUnchanged = sql`d.revision = o.revision`;
  const hasArrived = sql`o.state = 'delivered'`;
  const isResendOwed = sql`d.resend_revision > o.revision AND d.state != 'canceled'`;
  const standsAsDecided = sql`(${isUnchanged} OR (${hasArrived} AND NOT (${isResendOwed})))`;
  return [
    sql`INSERT INTO attempt_stats (endpoint_id, hour, outcome, up_to_ms, count)
      SELECT ${endpointId}, o.hour, o.result, o.up_to_ms, count(*)
      FROM ${counts} o CROSS JOIN deliveries d WHERE ${isUnrecorded}
      GROUP BY o.hour, o.result, o.up_to_ms
      ON CONFLICT DO UPDATE SET count = count + excluded.count`,
    sql`UPDATE deliveries AS d SET
        attempt_count = o.number,
        attempts = json_insert(
          iif(d.attempt_count < ${KEPT_ATTEMPTS}, d.attempts, json_remove(d.attempts, '$[0]')),
          '$[#]', json(iif(d.is_withdrawn, json_set(o.attempt, '$.response_body', NULL), o.attempt))),
        arrived_earlier = ${HAS_ARRIVED},
        recovery_ids = iif(${hasArrived}, NULL, d.recovery_ids),
        state = CASE
          WHEN ${standsAsDecided} THEN o.state
          WHEN d.state = 'queued' THEN 'retry'
          ELSE d.state END,
        next_attempt_at = iif(${standsAsDecided}, o.next_attempt_at, d.next_attempt_at),
        step = iif(${isUnchanged}, o.step, d.step)
      FROM ${changes} o WHERE ${isUnrecorded}`,
  ];
}

export function recordStreak(endpointId: EndpointId, streakEpoch: number, streak: Streak): SQL {
  return sql`UPDATE endpoints SET failures = ${streak.failures},
      failing_since = ${streak.failingSince}, warned = ${Number(streak.warned)},
      last_error = ${streak.lastError ?? null}
    WHERE id = ${endpointId} AND streak_epoch = ${streakEpoch} AND ${NOT_DELETED}`;
}
