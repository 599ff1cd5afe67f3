import { SECOND } from "../lib/time.js";

/*
 * The throttle is a leaky bucket whose whole state is `clearAt`, the time at which it is empty. Requests are
 * spaced evenly. At high rates they go in short bursts, since each wait costs an alarm. The spacing is
 * widened to match, so no second ever holds more than the limit.
 */

const BURST_MS = 50;

function burstOf(rateLimit: number): number {
  return rateLimit * BURST_MS >= SECOND ? BURST_MS : 0;
}

export function isThrottled(clearAt: number, rateLimit: number | null, now: number): boolean {
  return rateLimit !== null && now < clearAt - burstOf(rateLimit);
}

/** Returns what `clearAt` becomes after one more request. */
export function afterSend(clearAt: number, rateLimit: number | null, now: number): number {
  if (rateLimit === null) return 0;
  return Math.max(clearAt, now) + (SECOND + burstOf(rateLimit)) / rateLimit;
}

/** Returns how many requests can leave without a wait, and so how many deliveries are worth reading. */
export function burstSize(rateLimit: number | null): number {
  return rateLimit === null ? Infinity : 1 + Math.floor((rateLimit * BURST_MS) / SECOND);
}
