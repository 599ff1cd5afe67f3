import type { EndpointId } from "../../contract/ids.js";
import { MINUTE, SECOND } from "../../lib/time.js";
import type { Shard } from "../../platform/d1/databases.js";
import { findStillSending } from "./pacing.sql.js";

/*
 * Queueing is far quicker than sending, so a recovery or a resume could start every endpoint at once and
 * crowd out publishes. A pacer lets a window of endpoints work off their backlogs at a time, as TCP does with
 * packets. One query tells it which have finished, and that query's round trip tells it how busy the shard
 * is. The window widens while round trips stay short, and halves when they lengthen.
 */

/** The window widens by one in this time at most, so asking more often gains little. */
const ASK_AGAIN_AFTER = 100;
const FIRST_WINDOW = 5;
const WIDEST_WINDOW = 200;
/** A long backlog leaves the window after this long, so that it can't keep the others waiting. */
const COUNTED_FOR = 10 * SECOND;
/** The usual round trip is the median of this many, each made while nothing released was still sending. */
const QUIET_SAMPLES = 9;
/** A round trip is long if it took twice the usual time, and this much more for the clock's grain. */
const GRAIN_MS = 2;
/**
 * Where D1 shares the keeper's thread, as it does locally, a query goes ahead of waiting requests and shows no
 * load. So a round trip first queues behind them about as often as a publish does.
 */
const TURNS_OF_A_PUBLISH = 3;
/** Once the window has halved, nothing is released for this many times the round trip, up to `LONGEST_HOLD`. */
const HOLD_RATIO = 20;
const LONGEST_HOLD = 2 * SECOND;

class Pacer {
  /** Maps each endpoint in the window to the time of its release. */
  readonly #sending = new Map<EndpointId, number>();
  #window = FIRST_WINDOW;
  #room = 0;
  #quietMs: number[] = [];
  #wasLastLong = false;
  #widenedAt = Date.now();
  #heldUntil = 0;
  #measuring: { at: number; done: Promise<void> } | undefined;
  usedAt = Date.now();

  /** Says when a caller that got less than it wanted should ask again. */
  get askAgainAt(): number {
    return Math.max(this.#heldUntil, Date.now() + ASK_AGAIN_AFTER);
  }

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
    // The first query is slow for being the first, and would pass for the usual.
    if (this.#quietMs.length === 0) await findStillSending(shard, []);
    const askedAt = Date.now();
    for (let turn = 0; turn < TURNS_OF_A_PUBLISH; turn++) await scheduler.wait(0);
    const released = [...this.#sending];
    const stillSending = await findStillSending(shard, [...this.#sending.keys()]);
    const now = Date.now();
    for (const [id, releasedAt] of released) {
      if (now - releasedAt >= COUNTED_FOR || !stillSending.includes(id)) this.#sending.delete(id);
    }
    this.#resize(now - askedAt, now);
  }

  #resize(tookMs: number, now: number): void {
    const sending = this.#sending.size;
    // With nothing released at work, even a slow shard is none of the pacer's doing.
    if (sending === 0) this.#quietMs = [...this.#quietMs, tookMs].slice(-QUIET_SAMPLES);
    const usualMs = this.#quietMs.toSorted((a, b) => a - b)[(this.#quietMs.length - 1) >> 1];
    const isLong = sending > 0 && tookMs > 2 * (usualMs ?? tookMs) + GRAIN_MS;
    // A narrow window takes about a second to double.
    const widensEvery = Math.max(ASK_AGAIN_AFTER, SECOND / this.#window);
    // One long round trip may be chance, and only skips a turn.
    if (isLong && this.#wasLastLong) {
      this.#window = Math.max(1, Math.floor(Math.min(this.#window, sending) / 2));
      this.#heldUntil = now + Math.min(HOLD_RATIO * tookMs, LONGEST_HOLD);
      this.#widenedAt = this.#heldUntil;
    } else if (!isLong && now >= this.#widenedAt + widensEvery) {
      this.#window = Math.min(this.#window + 1, WIDEST_WINDOW);
      this.#widenedAt = now;
    }
    this.#wasLastLong = isLong;
    this.#room = isLong ? 0 : Math.max(0, this.#window - sending);
  }
}

/** Pacers are only in the isolate's memory. One that is lost, or was idle for a while, starts over. */
const pacers = new Map<string, Pacer>();

export function pacerOf({ name }: Shard): Pacer {
  const known = pacers.get(name);
  const pacer = known && Date.now() - known.usedAt < MINUTE ? known : new Pacer();
  pacers.set(name, pacer);
  return pacer;
}
