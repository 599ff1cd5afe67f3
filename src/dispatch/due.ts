import { pausedUntil } from "../platform/dispatchers.js";
import type { ReceiverPause } from "../platform/objects.js";
import type { SendingMode } from "./queue.sql.js";
import type { SchedulingSnapshot } from "./snapshot.sql.js";

/* These functions say which of an endpoint's deliveries may be sent, and when the first is due. */

function modeOf({ status, ordering }: SchedulingSnapshot): SendingMode {
  if (status !== "enabled") return "tests_only";
  return ordering === "strict" ? "strict" : "unordered";
}

/** A test event is sent even during a receiver's pause or to a disabled endpoint: someone is waiting. */
export function modeAt(
  endpoint: SchedulingSnapshot,
  pause: ReceiverPause | null,
  now: number,
): SendingMode {
  return now < pausedUntil(pause, endpoint) ? "tests_only" : modeOf(endpoint);
}

/** Returns when the next delivery that may be sent is due, ignoring the throttle and any pause. */
export function nextDueAt(endpoint: SchedulingSnapshot): number | null {
  const { test, queued, oldestRetry, soonestRetry } = endpoint.heads;
  const oldest = queued && (!oldestRetry || queued.seq < oldestRetry.seq) ? queued : oldestRetry;
  const heads = {
    tests_only: [test],
    strict: [test, oldest],
    unordered: [test, queued, soonestRetry],
  };
  const times = heads[modeOf(endpoint)].flatMap((head) => (head ? [head.dueAt] : []));
  return times.length > 0 ? Math.min(...times) : null;
}
