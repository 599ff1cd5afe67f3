import { DurableObject } from "cloudflare:workers";
import { EndpointFault, type Inspection, type LastAttempt } from "../contract/endpoints.js";
import type { EndpointId } from "../contract/ids.js";
import type { Notice } from "../contract/notices.js";
import { FIRST_SHARD, type Placement } from "../contract/shards.js";
import { recordFault } from "../features/endpoints/endpoints.sql.js";
import { sendOwedMail } from "../features/notices/mail.js";
import { relayNotices } from "../features/notices/relay.js";
import { causeOf, log } from "../lib/log.js";
import { SECOND } from "../lib/time.js";
import { openShard } from "../platform/d1/databases.js";
import { wakeDispatchers } from "../platform/dispatchers.js";
import type { Env } from "../platform/env.js";
import type { DelayCause, Dispatcher, DispatcherActivity } from "../platform/objects.js";
import { isDeleted } from "../platform/tables/row-states.js";
import { Handovers } from "./handover.js";
import { toInspection } from "./inspection.js";
import { delayCauseOf, FAULTS_IN_A_STALL } from "./lateness.js";
import { DeliveryLoop } from "./loop.js";
import type { LoopState } from "./loop-state.js";
import { nextAlarm } from "./next-alarm.js";
import { openPlacedShard } from "./placement.js";
import { readSnapshotAndBacklog } from "./snapshot.sql.js";
import { logReset, StateStore } from "./state.js";

/*
 * A dispatcher sends one endpoint's deliveries. Start here, then read loop.ts and next-step.ts.
 *
 * A wake     runs the loop at once: fetch a page from D1, then prepare, send and decide each
 *            request, and record the outcomes with the next fetch. The loop stops when nothing
 *            is due or the invocation's budget is spent, and an alarm is set for what is left.
 * A request  carries a parcel, which is one delivery or a batch. The dispatcher makes up to six at
 *            once, and hands further ones to couriers.
 * A failure  of the receiver's is an outcome like any other, with the time of its retry. One of
 *            Recado's own is a fault: it uses no attempt, and an alarm tries again with backoff.
 * An edit    is in D1 before `refresh` is called, which marks the page stale. No request starts
 *            from a stale page, and `refresh` waits out those that couriers have yet to start.
 * A pause    is read from D1 with each page. Nothing is sent and no alarm is set until the keeper
 *            wakes the dispatcher, after the resume.
 * A move     makes the old shard refuse the next round trip. The directory then names the new one.
 * A crash    loses the outcomes that were not recorded, so D1 still has those deliveries as
 *            pending. The safety alarm or the sweep starts the loop again, and they are repeated.
 */

/** A run that ends sooner than this sets no safety alarm, since each alarm is a billed write. */
const SAFETY_ALARM_AFTER = SECOND;
/** An object that gets no call and no alarm for 70 s may be evicted, even in mid-request. */
const SAFETY_ALARM_IN = 30 * SECOND;

export class EndpointDispatcher extends DurableObject<Env> implements Dispatcher {
  readonly #store = new StateStore(this.ctx.storage);
  readonly #handovers = new Handovers(this.env, this.#store);
  #loop: DeliveryLoop | undefined;
  #isRunning = false;

  /** Tells the dispatcher that D1 may have work for it. Returns at once, and the work goes on. */
  async wake(endpointId: EndpointId, placement: Placement): Promise<void> {
    const saved = this.#store.current;
    // A wake that was sent before a move may arrive after it.
    if (placement.epoch > (saved.placement?.epoch ?? -1)) {
      saved.placement = placement;
      this.#loop?.notify("markStale");
    }
    this.#loop?.notify("markWoken");
    if (!this.#isRunning) this.ctx.waitUntil(this.#run(endpointId).catch(logReset));
  }

  /** Once this returns, no request starts from anything that was read before it was called. */
  async refresh(endpointId: EndpointId, placement: Placement): Promise<void> {
    this.#loop?.notify("markStale");
    await Promise.all([this.#handovers.waitOut(), this.wake(endpointId, placement)]);
  }

  async wakeAndExplain(endpointId: EndpointId, placement: Placement): Promise<DelayCause> {
    const saved = this.#store.current;
    const cause = delayCauseOf(saved, this.#loop?.state, Date.now());
    if (cause === "recado") saved.stalledAt = Date.now();
    await this.wake(endpointId, placement);
    return cause;
  }

  override async alarm(): Promise<void> {
    const { endpointId } = this.#store.current;
    if (this.#isRunning) await this.#setAlarm(Date.now() + SAFETY_ALARM_IN);
    else if (endpointId) await this.#run(endpointId);
  }

  async erase(): Promise<void> {
    this.#loop?.notify("markStale");
    await this.#store.erase();
  }

  async inspect(
    endpointId: EndpointId,
    placement: Placement,
    countUpTo?: number,
  ): Promise<Inspection | null> {
    const shard = await openShard(this.env, placement.shard);
    const { endpoint, pending } = await readSnapshotAndBacklog(shard, endpointId, countUpTo);
    const alarmAt = await this.ctx.storage.getAlarm();
    const inFlight = this.#loop?.state.open.count ?? 0;
    const saved = this.#store.current;
    return endpoint && toInspection({ endpoint, saved, pending, inFlight, alarmAt });
  }

  async activity(): Promise<DispatcherActivity> {
    const { unrecorded, receiverPause: pause } = this.#store.current;
    const open = this.#loop?.state.open.deliveries.keys() ?? [];
    return { inFlight: [...open, ...unrecorded.map(({ deliveryId }) => deliveryId)], pause };
  }

  async lastAttempt(): Promise<LastAttempt | null> {
    return this.#store.current.lastAttempt;
  }

  /** Runs the loop for one invocation, on one budget. */
  async #run(endpointId: EndpointId): Promise<void> {
    const saved = this.#store.current;
    saved.endpointId = endpointId;
    if (saved.previousFault) saved.outageMs += Math.max(0, Date.now() - saved.previousFault.at);
    this.#loop ??= new DeliveryLoop(this.env, endpointId, this.#store, this.#handovers);

    this.#isRunning = true;
    const setSafetyAlarm = (): Promise<void> =>
      this.#setAlarm(Date.now() + SAFETY_ALARM_IN).catch(logReset);
    const timer = setTimeout(setSafetyAlarm, SAFETY_ALARM_AFTER);
    const raised = await this.#loop.run().finally(() => {
      clearTimeout(timer);
      this.#isRunning = false;
    });
    await this.#saveAndReschedule(this.#loop.state);
    await this.#announce(raised);
    await this.#reportFault(this.#loop.state);
  }

  async #saveAndReschedule(state: LoopState): Promise<void> {
    const { saved, currentFault: fault, page } = state;
    const now = Date.now();
    const count = (saved.previousFault?.count ?? 0) + 1;
    this.#handovers.unmarkIfSettled();
    saved.previousFault = fault && { kind: fault, count, at: now };
    if (fault && count >= FAULTS_IN_A_STALL) saved.stalledAt = now;
    // Deliveries that a wake announced wait behind the page's queue, so the queue's alarm covers them.
    const hasUnread =
      state.freshness.isStale || (state.freshness.isWoken && page.queue.length === 0);
    const hasLooseEnds = hasUnread || state.open.count > 0 || saved.unrecorded.length > 0;
    const at = hasLooseEnds && !fault ? now : nextAlarm(page.endpoint, saved, now)?.at;
    if (at !== undefined) return this.#setAlarm(at);
    if (!page.endpoint || isDeleted(page.endpoint)) return this.#store.erase();
    this.#store.save();
    if ((await this.ctx.storage.getAlarm()) !== null) await this.ctx.storage.deleteAlarm();
  }

  async #setAlarm(at: number): Promise<void> {
    if (!this.#store.current.endpointId) return;
    // The alarm may fire in a new instance, which has only the saved state to go by.
    this.#store.save();
    // An alarm set to the present instant from inside its handler can stall.
    const time = Math.max(Math.ceil(at), Date.now() + 1);
    if ((await this.ctx.storage.getAlarm()) !== time) await this.ctx.storage.setAlarm(time);
  }

  /** Tells lists and the health check, through D1, that a fault began or ended. The next run retries it. */
  async #reportFault({ currentFault, page, saved }: LoopState): Promise<void> {
    const known = EndpointFault.nullable().safeParse(currentFault);
    if (!page.endpoint || !known.success || known.data === page.endpoint.fault) return;
    try {
      await recordFault(await openPlacedShard(this.env, saved), page.endpoint.id, known.data);
    } catch (error) {
      log("warn", "fault.unreported", { endpoint_id: page.endpoint.id, cause: causeOf(error) });
    }
  }

  /** Relays and mails new notices now. They are in D1 already, so the keeper makes up for a failure here. */
  async #announce(notices: Notice[]): Promise<void> {
    if (!notices[0]) return;
    const { tenant_id, endpoint_id } = notices[0].data;
    const { env } = this;
    try {
      const shard = await openPlacedShard(env, this.#store.current);
      const { targets } = await relayNotices(shard, await openShard(env, FIRST_SHARD));
      await wakeDispatchers(env, targets);
      const isMailed = notices.some((notice) => notice.type !== "delivery.exhausted");
      if (isMailed && env.EMAIL_FROM) await sendOwedMail(env, shard, tenant_id);
    } catch (error) {
      log("warn", "notices.delayed", { endpoint_id, cause: causeOf(error) });
    }
  }
}
