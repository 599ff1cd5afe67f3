import type { AutomaticReason } from "../contract/endpoints.js";
import type { Notice } from "../contract/notices.js";
import type { StoredAttempt } from "../features/deliveries/past-urls.sql.js";
import { iso } from "../lib/time.js";
import type { ReceiverPause, Reply } from "../platform/objects.js";
import { rulesOf } from "../profiles/index.js";
import { requestedPause, retryAt } from "./backoff.js";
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

function reasonToDisable({ tenant }: EndpointSnapshot, reply: Reply): AutomaticReason | null {
  if (reply.instruction === "disable") return "asked";
  return reply.statusCode === 410 && rulesOf(tenant).profile.goneDisables ? "gone" : null;
}

export interface AttemptResult {
  /** The request was made under these settings. */
  endpoint: EndpointSnapshot;
  deliveries: Parcel["deliveries"];
  batchId?: string;
  startedAt: number;
  reply: Reply;
}

/** These statuses say that something in the body is at fault, which in a batch may be a single event. */
const REFUSALS = [400, 413, 422];

function isSplit({ deliveries, reply }: AttemptResult): boolean {
  if (deliveries.length === 1 || !reply.error) return false;
  return REFUSALS.includes(reply.statusCode ?? 0) || reply.instruction === "abort-message";
}

/** Decides what a request means for its endpoint. It counts once, however many deliveries it carried. */
function decideForEndpoint(
  result: AttemptResult,
  before: Streak,
): Pick<AttemptOutcome, "streak" | "notices"> {
  const { endpoint, deliveries, startedAt, reply } = result;
  const [{ state }] = deliveries;
  const reason = state === "test" ? null : reasonToDisable(endpoint, reply);
  const notices = reason ? [disabledNotice(endpoint, reason)] : [];
  if (!reply.error)
    return { streak: NO_STREAK, notices: [...recoveredNotices(endpoint, before), ...notices] };
  if (state === "test" || isSplit(result)) return { streak: before, notices };
  const streak = afterFailure(before, startedAt, reply.error);
  // An exhausted delivery is sent only as the endpoint's last chance.
  if (state === "exhausted") return { streak, notices: [disabledNotice(endpoint, "failing")] };
  return { streak, notices };
}

function decideForDelivery(
  result: AttemptResult,
  delivery: DueDelivery,
  now: number,
  random: number,
): Pick<AttemptOutcome, "state" | "step" | "nextAttemptAt" | "notices"> {
  const { endpoint, reply } = result;
  const { step, revision } = delivery;
  const ended = { step, nextAttemptAt: null, notices: [] };
  if (!reply.error) return { ...ended, state: "delivered" };
  if (delivery.state === "test" || delivery.state === "exhausted")
    return { ...ended, state: "exhausted" };
  // It keeps its due time, and with that its place in the queue.
  if (isSplit(result)) return { ...ended, state: "retry", nextAttemptAt: delivery.dueAt };

  const failure = { step, retryAfter: reply.retryAfter, now, random };
  const nextAttemptAt = retryAt(rulesOf(endpoint.tenant), failure);
  if (nextAttemptAt !== null && reply.instruction !== "abort-message")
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

function attemptOf(result: AttemptResult, delivery: DueDelivery): StoredAttempt {
  const { endpoint, deliveries, batchId, startedAt, reply } = result;
  const { state, step, attemptCount, splitBatchSize } = delivery;
  return {
    number: attemptCount + 1,
    started_at: iso(startedAt),
    duration_ms: reply.durationMs,
    status_code: reply.statusCode,
    error: reply.error,
    // The response may quote the batch's other events, and withdrawing one of those wouldn't erase it here.
    response_body: deliveries.length === 1 ? reply.body : null,
    error_detail: reply.detail,
    url_version: endpoint.urlVersion || undefined,
    // A delivery that has been tried is at the schedule's start only if it was queued again, or split off.
    resent:
      (step === 0 && attemptCount > 0 && state !== "exhausted" && !splitBatchSize) || undefined,
    batch_id: batchId,
    batch_size: batchId ? deliveries.length : undefined,
    split: isSplit(result) || undefined,
  };
}

/**
 * Returns an outcome for each delivery of a request. `before` is the endpoint's streak so far. `random`, from
 * 0 up to 1, sets the jitter, which they share so that their retries fall due together.
 */
export function decideOutcomes(
  result: AttemptResult,
  before: Streak,
  now: number,
  random: number,
): AttemptOutcome[] {
  const { endpoint, deliveries } = result;
  const forEndpoint = decideForEndpoint(result, before);
  return deliveries.map((delivery, index) => {
    const { state, step, nextAttemptAt, notices } = decideForDelivery(
      result,
      delivery,
      now,
      random,
    );
    return {
      eventSeq: delivery.eventSeq,
      placementEpoch: endpoint.placement.epoch,
      deliveryId: delivery.id,
      revision: delivery.revision,
      attempt: attemptOf(result, delivery),
      state,
      step,
      nextAttemptAt,
      streakEpoch: endpoint.streakEpoch,
      streak: forEndpoint.streak,
      notices: index === 0 ? [...forEndpoint.notices, ...notices] : notices,
    };
  });
}

/** Returns the pause that the receiver's reply asks for, if any. A reply to a test event pauses nothing. */
export function decidePause(
  { endpoint, deliveries, reply }: AttemptResult,
  now: number,
): ReceiverPause | null {
  if (!reply.retryAfter || deliveries[0].state === "test") return null;
  const wait = requestedPause(rulesOf(endpoint.tenant), reply, now);
  return wait > 0 ? { until: now + wait, streakEpoch: endpoint.streakEpoch } : null;
}
