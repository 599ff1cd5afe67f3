import { SECOND } from "../../lib/time.js";

/**
 * Queueing is far quicker than sending. Unpaced, a recovery or a resume would set every endpoint to
 * work at once and crowd out publishes. This is about the slowest rate that releases 100,000 in two
 * minutes.
 */
export const SENDS_PER_SECOND = 900;

/** How long to rest, in ms, after setting that many deliveries going. */
export function restAfterReleasing(deliveries: number): number {
  return Math.round((deliveries * SECOND) / SENDS_PER_SECOND);
}
