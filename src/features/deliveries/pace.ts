import { SECOND } from "../../lib/time.js";

/**
 * Queueing is far quicker than sending. Without pacing, a recovery or a resume would start every endpoint
 * at once and crowd out publishes. This is about the slowest rate that releases 100,000 deliveries in two
 * minutes.
 */
export const SENDS_PER_SECOND = 900;

/** Returns how many ms to rest after releasing this many deliveries. */
export function restAfterReleasing(deliveries: number): number {
  return Math.round((deliveries * SECOND) / SENDS_PER_SECOND);
}
