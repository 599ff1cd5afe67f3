import type { Notice } from "../contract/notices.js";
import type { EventResult, Reading, Reply } from "../destinations/destination.js";
import { reshapesEvents } from "../destinations/index.js";
import type { StoredAttempt } from "../features/deliveries/past-urls.sql.js";
import { iso } from "../lib/time.js";
import type { ReceiverPause } from "../platform/objects.js";
import { rulesOf } from "../profiles/index.js";
import { retryAt } from "./backoff.js";
import type { Parcel } from "./batching.js";
import { disabledNotice, recoveredNotices, subjectOf } from "./notices.js";
import type { AttemptRecord } from "./outcomes.sql.js";
import type { DueDelivery } from "./queue.sql.js";
import type { EndpointSnapshot, Streak } from "./snapshot.sql.js";
import { afterFailure, NO_STREAK } from "./streak.js";

/** An outcome is all that follows from one attempt. The dispatcher stores it as JSON while D1 refuses it. */
export interface AttemptOutcome extends AttemptRecord {
  streakEpoch: number;
  /** Holds the endpoint's streak of failures as it is after this attempt. */
  streak: Streak;
  notices: Notice[];
}

export interface AttemptResult {
  /** The request was made under these settings. */
  endpoint: EndpointSnapshot;
  /** These are in the order of the request's items. */
  deliveries: Parcel["deliveries"];
  batchId?: string;
  routedTo?: string;
  startedAt: number;
  reply: Reply;
  reading: Reading;
}

/** Decides what a request means for its endpoint. It counts once, however many deliveries it carried. */
function decideForEndpoint(
  { endpoint, deliveries, startedAt, reading }: AttemptResult,
  before: Streak,
): Pick<AttemptOutcome, "streak" | "notices"> {
  const [{ state }] = deliveries;
  const reason = state === "test" ? null : reading.disableAs;
  const notices = reason ? [disabledNotice(endpoint, reason)] : [];
  if (reading.results.some(({ error }) => !error))
    return { streak: NO_STREAK, notices: [...recoveredNotices(endpoint, before), ...notices] };
  // An event that is too large says nothing of its endpoint. Even so, a last chance must come to an end.
  const counts = ({ error, next }: EventResult): boolean =>
    next !== "split" && (error !== "too_large" || state === "exhausted");
  const error = reading.results.find(counts)?.error;
  if (state === "test" || !error) return { streak: before, notices };
  const streak = afterFailure(before, startedAt, error);
  // An exhausted delivery is sent only as the endpoint's last chance.
  if (state === "exhausted") return { streak, notices: [disabledNotice(endpoint, "failing")] };
  return { streak, notices };
}

function decideForDelivery(
  { endpoint, reading }: AttemptResult,
  delivery: DueDelivery,
  { error, next }: EventResult,
  { now, random }: { now: number; random: number },
): Pick<AttemptOutcome, "state" | "step" | "nextAttemptAt" | "notices"> {
  const { step, revision } = delivery;
  const ended = { step, nextAttemptAt: null, notices: [] };
  if (!error) return { ...ended, state: "delivered" };
  if (delivery.state === "test" || delivery.state === "exhausted")
    return { ...ended, state: "exhausted" };
  // It keeps its due time, and with that its place in the queue.
  if (next === "split") return { ...ended, state: "retry", nextAttemptAt: delivery.dueAt };

  const failure = { step, retryAfterMs: reading.retryAfterMs, now, random };
  const nextAttemptAt = retryAt(rulesOf(endpoint.tenant).policy, failure);
  if (nextAttemptAt !== null && next !== "give_up")
    return { state: "retry", step: step + 1, nextAttemptAt, notices: [] };
  const notice: Notice = {
    type: "delivery.exhausted",
    environment: endpoint.environment,
    revision,
    attempt: delivery.attemptCount + 1,
    data: { ...subjectOf(endpoint), delivery_id: delivery.id, event_id: delivery.eventId },
  };
  return { ...ended, state: "exhausted", notices: [notice] };
}

function attemptOf(
  { endpoint, deliveries, batchId, routedTo, startedAt, reply }: AttemptResult,
  { state, step, attemptCount, splitBatchSize }: DueDelivery,
  { error, next, detail, response }: EventResult,
): StoredAttempt {
  // The body may quote the batch's other events, and withdrawing one of those wouldn't erase it here.
  const body = deliveries.length === 1 ? reply.body : null;
  return {
    number: attemptCount + 1,
    started_at: iso(startedAt),
    duration_ms: reply.durationMs,
    status_code: reply.statusCode,
    error,
    response_body: response === undefined ? body : response,
    error_detail: detail ?? reply.detail,
    url_version: endpoint.urlVersion || undefined,
    routed_to: routedTo,
    render_version: reshapesEvents(endpoint) ? endpoint.renderVersion : undefined,
    // A delivery that has been tried is at the schedule's start only if it was queued again, or split off.
    resent:
      (step === 0 && attemptCount > 0 && state !== "exhausted" && !splitBatchSize) || undefined,
    batch_id: batchId,
    batch_size: batchId ? deliveries.length : undefined,
    split: next === "split" || undefined,
  };
}

function identityOf(
  { placement, streakEpoch }: EndpointSnapshot,
  { eventSeq, id, revision }: DueDelivery,
): Pick<AttemptOutcome, "eventSeq" | "placementEpoch" | "deliveryId" | "revision" | "streakEpoch"> {
  return { eventSeq, placementEpoch: placement.epoch, deliveryId: id, revision, streakEpoch };
}

/** Returns the outcome of a delivery that its script canceled. It is no attempt, and leaves the streak as it is. */
export function skipOf(
  endpoint: EndpointSnapshot,
  delivery: DueDelivery,
  streak: Streak,
): AttemptOutcome {
  const change = { state: "canceled", step: delivery.step, nextAttemptAt: null } as const;
  // `applySkips` leaves an exhausted delivery as it is. It was the endpoint's last chance, and came to nothing.
  const notices = delivery.state === "exhausted" ? [disabledNotice(endpoint, "failing")] : [];
  return { ...identityOf(endpoint, delivery), attempt: null, ...change, streak, notices };
}

/**
 * Returns an outcome for each delivery of a request. `before` is the endpoint's streak so far. `random`, from
 * 0 up to 1, sets the jitter, which they share so that their retries fall due together.
 */
export function decideOutcomes(
  request: AttemptResult,
  before: Streak,
  now: number,
  random: number,
): AttemptOutcome[] {
  const { endpoint, deliveries, reading } = request;
  const forEndpoint = decideForEndpoint(request, before);
  return deliveries.map((delivery, index) => {
    const result = reading.results[index] as EventResult;
    const { notices, ...change } = decideForDelivery(request, delivery, result, { now, random });
    return {
      ...identityOf(endpoint, delivery),
      attempt: attemptOf(request, delivery, result),
      ...change,
      streak: forEndpoint.streak,
      notices: index === 0 ? [...forEndpoint.notices, ...notices] : notices,
    };
  });
}

/** Returns the pause that the receiver's reply asks for, if any. A reply to a test event pauses nothing. */
export function decidePause(
  { endpoint, deliveries, reading }: AttemptResult,
  now: number,
): ReceiverPause | null {
  if (reading.pauseMs === 0 || deliveries[0].state === "test") return null;
  return { until: now + reading.pauseMs, streakEpoch: endpoint.streakEpoch };
}
