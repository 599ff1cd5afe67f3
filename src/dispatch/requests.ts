import type { Reply } from "../destinations/destination.js";
import { NO_WAITS } from "../destinations/waits.js";
import { causeOf, log } from "../lib/log.js";
import { SECOND } from "../lib/time.js";
import { pausedUntil } from "../platform/dispatchers.js";
import type { Env } from "../platform/env.js";
import type { PreparedRequest } from "../platform/objects.js";
import { grantSecondTry } from "./auth/second-try.js";
import { type AttemptResult, decideOutcomes, decidePause, skipOf } from "./decide.js";
import type { Handovers } from "./handover.js";
import type { LoopState } from "./loop-state.js";
import type { SendStep } from "./next-step.js";
import type { Load } from "./open-requests.js";
import type { PreparedParcel } from "./prepare.js";
import { readReply } from "./read-reply.js";
import type { RenderedParcel } from "./render.js";
import { noResponse, Sender } from "./send.js";
import type { EndpointSnapshot, Streak } from "./snapshot.sql.js";
import { blocksRecording, type StateStore } from "./state.js";
import { afterSend } from "./throttle.js";

/** A courier that failed is left out for this long. The dispatcher and the other couriers go on. */
const COURIER_REST = 5 * SECOND;

/** Carries out the loop's requests, and brings its state up to date as each one starts and ends. */
export class Requests {
  readonly #sender: Sender;

  constructor(
    env: Env,
    private readonly store: StateStore,
    private readonly state: LoopState,
    private readonly handovers: Handovers,
  ) {
    this.#sender = new Sender(env);
  }

  /**
   * The request starts, or is handed to its courier, before this function returns. A courier doesn't start it
   * after `notAfter`. The outcomes wait in memory until the next round trip records them.
   */
  async make(step: SendStep, prepared: PreparedParcel, notAfter: number): Promise<void> {
    const { endpoint, route } = step;
    const { rendered, request, token } = prepared;
    const { carried, routedTo } = rendered;
    const startedAt = Date.now();
    this.#takeFromQueue(step, rendered.taken);
    this.#noteUnsent(endpoint, rendered, startedAt);
    if (!carried || !request) return;

    this.#noteStart(step, carried, startedAt);
    let reply: Reply | null;
    try {
      if ("error" in request) reply = noResponse(request.error, request.reason);
      else if (route === "direct") reply = await this.#sender.send(request);
      else reply = await this.#handOver(endpoint, route, request, notAfter);
    } finally {
      this.state.open.remove(carried);
    }
    const { deliveries } = carried;
    // In these cases no attempt has ended. D1 still has the deliveries as pending, for the next page.
    if (!reply || (token && grantSecondTry(this.state.saved, deliveries, token, reply)))
      return this.state.freshness.markStale();
    const batchId = "error" in request ? undefined : carried.batchId;
    const read = readReply(prepared, carried, reply);
    this.#noteResult({ endpoint, deliveries, batchId, routedTo, startedAt, ...read });
  }

  clearIdleTimers(): void {
    this.#sender.clearIdleTimers();
  }

  #takeFromQueue({ endpoint, parcel }: SendStep, count: number): void {
    const { saved, page } = this.state;
    const isStrict = endpoint.ordering === "strict";
    if (isStrict) this.store.assertOnlyInstance();
    // Under strict order, what may follow depends on this request's outcome, so it is read again.
    page.queue.splice(0, isStrict ? Infinity : count);
    saved.retriesLead = parcel.deliveries[0].state !== "retry";
  }

  /** Notes what was skipped, or failed as it was rendered. Neither takes a request, so the throttle doesn't count them. */
  #noteUnsent(endpoint: EndpointSnapshot, rendered: RenderedParcel, startedAt: number): void {
    for (const delivery of rendered.skipped)
      this.state.saved.unrecorded.push(skipOf(endpoint, delivery, this.#streakOf(endpoint)));
    for (const { delivery, detail, isTooLarge } of rendered.failed) {
      const reply = noResponse(isTooLarge ? "too_large" : "transformation", detail);
      const result = { error: reply.error, next: isTooLarge && ("give_up" as const) };
      const reading = { results: [result], ...NO_WAITS, disableAs: null };
      this.#noteResult({ endpoint, deliveries: [delivery], startedAt, reply, reading });
    }
  }

  #noteStart({ endpoint, route }: SendStep, load: Load, now: number): void {
    const { saved, open, budget } = this.state;
    if (route !== "direct") this.handovers.markInUse();
    open.add(load, route);
    budget.fetches--;
    saved.throttleClearAt = afterSend(saved.throttleClearAt, endpoint.rate_limit, now);
  }

  async #handOver(
    { id }: EndpointSnapshot,
    courier: number,
    request: PreparedRequest,
    notAfter: number,
  ): Promise<Reply | null> {
    const { failedCouriers } = this.state;
    try {
      const reply = await this.handovers.send(`${id} ${courier}`, request, notAfter);
      failedCouriers.delete(courier);
      return reply;
    } catch (error) {
      log("error", "courier.failed", { endpoint_id: id, courier, cause: causeOf(error) });
      failedCouriers.set(courier, Date.now() + COURIER_REST);
      return null;
    }
  }

  #streakOf(endpoint: EndpointSnapshot): Streak {
    const { saved, page } = this.state;
    const latest = saved.unrecorded.findLast(
      ({ streakEpoch }) => streakEpoch === endpoint.streakEpoch,
    );
    return (latest ?? page.endpoint ?? endpoint).streak;
  }

  #noteResult(result: AttemptResult): void {
    const { state } = this;
    const { saved } = state;
    const { endpoint, reply, reading } = result;
    const { streakEpoch } = endpoint;
    const now = Date.now();
    const outcomes = decideOutcomes(result, this.#streakOf(endpoint), now, Math.random());
    const pause = decidePause(result, now);

    saved.unrecorded.push(...outcomes);
    // As for the streak, a request has succeeded if any of its events has.
    const errors = reading.results.map((each) => each.error);
    const error = errors.includes(null) ? null : (errors[0] ?? null);
    saved.lastAttempt = { status_code: reply.statusCode, error, endedAt: now, streakEpoch };
    if (error) saved.lastError = error;
    else Object.assign(saved, { lastSuccessAt: now, outageMs: 0 });
    if (pause && pause.until > pausedUntil(saved.receiverPause, endpoint))
      saved.receiverPause = pause;
    const changesWhatIsNext = outcomes.some(
      ({ attempt, notices }) =>
        attempt?.split || notices.some(({ type }) => type === "endpoint.disabled"),
    );
    if (pause || changesWhatIsNext) state.freshness.markStale();
    if (blocksRecording(state.currentFault)) this.store.save();
  }
}
