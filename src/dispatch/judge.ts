import type { Attempt } from "../contract/deliveries.js";
import type { EndpointId, TenantId } from "../contract/ids.js";
import type { EndpointNotice, Notice } from "../contract/notices.js";
import { iso } from "../lib/time.js";
import { rulesOf } from "../profiles/index.js";
import type { Outcome } from "../store/shard/outcomes.js";
import type { DueDelivery, Streak, View } from "../store/shard/queue.js";
import { retryAt } from "./backoff.js";
import type { Reply } from "./call.js";
import { afterFailure, type Deadlines, NO_STREAK } from "./streak.js";

/** Everything that follows from one attempt. Stored as JSON while D1 refuses it. */
export interface Verdict extends Outcome {
  epoch: number;
  /** The streak after this attempt. */
  streak: Streak;
  notices: Notice[];
}

function subject(view: View): { tenant_id: TenantId; endpoint_id: EndpointId; url: string } {
  return { tenant_id: view.tenantId, endpoint_id: view.id, url: view.url };
}

export function failingNotice(view: View, { failingSince, disableAt }: Deadlines): EndpointNotice {
  const data = { ...subject(view), failing_since: iso(failingSince), disable_at: iso(disableAt) };
  return { type: "endpoint.failing", environment: view.environment, epoch: view.streakEpoch, data };
}

export function disabledNotice(view: View, reason: "failing" | "gone"): EndpointNotice {
  const data = { ...subject(view), reason };
  return {
    type: "endpoint.disabled",
    environment: view.environment,
    epoch: view.streakEpoch,
    data,
  };
}

export interface Trial {
  /** The settings that the request was made under. */
  view: View;
  delivery: DueDelivery;
  startedAt: number;
  reply: Reply;
}

export function judge(trial: Trial, before: Streak, now: number, random: number): Verdict {
  const { view, delivery, startedAt, reply } = trial;
  const { eventSeq, revision, step } = delivery;
  const attempt: Attempt = {
    number: delivery.attemptCount + 1,
    started_at: iso(startedAt),
    duration_ms: reply.durationMs,
    status_code: reply.statusCode,
    error: reply.error,
    response_body: reply.body,
    error_detail: reply.detail,
  };
  const ended = (state: Outcome["state"], streak: Streak, notices: Notice[] = []): Verdict => ({
    eventSeq,
    deliveryId: delivery.id,
    revision,
    attempt,
    epoch: view.streakEpoch,
    step,
    nextAttemptAt: null,
    state,
    streak,
    notices,
  });
  if (!reply.error) return ended("delivered", NO_STREAK);
  if (delivery.state === "test") return ended("exhausted", before);

  const rules = rulesOf(view.tenant);
  const streak = afterFailure(before, startedAt);
  // An exhausted delivery is sent only as the endpoint's last chance.
  if (delivery.state === "exhausted") {
    return ended("exhausted", streak, [disabledNotice(view, "failing")]);
  }
  const gone = reply.statusCode === 410 && rules.profile.goneDisables;
  const notices: Notice[] = gone ? [disabledNotice(view, "gone")] : [];
  const nextAttemptAt = retryAt(rules, { step, retryAfter: reply.retryAfter, now, random });
  if (nextAttemptAt !== null) {
    return { ...ended("retry", streak, notices), nextAttemptAt, step: step + 1 };
  }
  notices.push({
    type: "delivery.exhausted",
    environment: view.environment,
    revision,
    attempt: attempt.number,
    data: { ...subject(view), delivery_id: delivery.id, event_id: delivery.eventId },
  });
  return ended("exhausted", streak, notices);
}
