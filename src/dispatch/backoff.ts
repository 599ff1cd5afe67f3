import { retryAfterMs } from "../lib/retry-after.js";
import { DAY, MINUTE, SECOND } from "../lib/time.js";
import type { Reply } from "../platform/objects.js";
import type { Rules } from "../profiles/index.js";

/** Returns the milliseconds that a `Retry-After` header asks for, up to a day, or 0 if it is unusable. */
function requestedWait(header: string | null, now: number): number {
  return Math.min(retryAfterMs(header, now) ?? 0, DAY);
}

export interface FailedAttempt {
  /** Counts the waits of the retry schedule that the delivery has used. */
  step: number;
  retryAfter: string | null;
  now: number;
  /** This number, from 0 up to 1, sets the jitter. */
  random: number;
}

/** Returns when to retry a delivery, or null once its retry schedule is used up. */
export function retryAt({ profile, policy }: Rules, failure: FailedAttempt): number | null {
  const { step, retryAfter, now, random } = failure;
  const seconds = policy.retry_schedule[step];
  if (seconds === undefined) return null;
  const wait = seconds * SECOND * (1 + policy.jitter * (2 * random - 1));
  const requested = profile.honorsRetryAfter ? requestedWait(retryAfter, now) : 0;
  return now + Math.round(Math.max(wait, requested));
}

/**
 * The longest that `Retry-After` can hold up an endpoint's other deliveries, by status. A 429 is
 * about the sender, while a 503 may be about that one request.
 */
const LONGEST_PAUSE: Record<number, number> = { 429: 15 * MINUTE, 503: MINUTE };

/** Returns the milliseconds for which a reply asks that nothing more be sent. */
export function requestedPause({ profile }: Rules, reply: Reply, now: number): number {
  if (!profile.honorsRetryAfter) return 0;
  return Math.min(requestedWait(reply.retryAfter, now), LONGEST_PAUSE[reply.statusCode ?? 0] ?? 0);
}
