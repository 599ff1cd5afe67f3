import type { EndpointId } from "../contract/ids.js";
import type { Notice } from "../contract/notices.js";
import type { Placement } from "../contract/shards.js";
import { isEnvironmentPaused } from "../features/pausing/pauses.sql.js";
import { faultKindOf } from "../lib/fault.js";
import { causeOf, log } from "../lib/log.js";
import { SECOND } from "../lib/time.js";
import { failedGuard } from "../platform/d1/guards.js";
import { pausedUntil } from "../platform/dispatchers.js";
import type { Env } from "../platform/env.js";
import { planOf } from "../platform/plan.js";
import { newBudget } from "./budget.js";
import {
  type AttemptResult,
  decideOutcome,
  decidePause,
  disabledNotice,
  failingNotice,
} from "./decide.js";
import { modeAt } from "./due.js";
import { Freshness } from "./freshness.js";
import { type FetchStep, isPageFresh, type LoopState, nextStep, type Step } from "./next-step.js";
import { emptyPage, pageAfter } from "./page.js";
import { findNewPlacement, openPlacedShard } from "./placement.js";
import { RequestPreparer } from "./prepare.js";
import {
  type DueDelivery,
  type EndpointSnapshot,
  findNewestExhausted,
  type PageRequest,
} from "./queue.sql.js";
import { recordAndFetch } from "./record-and-fetch.js";
import { Sender } from "./send.js";
import { blocksRecording, logReset, type StateStore } from "./state.js";
import { afterSend } from "./throttle.js";
import { WakeSignal } from "./wake-signal.js";

/** No request starts later than this after the operator has paused the environment. */
const MAX_PAUSE_DELAY = 5 * SECOND;
/** No call tells a dispatcher of the operator's pause, so it asks D1 again once its answer is this old. */
const PAUSE_CHECK_LASTS = 3 * SECOND;

/**
 * Carries out the steps that `nextStep` picks: fetch, prepare, send, decide, record. Requests and
 * round trips to D1 run in the background, and change the state when they end. The loop outlives
 * an invocation, and so do its requests.
 */
export class DeliveryLoop {
  readonly state: LoopState;
  readonly #signal = new WakeSignal();
  readonly #sender = new Sender();
  readonly #preparer: RequestPreparer;
  readonly #raised: Notice[] = [];
  /** At this time the loop last sent a query that would have shown an operator's pause. */
  #pauseCheckedAt = 0;

  constructor(
    private readonly env: Env,
    private readonly endpointId: EndpointId,
    private readonly store: StateStore,
  ) {
    this.#preparer = new RequestPreparer(env, () => this.state.budget.fetches--);
    this.state = {
      saved: store.current,
      budget: newBudget(planOf(env), Date.now()),
      page: emptyPage(null, 0),
      freshness: new Freshness(),
      inFlight: new Map(),
      currentFault: null,
    };
  }

  /** Tells a running loop to look at its state again. */
  notify(news: "markWoken" | "markStale"): void {
    this.state.freshness[news]();
    this.#signal.notify();
  }

  /** Does one invocation's work, and returns the notices that it stored. It never throws. */
  async run(): Promise<Notice[]> {
    const { state } = this;
    // A page is kept only if the last invocation left it unfinished, within the last second.
    const isKept = state.page.queue.length > 0 && isPageFresh(state, Date.now());
    if (!isKept) state.freshness.markStale();
    state.budget = newBudget(planOf(this.env), Date.now());
    state.currentFault = null;
    for (;;) {
      const step = nextStep(state, Date.now());
      if (step.do === "stop") break;
      try {
        await this.#take(step);
      } catch (error) {
        this.#fail(error);
      }
    }
    this.#signal.clearTimer();
    this.#sender.clearIdleTimers();
    return this.#raised.splice(0);
  }

  #take(step: Exclude<Step, { do: "stop" }>): Promise<void> | void {
    switch (step.do) {
      case "recordAndFetch":
        return this.#inBackground(this.#recordAndFetch(step));
      case "send":
        return this.#prepareAndSend(step.endpoint, step.delivery);
      case "wait":
        return this.#signal.wait(step.until);
      case "warn":
        return this.#raise(failingNotice(step.endpoint, step.deadlines));
      case "lastChance":
        return this.#giveLastChance(step.endpoint);
      case "disable":
        return this.#raise(disabledNotice(step.endpoint, "failing"));
    }
  }

  /** Records the outcomes so far and fetches the next page, in one round trip to D1. */
  async #recordAndFetch({ limit, keepsQueue }: FetchStep, notices: Notice[] = []): Promise<void> {
    const { state } = this;
    const { saved, page, inFlight } = state;
    if (!keepsQueue) page.queue = [];
    const { placement } = saved;
    const outcomes = [...saved.unrecorded];
    const request: PageRequest = {
      mode: page.endpoint ? modeAt(page.endpoint, saved.receiverPause, Date.now()) : "unordered",
      limit,
      dueBy: Date.now(),
      queued: page.queue.map((delivery) => delivery.eventSeq),
      inFlight: [...inFlight],
      retriesLead: saved.retriesLead,
    };
    state.freshness.beginFetch();
    state.budget.queries--;
    try {
      const fetched = await recordAndFetch(await openPlacedShard(this.env, this.state.saved), {
        endpointId: this.endpointId,
        placement,
        // After a fault, D1 may hold a write whose answer never came.
        storedStreak: saved.previousFault ? undefined : page.endpoint?.streak,
        hasBulkChange: Boolean(page.endpoint?.hasBulkChange),
        outcomes,
        notices,
        byMail: Boolean(this.env.EMAIL_FROM),
        page: request,
      });
      this.store.assertOnlyInstance();
      this.#pauseCheckedAt = request.dueBy;
      this.store.forgetRecorded(outcomes.length);
      if (fetched.endpoint?.streak.failingSince === null) saved.outageMs = 0;
      state.page = pageAfter(page, request, fetched, saved.receiverPause, Date.now());
      saved.placement ??= fetched.endpoint?.placement ?? null;
      this.#raised.push(...fetched.raised);
    } catch (error) {
      await this.#followTenant(placement, error);
    } finally {
      state.freshness.endFetch();
    }
  }

  /** Prepares a request and sends it. Only the preparing is awaited, which keeps requests in order. */
  async #prepareAndSend(endpoint: EndpointSnapshot, delivery: DueDelivery): Promise<void> {
    const { state } = this;
    const request = await this.#preparer.prepare(endpoint, delivery);
    if (Date.now() - this.#pauseCheckedAt >= PAUSE_CHECK_LASTS) await this.#checkForPause(endpoint);
    if (Date.now() - this.#pauseCheckedAt >= MAX_PAUSE_DELAY) state.freshness.markStale();
    // Nothing may be awaited between this check and the request, or an edit could slip in.
    if (state.freshness.isStale || state.page.queue[0] !== delivery) return;
    if (endpoint.ordering === "strict") this.store.assertOnlyInstance();

    const startedAt = Date.now();
    const { saved } = state;
    state.page.queue.shift();
    state.inFlight.set(delivery.id, delivery.eventSeq);
    state.budget.fetches--;
    saved.throttleClearAt = afterSend(saved.throttleClearAt, endpoint.rate_limit, startedAt);
    saved.retriesLead = delivery.state !== "retry";
    this.#inBackground(
      this.#sender.send(request).then(
        (reply) => this.#decide({ endpoint, delivery, startedAt, reply }),
        (error) => {
          state.inFlight.delete(delivery.id);
          throw error;
        },
      ),
    );
  }

  /** After a slow query or a slow look-up, a pause may have begun since the page was read. */
  async #checkForPause({ placement, environment }: EndpointSnapshot): Promise<void> {
    const askedAt = Date.now();
    this.state.budget.queries--;
    const shard = await openPlacedShard(this.env, this.state.saved);
    if (await isEnvironmentPaused(shard, { tenantId: placement.tenantId, environment }))
      this.state.freshness.markStale();
    else this.#pauseCheckedAt = askedAt;
  }

  /** Decides an attempt's outcome, which waits in memory until the next round trip records it. */
  #decide(result: AttemptResult): void {
    const { state } = this;
    const { saved } = state;
    const now = Date.now();
    const latest = saved.unrecorded.findLast(
      ({ streakEpoch }) => streakEpoch === result.endpoint.streakEpoch,
    );
    const { streak } = latest ?? state.page.endpoint ?? result.endpoint;
    const outcome = decideOutcome(result, streak, now, Math.random());
    const pause = decidePause(result, now);

    state.inFlight.delete(result.delivery.id);
    saved.unrecorded.push(outcome);
    const { status_code, error } = outcome.attempt;
    saved.lastAttempt = { status_code, error, endedAt: now, streakEpoch: outcome.streakEpoch };
    if (error) saved.lastError = error;
    else Object.assign(saved, { lastSuccessAt: now, outageMs: 0 });
    if (pause && pause.until > pausedUntil(saved.receiverPause, result.endpoint))
      saved.receiverPause = pause;
    const disables = outcome.notices.some((notice) => notice.type === "endpoint.disabled");
    if (pause || disables) state.freshness.markStale();
    if (blocksRecording(state.currentFault)) this.store.save();
  }

  /** Looks for the tenant after a failed round trip. If it has moved, the outcomes go to its new shard. */
  async #followTenant(from: Placement | null, error: unknown): Promise<void> {
    const { state } = this;
    state.budget.queries--;
    const placement = await findNewPlacement(this.env, from, error);
    if (placement) state.saved.placement = placement;
    else state.saved.unrecorded = [];
    state.page = emptyPage(null, Date.now());
    if (placement) state.freshness.markStale();
    else state.freshness.markGone();
  }

  #raise(notice: Notice): Promise<void> {
    return this.#recordAndFetch({ do: "recordAndFetch", limit: 0, keepsQueue: false }, [notice]);
  }

  /** Queues the newest exhausted delivery. If that fails too, its outcome disables the endpoint. */
  async #giveLastChance(endpoint: EndpointSnapshot): Promise<void> {
    this.state.budget.queries--;
    const delivery = await findNewestExhausted(
      await openPlacedShard(this.env, this.state.saved),
      endpoint.id,
    );
    if (!delivery) return this.#raise(disabledNotice(endpoint, "failing"));
    this.state.page = { ...this.state.page, queue: [delivery], fetchedAt: Date.now() };
  }

  #inBackground(work: Promise<void>): void {
    work
      .then(
        () => this.#signal.notify(),
        (error) => this.#fail(error),
      )
      .catch(logReset);
  }

  /** Handles a fault of Recado's own. The page is dropped, and D1 still has its deliveries as pending. */
  #fail(error: unknown): void {
    const { state } = this;
    const kind = failedGuard(error, "wrong_shard") ? "moving" : faultKindOf(error);
    const fields = { endpoint_id: this.endpointId, fault: kind ?? "unexpected" };
    if (kind !== "moving") log("error", "dispatcher.fault", { ...fields, cause: causeOf(error) });
    if (!blocksRecording(state.currentFault))
      state.currentFault = !kind || kind === "dispatcher" || kind === "archive" ? "storage" : kind;
    this.notify("markStale");
    if (blocksRecording(state.currentFault)) this.store.save();
  }
}
