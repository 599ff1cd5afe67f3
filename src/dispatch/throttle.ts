import { SECOND } from "../lib/time.js";

/*
 * A leaky bucket whose whole state is `clearAt`, the time at which it is empty. Requests are spaced
 * evenly. At high rates they go in short bursts, since each pause costs an alarm; the spacing is
 * widened to match, so no second ever holds more than the limit.
 */

const BURST = 50;

function burstOf(rateLimit: number): number {
  return rateLimit * BURST >= SECOND ? BURST : 0;
}

export function isThrottled(clearAt: number, rateLimit: number | null, now: number): boolean {
  return rateLimit !== null && now < clearAt - burstOf(rateLimit);
}

/** `clearAt` after one more request. */
export function afterSend(clearAt: number, rateLimit: number | null, now: number): number {
  if (rateLimit === null) return 0;
  return Math.max(clearAt, now) + (SECOND + burstOf(rateLimit)) / rateLimit;
}

/** How many requests can leave before a pause, and so how many are worth reading. */
export function burstSize(rateLimit: number | null): number {
  return rateLimit === null ? Infinity : 1 + Math.floor((rateLimit * BURST) / SECOND);
}
