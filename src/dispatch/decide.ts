import type { AutomaticReason } from "../contract/endpoints.js";
import type { Notice } from "../contract/notices.js";
import type { StoredAttempt } from "../features/deliveries/past-urls.sql.js";
import { iso } from "../lib/time.js";
import type { ReceiverPause, Reply } from "../platform/objects.js";
import { rulesOf } from "../profiles/index.js";
import { requestedPause, retryAt } from "./backoff.js";
import type { AttemptRecord } from "./outcomes.sql.js";
import type { DueDelivery, EndpointSnapshot, Streak } from "./queue.sql.js";
import { afterFailure, type Deadlines, NO_STREAK } from "./streak.js";

/** An outcome is all that follows from one attempt. The dispatcher stores it as JSON while D1 refuses it. */
export interface AttemptOutcome extends AttemptRecord {
  streakEpoch: number;
  /** Holds the endpoint's streak of failures as it is after this attempt. */
  streak: Streak;
  notices: Notice[];
}

type Subject = Pick<Notice["data"], "tenant_id" | "endpoint_id" | "url">;

function subjectOf(endpoint: EndpointSnapshot): Subject {
  return { tenant_id: endpoint.placement.tenantId, endpoint_id: endpoint.id, url: endpoint.url };
}

export function failingNotice(endpoint: EndpointSnapshot, deadlines: Deadlines): Notice {
  const { environment, streakEpoch } = endpoint;
  const data = {
    ...subjectOf(endpoint),
    failing_since: iso(deadlines.failingSince),
    disable_at: iso(deadlines.disableAt),
  };
  return { type: "endpoint.failing", environment, streakEpoch, data };
}

export function disabledNotice(endpoint: EndpointSnapshot, reason: AutomaticReason): Notice {
  const { environment, streakEpoch } = endpoint;
  const data = { ...subjectOf(endpoint), reason };
  return { type: "endpoint.disabled", environment, streakEpoch, data };
}

/** Announces an endpoint's recovery only if a warning about its failures went out. */
function recoveredNotices(endpoint: EndpointSnapshot, { warned, failingSince }: Streak): Notice[] {
  if (!warned || failingSince === null) return [];
  const { environment, streakEpoch } = endpoint;
  const data = { ...subjectOf(endpoint), failing_since: iso(failingSince) };
  return [{ type: "endpoint.recovered", environment, streakEpoch, data }];
}

function reasonToDisable({ tenant }: EndpointSnapshot, reply: Reply): AutomaticReason | null {
  if (reply.instruction === "disable") return "asked";
  return reply.statusCode === 410 && rulesOf(tenant).profile.goneDisables ? "gone" : null;
}

export interface AttemptResult {
  /** The request was made under these settings. */
  endpoint: EndpointSnapshot;
  delivery: DueDelivery;
  startedAt: number;
  reply: Reply;
}

/** `before` is the endpoint's streak so far, and `random`, from 0 up to 1, sets the jitter. */
export function decideOutcome(
  result: AttemptResult,
  before: Streak,
  now: number,
  random: number,
): AttemptOutcome {
  const { endpoint, delivery, startedAt, reply } = result;
  const { eventSeq, revision, step } = delivery;
  const attempt: StoredAttempt = {
    number: delivery.attemptCount + 1,
    started_at: iso(startedAt),
    duration_ms: reply.durationMs,
    status_code: reply.statusCode,
    error: reply.error,
    response_body: reply.body,
    error_detail: reply.detail,
    url_version: endpoint.urlVersion || undefined,
    // A delivery that has been tried is back at the schedule's start only if it was queued again.
    resent:
      (step === 0 && delivery.attemptCount > 0 && delivery.state !== "exhausted") || undefined,
  };
  const outcome = (
    state: AttemptRecord["state"],
    streak: Streak,
    notices: Notice[] = [],
  ): AttemptOutcome => ({
    eventSeq,
    placementEpoch: endpoint.placement.epoch,
    deliveryId: delivery.id,
    revision,
    attempt,
    streakEpoch: endpoint.streakEpoch,
    step,
    nextAttemptAt: null,
    state,
    streak,
    notices,
  });
  const reason = delivery.state === "test" ? null : reasonToDisable(endpoint, reply);
  const notices: Notice[] = reason ? [disabledNotice(endpoint, reason)] : [];
  if (!reply.error) {
    return outcome("delivered", NO_STREAK, [...recoveredNotices(endpoint, before), ...notices]);
  }
  if (delivery.state === "test") return outcome("exhausted", before);

  const rules = rulesOf(endpoint.tenant);
  const streak = afterFailure(before, startedAt, reply.error);
  // An exhausted delivery is sent only as the endpoint's last chance.
  if (delivery.state === "exhausted") {
    return outcome("exhausted", streak, [disabledNotice(endpoint, "failing")]);
  }
  const isAborted = reply.instruction === "abort-message";
  const nextAttemptAt = retryAt(rules, { step, retryAfter: reply.retryAfter, now, random });
  if (nextAttemptAt !== null && !isAborted) {
    return { ...outcome("retry", streak, notices), nextAttemptAt, step: step + 1 };
  }
  notices.push({
    type: "delivery.exhausted",
    environment: endpoint.environment,
    revision,
    attempt: attempt.number,
    data: { ...subjectOf(endpoint), delivery_id: delivery.id, event_id: delivery.eventId },
  });
  return outcome("exhausted", streak, notices);
}

/** Returns the pause that the receiver's reply asks for, if any. A reply to a test event pauses nothing. */
export function decidePause(
  { endpoint, delivery, reply }: AttemptResult,
  now: number,
): ReceiverPause | null {
  if (!reply.retryAfter || delivery.state === "test") return null;
  const wait = requestedPause(rulesOf(endpoint.tenant), reply, now);
  return wait > 0 ? { until: now + wait, streakEpoch: endpoint.streakEpoch } : null;
}
