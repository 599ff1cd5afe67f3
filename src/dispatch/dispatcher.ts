import { DurableObject } from "cloudflare:workers";
import type { Inspection } from "../contract/endpoints.js";
import type { EndpointId } from "../contract/ids.js";
import type { Dispatcher, Env } from "../env.js";
import { causeOf, log } from "../lib/log.js";
import { SECOND } from "../lib/time.js";
import { sendOwedMail } from "../notices/mail.js";
import { openShard } from "../store/databases.js";
import { isDeleted } from "../store/shard/endpoint-states.js";
import { readSnapshotAndBacklog } from "../store/shard/queue.js";
import { describe } from "./inspection.js";
import { type Handover, Turn } from "./loop.js";
import { nextAlarm } from "./next-alarm.js";
import { Credentials } from "./prepare.js";
import { StateStore } from "./state.js";
import { wakeDispatchers } from "./stubs.js";
import { WakeSignal } from "./wake-signal.js";

const ALARM_PATIENCE = 2 * SECOND;

/** Sends one endpoint's deliveries. All sending happens in its alarm, one `Turn` at a time. */
export class EndpointDispatcher extends DurableObject<Env> implements Dispatcher {
  readonly #store = new StateStore(this.ctx.storage);
  readonly #credentials = new Credentials(this.env);
  readonly #signal = new WakeSignal();
  #turn: Turn | null = null;
  #last: Handover | null = null;
  #wokenAt = 0;
  #erased = false;

  /** There may be work in D1. */
  async wake(endpointId: EndpointId): Promise<void> {
    this.#signal.woken = true;
    if (this.#turn) return this.#signal.ring();
    this.#store.current.endpointId = endpointId;
    this.#store.save();
    // The alarm of an earlier wake is left to fire, unless it is so late that it may never do so.
    if (Date.now() - this.#wokenAt <= ALARM_PATIENCE) return;
    this.#wokenAt = Date.now();
    await this.#arm(Date.now());
  }

  /** Once this returns, no request starts from anything that was read before it was called. */
  refresh(endpointId: EndpointId): Promise<void> {
    this.#signal.stale = true;
    return this.wake(endpointId);
  }

  async erase(): Promise<void> {
    this.#erased = true;
    this.#last = null;
    this.#signal.stale = true;
    await this.#store.erase();
  }

  async inspect(endpointId: EndpointId): Promise<Inspection | null> {
    const { endpoint, pending } = await readSnapshotAndBacklog(
      await openShard(this.env),
      endpointId,
    );
    const alarmAt = await this.ctx.storage.getAlarm();
    const inFlight = this.#turn?.inFlight ?? 0;
    return (
      endpoint && describe({ endpoint, saved: this.#store.current, pending, inFlight, alarmAt })
    );
  }

  override async alarm(): Promise<void> {
    const saved = this.#store.current;
    this.#wokenAt = 0;
    if (this.#turn || !saved.endpointId) return;
    if (saved.fault) saved.outageMs += Math.max(0, Date.now() - saved.fault.at);
    const turn = new Turn({
      env: this.env,
      endpointId: saved.endpointId,
      signal: this.#signal,
      credentials: this.#credentials,
      saved,
      saveMemory: () => this.#erased || this.#store.save(),
      last: this.#last,
    });
    this.#turn = turn;
    this.#last = null;
    try {
      await turn.run();
    } finally {
      this.#turn = null;
    }
    await this.#saveAndReschedule(turn);
    await this.#announce(turn);
  }

  /** Saves what the turn learned, and sets the next alarm. */
  async #saveAndReschedule({ endpoint, fault, handover }: Turn): Promise<void> {
    const isOver =
      endpoint === null || (endpoint && isDeleted(endpoint) && !endpoint.hasBulkChange && !fault);
    if (this.#erased || isOver) return this.#store.erase();

    const saved = this.#store.current;
    const now = Date.now();
    this.#last = handover;
    saved.fault = fault && { kind: fault, count: (saved.fault?.count ?? 0) + 1, at: now };
    this.#store.save();
    const planned = nextAlarm(endpoint ?? null, saved, now)?.at;
    const unread = !fault && (this.#signal.woken || this.#signal.stale);
    if (unread || planned !== undefined) await this.#arm(unread ? now : (planned ?? now));
  }

  /** An alarm set to the present instant from inside its handler can stall. */
  #arm(at: number): Promise<void> {
    return this.ctx.storage.setAlarm(Math.max(Math.ceil(at), Date.now() + 1));
  }

  /** Hurries notices along. They are in D1 already, so cron makes up for a failure here. */
  async #announce({ notices, notified }: Turn): Promise<void> {
    await wakeDispatchers(this.env, notified);
    const mailed = notices.find((notice) => notice.type !== "delivery.exhausted");
    if (!mailed || !this.env.EMAIL_FROM) return;
    try {
      await sendOwedMail(this.env, await openShard(this.env), mailed.data.tenant_id);
    } catch (error) {
      log("error", "mail.failed", { endpoint_id: mailed.data.endpoint_id, cause: causeOf(error) });
    }
  }
}
