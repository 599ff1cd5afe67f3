import type { EndpointId } from "../contract/ids.js";
import type { Notice } from "../contract/notices.js";
import type { Env } from "../env.js";
import { faultKindOf } from "../lib/fault.js";
import { causeOf, log } from "../lib/log.js";
import { SECOND } from "../lib/time.js";
import { addressRules, checkAddress } from "../security/address.js";
import { MAX_LOOKUP_FETCHES } from "../security/dns.js";
import { openShard } from "../store/databases.js";
import {
  type DueDelivery,
  type EndpointSnapshot,
  findNewestExhausted,
} from "../store/shard/queue.js";
import { Budget, MOST_SENDS } from "./budget.js";
import {
  type AttemptResult,
  decideOutcome,
  disabledNotice,
  failingNotice,
  type Outcome,
} from "./decide.js";
import { modeOf, nextDueAt } from "./next-alarm.js";
import { type Credentials, headersFor, type Target } from "./prepare.js";
import { recordAndFetch } from "./record-and-fetch.js";
import { call, noResponse } from "./send.js";
import type { DispatcherState } from "./state.js";
import { deadlinesOf } from "./streak.js";
import { afterSend, burstSize, isThrottled } from "./throttle.js";
import type { WakeSignal } from "./wake-signal.js";
import { Watchdog } from "./watchdog.js";

/** How long an outcome may wait to be recorded, and so how much a crash can repeat. */
const RECORD_WITHIN = SECOND;
/** An older page may hold what retention has since canceled. */
const PAGE_LASTS = SECOND;

function disables({ notices }: Outcome): boolean {
  return notices.some((notice) => notice.type === "endpoint.disabled");
}

export interface TurnParts {
  env: Env;
  endpointId: EndpointId;
  signal: WakeSignal;
  credentials: Credentials;
  saved: DispatcherState;
  saveMemory(): void;
  last: Handover | null;
}

/** What a turn read last. */
export interface Handover {
  /** A guess at how to read the first page. */
  endpoint: EndpointSnapshot;
  /** Read along with the last record, to save the next turn a round trip. */
  page: DueDelivery[];
  readAt: number;
}

/** The work of one alarm: read, send and record, until nothing is due or the budget is spent. */
export class Turn {
  /** Undefined until it is read, and null if the endpoint no longer exists. */
  endpoint: EndpointSnapshot | null | undefined;
  fault: NonNullable<DispatcherState["fault"]>["kind"] | null = null;
  readonly notices: Notice[] = [];
  readonly notified = new Set<EndpointId>();

  readonly #budget = new Budget();
  readonly #inFlight = new Set<number>();
  readonly #watchdogs: Watchdog[] = [];
  #target: Target | undefined;
  #page: DueDelivery[] = [];
  #mayBeMore = true;
  #recordBy = Infinity;
  #deadlinesChecked = false;

  #readAt = 0;
  /** Whether an outcome that is not yet recorded disables the endpoint. */
  #isDisabling = false;

  constructor(private readonly parts: TurnParts) {
    const { last } = parts;
    if (!last?.page.length || Date.now() - last.readAt > PAGE_LASTS) return;
    this.endpoint = last.endpoint;
    this.#page = last.page;
    this.#readAt = last.readAt;
  }

  /** Never throws, and returns only when no request is in flight. */
  async run(): Promise<void> {
    for (;;) {
      try {
        if (this.#mustExchange()) await this.#recordAndFetch();
        else if (this.#canSend()) await this.#sendNext();
        else if (this.#inFlight.size > 0) await this.parts.signal.wait(this.#waitUntil());
        else if (!this.#deadlinesChecked) await this.#checkDeadlines();
        else break;
      } catch (error) {
        this.#fail(error);
      }
    }
    this.parts.signal.silence();
    for (const watchdog of this.#watchdogs) watchdog.stop();
  }

  get inFlight(): number {
    return this.#inFlight.size;
  }

  get handover(): Handover | null {
    const isClean = !this.fault && this.#budget.sends === 0;
    return this.endpoint
      ? { endpoint: this.endpoint, page: isClean ? this.#page : [], readAt: this.#readAt }
      : null;
  }

  get #isHealthy(): boolean {
    return !this.fault && this.endpoint !== null && !this.#isDisabling;
  }

  get #hasBudget(): boolean {
    return this.#isHealthy && this.#budget.sends > 0;
  }

  /** Whether a request could start, if there were one to make. */
  get #hasRoom(): boolean {
    const { endpoint } = this;
    if (!endpoint || !this.#hasBudget || this.#inFlight.size >= endpoint.maxInFlight) return false;
    return !isThrottled(this.parts.saved.throttleClearAt, endpoint.rateLimit, Date.now());
  }

  #canSend(): boolean {
    return this.#page.length > 0 && !this.parts.signal.stale && this.#hasRoom;
  }

  #mustExchange(): boolean {
    const { signal, saved } = this.parts;
    if (this.fault === "storage") return false;
    if (this.endpoint === undefined) return true;
    if (saved.unrecorded.length > 0) {
      const isIdle = this.#inFlight.size === 0 && !this.#canSend();
      if (isIdle || this.#isDisabling || Date.now() >= this.#recordBy) return true;
    }
    if (this.#hasBudget && (signal.stale || this.endpoint?.hasBulkChange)) return true;
    return this.#page.length === 0 && (this.#mayBeMore || signal.woken) && this.#hasRoom;
  }

  #waitUntil(): number {
    const { throttleClearAt } = this.parts.saved;
    const recordBy = this.fault === "storage" ? Infinity : this.#recordBy;
    return Math.min(recordBy, throttleClearAt > Date.now() ? throttleClearAt : Infinity);
  }

  #pageLimit(guess: EndpointSnapshot | null): number {
    if (!this.#isHealthy || this.endpoint?.hasBulkChange) return 0;
    // Once the budget is spent, the last read is for the next turn.
    const room = this.#budget.sends || (this.#inFlight.size === 0 ? MOST_SENDS : 0);
    // A page that outlived a second belongs to a slow receiver: read only what it may take next.
    const pace =
      Date.now() >= this.#recordBy ? 6 + 2 * this.parts.saved.unrecorded.length : Infinity;
    return Math.min(room, pace, burstSize(guess?.rateLimit ?? null));
  }

  async #recordAndFetch(deadlineNotices: Notice[] = []): Promise<void> {
    const { env, endpointId, signal, saved, last } = this.parts;
    const guess = this.endpoint ?? last?.endpoint ?? null;
    const mode = guess ? modeOf(guess) : "unordered";
    const limit = this.#pageLimit(guess);
    const outcomes = [...saved.unrecorded];
    const notices = [...outcomes.flatMap((outcome) => outcome.notices), ...deadlineNotices];
    const skip = [...this.#inFlight];
    const wereOnDisk = this.endpoint === undefined && outcomes.length > 0;
    this.#page = [];
    this.#recordBy = Infinity;
    this.#readAt = Date.now();
    this.#budget.queries--;
    signal.woken = false;
    signal.stale = false;

    const { endpoint, page, notified } = await recordAndFetch(await openShard(env), {
      endpointId,
      known: this.endpoint ?? null,
      outcomes,
      notices,
      byMail: Boolean(env.EMAIL_FROM),
      page: { mode, limit, skip, retriesLead: saved.retriesLead },
    });

    saved.unrecorded.splice(0, outcomes.length);
    this.#isDisabling = saved.unrecorded.some(disables);
    if (wereOnDisk) this.parts.saveMemory();
    this.notices.push(...notices);
    for (const id of notified) this.notified.add(id);
    this.endpoint = endpoint;
    if (endpoint?.streak.failingSince === null) saved.outageMs = 0;
    const isUsable =
      endpoint !== null && limit > 0 && modeOf(endpoint) === mode && !endpoint.hasBulkChange;
    this.#page = isUsable ? page : [];
    this.#mayBeMore = !isUsable || page.length > 0;
  }

  async #sendNext(): Promise<void> {
    const { env, signal, credentials, saved } = this.parts;
    const { endpoint } = this;
    const delivery = this.#page.shift();
    if (!endpoint || !delivery) return;
    const target =
      this.#target?.endpoint === endpoint ? this.#target : await credentials.targetOf(endpoint);
    this.#target = target;
    const onLookup = (): void => {
      this.#budget.fetches -= MAX_LOOKUP_FETCHES;
    };
    const refusal = await checkAddress(target.url, addressRules(env, target.profile, onLookup));
    const headers = await headersFor(target, delivery);
    // Nothing may be awaited between this check and the request.
    if (signal.stale || this.#isDisabling) return;

    const startedAt = Date.now();
    this.#budget.fetches--;
    saved.throttleClearAt = afterSend(saved.throttleClearAt, endpoint.rateLimit, startedAt);
    saved.retriesLead = delivery.state !== "retry";
    this.#inFlight.add(delivery.eventSeq);
    const pending = refusal
      ? Promise.resolve(noResponse(refusal.error, refusal.reason))
      : call(target.url.href, headers, delivery.body, this.#watchdog(target.timeoutMs));
    void pending.then((reply) => this.#finish({ endpoint, delivery, startedAt, reply }));
  }

  #watchdog(timeoutMs: number): Watchdog {
    const free = this.#watchdogs.find(
      (watchdog) => watchdog.isFree && watchdog.timeoutMs === timeoutMs,
    );
    const watchdog = free ?? new Watchdog(timeoutMs);
    if (!free) this.#watchdogs.push(watchdog);
    return watchdog;
  }

  #finish(result: AttemptResult): void {
    const { signal, saved } = this.parts;
    const now = Date.now();
    const latest = saved.unrecorded.findLast(
      (outcome) => outcome.epoch === result.endpoint.streakEpoch,
    );
    const streak = (latest ?? this.endpoint ?? result.endpoint).streak;
    const outcome = decideOutcome(result, streak, now, Math.random());
    saved.unrecorded.push(outcome);
    this.#isDisabling ||= disables(outcome);
    if (result.reply.error) saved.lastError = result.reply.error;
    else Object.assign(saved, { lastSuccessAt: now, outageMs: 0 });
    if (this.fault === "storage") this.parts.saveMemory();
    this.#recordBy = Math.min(this.#recordBy, now + RECORD_WITHIN);
    this.#inFlight.delete(result.delivery.eventSeq);
    signal.ring();
  }

  /** Comes last, so that what was due has had its chance to end the streak. */
  async #checkDeadlines(): Promise<void> {
    this.#deadlinesChecked = true;
    const { endpoint } = this;
    if (!endpoint || this.fault || this.parts.signal.stale || endpoint.hasBulkChange) return;
    const deadlines = deadlinesOf(endpoint, this.parts.saved.outageMs);
    if (!deadlines) return;
    if (Date.now() < deadlines.disableAt) {
      const isWarningDue = deadlines.warnAt !== null && Date.now() >= deadlines.warnAt;
      if (isWarningDue) await this.#recordAndFetch([failingNotice(endpoint, deadlines)]);
      return;
    }
    const isQuiet = nextDueAt(endpoint) === null;
    const lastChance =
      isQuiet && (await findNewestExhausted(await openShard(this.parts.env), endpoint.id));
    if (lastChance) this.#page = [lastChance];
    else await this.#recordAndFetch([disabledNotice(endpoint, "failing")]);
  }

  #fail(error: unknown): void {
    const kind = faultKindOf(error);
    this.fault = kind === "resolver" || kind === "secret" ? kind : "storage";
    const fields = { endpoint_id: this.parts.endpointId, fault: kind ?? "unexpected" };
    log("error", "dispatcher.fault", { ...fields, cause: causeOf(error) });
    if (this.fault === "storage") this.parts.saveMemory();
  }
}
