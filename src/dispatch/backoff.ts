import { DAY, SECOND } from "../lib/time.js";
import type { Rules } from "../profiles/index.js";

/** Milliseconds that a `Retry-After` header asks for; 0 if it says nothing usable. */
function requestedWait(header: string | null, now: number): number {
  if (!header) return 0;
  const wait = /^\d+$/.test(header) ? Number(header) * SECOND : Date.parse(header) - now;
  return wait > 0 ? Math.min(wait, DAY) : 0;
}

export interface Failure {
  /** Waits used so far. */
  step: number;
  retryAfter: string | null;
  now: number;
  /** From 0 up to 1. */
  random: number;
}

/** When to try again, or null once the schedule is used up. */
export function retryAt({ profile, policy }: Rules, failure: Failure): number | null {
  const { step, retryAfter, now, random } = failure;
  const seconds = policy.retry_schedule[step];
  if (seconds === undefined) return null;
  const wait = seconds * SECOND * (1 + policy.jitter * (2 * random - 1));
  const requested = profile.honorsRetryAfter ? requestedWait(retryAfter, now) : 0;
  return now + Math.round(Math.max(wait, requested));
}
