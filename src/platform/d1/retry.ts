import { causeOf, log } from "../../lib/log.js";
import { SECOND } from "../../lib/time.js";

const FIRST_WAIT_MS = 25;
const RETRY_FOR = 3 * SECOND;

/** Matches a lost connection or a reset, but not an overload or a limit, which retries would only worsen. */
function isTransient(error: unknown): boolean {
  const cause = causeOf(error);
  return (
    /connection lost|reset|transient|disconnected/i.test(cause) &&
    !/overloaded|exceeded/i.test(cause)
  );
}

/**
 * Repeats `work` while D1 is briefly out of reach. A write that threw may have committed, so `work`
 * must be safe to repeat. The waits double, which keeps the tries to about eight, and are jittered,
 * so that the callers of one failed write don't all come back together.
 */
export async function retryTransient<Result>(work: () => Promise<Result>): Promise<Result> {
  const giveUpAt = Date.now() + RETRY_FOR;
  for (let tries = 0; ; tries++) {
    try {
      return await work();
    } catch (error) {
      const wait = Math.round(FIRST_WAIT_MS * 2 ** tries * (0.5 + Math.random() / 2));
      // The first retry is always made, since a stalled query can use up the time by itself.
      if (!isTransient(error) || (tries > 0 && Date.now() + wait > giveUpAt)) throw error;
      log("warn", "storage.retried", { cause: causeOf(error) });
      await scheduler.wait(wait);
    }
  }
}
