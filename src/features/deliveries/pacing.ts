import type { EndpointId } from "../../contract/ids.js";
import { MINUTE, SECOND } from "../../lib/time.js";
import type { Shard } from "../../platform/d1/databases.js";
import { findStillSending } from "./pacing.sql.js";

/*
 * Queueing is far quicker than sending, so a recovery or a resume could start every endpoint at once and
 * crowd out publishes. A pacer lets a window of endpoints work off their backlogs at a time, as TCP does with
 * packets. One query tells it which have finished, and that query's round trip tells it how busy the shard
 * is. The window widens while round trips stay short, and halves when one lengthens.
 */

/** Whoever is given no room asks again after this long. The window widens by one in this time at most. */
export const ASK_AGAIN_AFTER = 100;
const FIRST_WINDOW = 5;
const WIDEST_WINDOW = 200;
/** A long backlog leaves the window after this long, so that it can't keep the others waiting. */
const COUNTED_FOR = 10 * SECOND;
/** A round trip has lengthened if it took twice the usual time, and this much more for the clock's grain. */
const GRAIN_MS = 2;
/** After such a round trip nothing is released for this many times its length, up to `LONGEST_HOLD`. */
const HOLD_RATIO = 20;
const LONGEST_HOLD = 2 * SECOND;
/** The usual time is the shortest seen. It creeps up by this factor, to follow a shard that has slowed for good. */
const CREEP = 1.01;

class Pacer {
  /** Maps each endpoint in the window to the time of its release. */
  readonly #sending = new Map<EndpointId, number>();
  #window = FIRST_WINDOW;
  #room = 0;
  #usualMs = Infinity;
  #widenedAt = Date.now();
  #heldUntil = 0;
  #measuring: { at: number; done: Promise<void> } | undefined;
  usedAt = Date.now();

  /** Returns how many endpoints may be released now, up to `wanted`. Callers that ask together share a query. */
  async take(shard: Shard, wanted: number): Promise<number> {
    this.usedAt = Date.now();
    if (Date.now() < this.#heldUntil) return 0;
    // An old query is not waited for. If its keeper was reset meanwhile, it would never end.
    if (!this.#measuring || Date.now() - this.#measuring.at > SECOND)
      this.#measuring = { at: Date.now(), done: this.#measure(shard) };
    await this.#measuring.done.finally(() => {
      this.#measuring = undefined;
    });
    const taken = Math.min(wanted, this.#room);
    this.#room -= taken;
    return taken;
  }

  noteReleased(ids: EndpointId[]): void {
    for (const id of ids) this.#sending.set(id, Date.now());
  }

  async #measure(shard: Shard): Promise<void> {
    const askedAt = Date.now();
    const wasSending = [...this.#sending.keys()];
    const stillSending = new Set(await findStillSending(shard, wasSending));
    const now = Date.now();
    for (const id of wasSending) {
      const isOld = now - (this.#sending.get(id) ?? 0) >= COUNTED_FOR;
      if (isOld || !stillSending.has(id)) this.#sending.delete(id);
    }

    const tookMs = now - askedAt;
    this.#usualMs = Math.min(Math.max(tookMs, 1), this.#usualMs * CREEP);
    // With nothing released, a slow shard is none of the pacer's doing, and one endpoint at a time goes on.
    if (tookMs > 2 * this.#usualMs + GRAIN_MS && wasSending.length > 0) {
      this.#window = Math.max(1, Math.floor(Math.min(this.#window, wasSending.length) / 2));
      this.#heldUntil = now + Math.min(HOLD_RATIO * tookMs, LONGEST_HOLD);
      this.#widenedAt = this.#heldUntil;
      this.#room = 0;
      return;
    }
    if (now >= this.#widenedAt + ASK_AGAIN_AFTER) {
      this.#window = Math.min(this.#window + 1, WIDEST_WINDOW);
      this.#widenedAt = now;
    }
    this.#room = Math.max(0, this.#window - this.#sending.size);
  }
}

/** Pacers live in the keeper's memory. One that is lost, or was idle for a while, starts over. */
const pacers = new Map<string, Pacer>();

export function pacerOf({ name }: Shard): Pacer {
  const known = pacers.get(name);
  const pacer = known && Date.now() - known.usedAt < MINUTE ? known : new Pacer();
  pacers.set(name, pacer);
  return pacer;
}
