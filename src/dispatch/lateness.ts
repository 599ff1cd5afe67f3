import { MINUTE, SECOND } from "../lib/time.js";
import { nextDueAt } from "./due.js";
import type { LoopState } from "./loop-state.js";
import type { SchedulingSnapshot } from "./snapshot.sql.js";
import type { DispatcherState } from "./state.js";

/*
 * A delivery that waits long for its turn is late. If the dispatcher sends as fast as the endpoint allows,
 * the endpoint is behind, and its merchant is told. Otherwise the lateness is Recado's, and health shows it.
 */

/** A database that takes this long to answer holds a dispatcher up more than its receiver does. */
const SLOW_FETCH = SECOND;

/** Returns when the endpoint's longest-waiting delivery fell due, or null if none is due. */
export function waitingSince(endpoint: SchedulingSnapshot, now: number): number | null {
  const { operatorPause } = endpoint;
  const dueAt = Math.max(nextDueAt(endpoint) ?? Infinity, operatorPause?.endedAt ?? 0);
  return dueAt > now || operatorPause?.isInForce ? null : dueAt;
}

/** Returns whether a dispatcher is at work, with nothing of Recado's own in its way. */
export function isWaitingOnReceiver(
  saved: DispatcherState,
  loop: LoopState | undefined,
  now: number,
): boolean {
  const isRecent = (time = 0): boolean => time > now - MINUTE;
  if (saved.previousFault || loop?.currentFault) return false;
  if (loop && (loop.lastFetchMs > SLOW_FETCH || [...loop.failedCouriers.values()].some(isRecent)))
    return false;
  const isSending = Boolean(loop?.open.count) || isRecent(saved.lastAttempt?.endedAt);
  return isSending || isRecent(saved.receiverPause?.until);
}
