import type { WaitReason } from "../contract/endpoints.js";
import { MINUTE, SECOND } from "../lib/time.js";
import type { EndpointSnapshot, Mode } from "../store/shard/queue.js";
import type { DispatcherState } from "./state.js";
import { deadlinesOf } from "./streak.js";
import { isThrottled } from "./throttle.js";

export function modeOf({ status, ordering }: EndpointSnapshot): Mode {
  if (status !== "enabled") return "tests_only";
  return ordering === "strict" ? "strict" : "unordered";
}

/** When the next delivery that may be sent is due. */
export function nextDueAt(endpoint: EndpointSnapshot): number | null {
  const { test, queued, oldestRetry, soonestRetry } = endpoint.heads;
  const oldest = queued && (!oldestRetry || queued[0] < oldestRetry[0]) ? queued : oldestRetry;
  const heads = {
    tests_only: [test],
    strict: [test, oldest],
    unordered: [test, queued, soonestRetry],
  };
  const times = heads[modeOf(endpoint)].flatMap((head) => (head ? [head[1]] : []));
  return times.length > 0 ? Math.min(...times) : null;
}

export interface Alarm {
  at: number;
  reason: WaitReason;
}

/** The earliest thing that the dispatcher has to do, which may be in the past. */
export function nextAlarm(
  endpoint: EndpointSnapshot | null,
  { fault, throttleClearAt, outageMs }: DispatcherState,
  now: number,
): Alarm | null {
  // No deadline passes while Recado itself is at fault.
  if (fault)
    return { at: now + Math.min(SECOND * 2 ** (fault.count - 1), MINUTE), reason: fault.kind };
  if (!endpoint) return null;
  if (endpoint.hasBulkChange) return { at: now, reason: "bulk_change" };

  const earliest = isThrottled(throttleClearAt, endpoint.rateLimit, now)
    ? Math.ceil(throttleClearAt)
    : 0;
  const dueAt = nextDueAt(endpoint);
  const deadlines = deadlinesOf(endpoint, outageMs);
  const alarms: Alarm[] = [];
  if (dueAt !== null) {
    alarms.push(
      dueAt < earliest ? { at: earliest, reason: "throttle" } : { at: dueAt, reason: "delivery" },
    );
  }
  if (deadlines) {
    if (deadlines.warnAt !== null)
      alarms.push({ at: deadlines.warnAt, reason: "warning_deadline" });
    // Disabling may need one last request, which the throttle also holds.
    alarms.push({ at: Math.max(deadlines.disableAt, earliest), reason: "disable_deadline" });
  }
  return alarms.sort((a, b) => a.at - b.at)[0] ?? null;
}
