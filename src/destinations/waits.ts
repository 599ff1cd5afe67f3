import { retryAfterMs } from "../lib/retry-after.js";
import { DAY, MINUTE } from "../lib/time.js";
import type { Reading, Reply } from "./destination.js";

export type Waits = Pick<Reading, "retryAfterMs" | "pauseMs">;

export const NO_WAITS: Waits = { retryAfterMs: 0, pauseMs: 0 };

/**
 * The longest that `Retry-After` can hold up an endpoint's other deliveries, by status. A 429 is
 * about the sender, while a 503 may be about that one request.
 */
const LONGEST_PAUSE: Record<number, number> = { 429: 15 * MINUTE, 503: MINUTE };

/** Returns the waits that a reply's `Retry-After` asks for. A retry waits a day at most. */
export function requestedWaits(
  { retryAfter, statusCode }: Pick<Reply, "retryAfter" | "statusCode">,
  now: number,
): Waits {
  const wait = Math.min(retryAfterMs(retryAfter, now) ?? 0, DAY);
  return { retryAfterMs: wait, pauseMs: Math.min(wait, LONGEST_PAUSE[statusCode ?? 0] ?? 0) };
}
