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

/** A receiver's request to be left alone. It ends with its streak, as on enabling or a new URL. */
export interface Pause {
  until: number;
  streakEpoch: number;
}

/** When the receiver's pause ends, or 0 if there is none. */
export function pausedUntil(pause: Pause | null, endpoint: { streakEpoch: number }): number {
  return pause?.streakEpoch === endpoint.streakEpoch ? pause.until : 0;
}
