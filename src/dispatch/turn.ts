import type { EndpointId } from "../contract/ids.js";
import type { Notice } from "../contract/notices.js";
import type { Env } from "../env.js";
import { faultKindOf } from "../lib/fault.js";
import { causeOf, log } from "../lib/log.js";
import { SECOND } from "../lib/time.js";
import { addressRules, checkAddress } from "../security/address.js";
import { LOOKUP_FETCHES } from "../security/dns.js";
import { openShard } from "../store/databases.js";
import { type DueDelivery, findNewestExhausted, type View } from "../store/shard/queue.js";
import type { Bell } from "./bell.js";
import { Budget, MOST_SENDS } from "./budget.js";
import { call, noResponse } from "./call.js";
import { type Credentials, headersFor, type Target } from "./credentials.js";
import { exchange } from "./exchange.js";
import { disabledNotice, failingNotice, judge, type Trial, type Verdict } from "./judge.js";
import type { Memory } from "./memory.js";
import { modeOf, nextDueAt } from "./next-alarm.js";
import { deadlinesOf } from "./streak.js";
import { afterSend, burstSize, isThrottled } from "./throttle.js";
import { Watchdog } from "./watchdog.js";

/** How long an outcome may wait to be recorded, and so how much a crash can repeat. */
const RECORD_WITHIN = SECOND;
/** An older page may hold what retention has since canceled. */
const PAGE_LASTS = SECOND;

function disables({ notices }: Verdict): boolean {
  return notices.some((notice) => notice.type === "endpoint.disabled");
}

export interface TurnParts {
  env: Env;
  endpointId: EndpointId;
  bell: Bell;
  credentials: Credentials;
  memory: Memory;
  saveMemory(): void;
  last: Handover | null;
}

/** What a turn read last. */
export interface Handover {
  /** A guess at how to read the first page. */
  view: View;
  /** Read along with the last record, to save the next turn a round trip. */
  page: DueDelivery[];
  readAt: number;
}

/** The work of one alarm: read, send and record, until nothing is due or the budget is spent. */
export class Turn {
  /** Undefined until it is read, and null if the endpoint no longer exists. */
  view: View | null | undefined;
  fault: NonNullable<Memory["fault"]>["kind"] | null = null;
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
    this.view = last.view;
    this.#page = last.page;
    this.#readAt = last.readAt;
  }

  /** Never throws, and returns only when no request is in flight. */
  async run(): Promise<void> {
    for (;;) {
      try {
        if (this.#mustExchange()) await this.#exchange();
        else if (this.#canSend()) await this.#sendNext();
        else if (this.#inFlight.size > 0) await this.parts.bell.wait(this.#waitUntil());
        else if (!this.#deadlinesChecked) await this.#checkDeadlines();
        else break;
      } catch (error) {
        this.#fail(error);
      }
    }
    this.parts.bell.silence();
    for (const watchdog of this.#watchdogs) watchdog.stop();
  }

  get inFlight(): number {
    return this.#inFlight.size;
  }

  get handover(): Handover | null {
    const isClean = !this.fault && this.#budget.sends === 0;
    return this.view
      ? { view: this.view, page: isClean ? this.#page : [], readAt: this.#readAt }
      : null;
  }

  get #isSound(): boolean {
    return !this.fault && this.view !== null && !this.#isDisabling;
  }

  get #isOpen(): boolean {
    return this.#isSound && this.#budget.sends > 0;
  }

  /** Whether a request could start, if there were one to make. */
  get #hasRoom(): boolean {
    const { view } = this;
    if (!view || !this.#isOpen || this.#inFlight.size >= view.maxInFlight) return false;
    return !isThrottled(this.parts.memory.throttleClearAt, view.rateLimit, Date.now());
  }

  #canSend(): boolean {
    return this.#page.length > 0 && !this.parts.bell.stale && this.#hasRoom;
  }

  #mustExchange(): boolean {
    const { bell, memory } = this.parts;
    if (this.fault === "storage") return false;
    if (this.view === undefined) return true;
    if (memory.unrecorded.length > 0) {
      const isIdle = this.#inFlight.size === 0 && !this.#canSend();
      if (isIdle || this.#isDisabling || Date.now() >= this.#recordBy) return true;
    }
    if (this.#isOpen && (bell.stale || this.view?.hasBulkChange)) return true;
    return this.#page.length === 0 && (this.#mayBeMore || bell.woken) && this.#hasRoom;
  }

  #waitUntil(): number {
    const { throttleClearAt } = this.parts.memory;
    const recordBy = this.fault === "storage" ? Infinity : this.#recordBy;
    return Math.min(recordBy, throttleClearAt > Date.now() ? throttleClearAt : Infinity);
  }

  #pageLimit(guess: View | null): number {
    if (!this.#isSound || this.view?.hasBulkChange) return 0;
    // Once the budget is spent, the last read is for the next turn.
    const room = this.#budget.sends || (this.#inFlight.size === 0 ? MOST_SENDS : 0);
    // A page that outlived a second belongs to a slow receiver: read only what it may take next.
    const pace =
      Date.now() >= this.#recordBy ? 6 + 2 * this.parts.memory.unrecorded.length : Infinity;
    return Math.min(room, pace, burstSize(guess?.rateLimit ?? null));
  }

  async #exchange(deadlineNotices: Notice[] = []): Promise<void> {
    const { env, endpointId, bell, memory, last } = this.parts;
    const guess = this.view ?? last?.view ?? null;
    const mode = guess ? modeOf(guess) : "unordered";
    const limit = this.#pageLimit(guess);
    const verdicts = [...memory.unrecorded];
    const notices = [...verdicts.flatMap((verdict) => verdict.notices), ...deadlineNotices];
    const skip = [...this.#inFlight];
    const wereOnDisk = this.view === undefined && verdicts.length > 0;
    this.#page = [];
    this.#recordBy = Infinity;
    this.#readAt = Date.now();
    this.#budget.queries--;
    bell.woken = false;
    bell.stale = false;

    const { view, page, notified } = await exchange(await openShard(env), {
      endpointId,
      known: this.view ?? null,
      verdicts,
      notices,
      byMail: Boolean(env.EMAIL_FROM),
      page: { mode, limit, skip, retriesLead: memory.retriesLead },
    });

    memory.unrecorded.splice(0, verdicts.length);
    this.#isDisabling = memory.unrecorded.some(disables);
    if (wereOnDisk) this.parts.saveMemory();
    this.notices.push(...notices);
    for (const id of notified) this.notified.add(id);
    this.view = view;
    if (view?.streak.failingSince === null) memory.excusedMs = 0;
    const isUsable = view !== null && limit > 0 && modeOf(view) === mode && !view.hasBulkChange;
    this.#page = isUsable ? page : [];
    this.#mayBeMore = !isUsable || page.length > 0;
  }

  async #sendNext(): Promise<void> {
    const { env, bell, credentials, memory } = this.parts;
    const { view } = this;
    const delivery = this.#page.shift();
    if (!view || !delivery) return;
    const target = this.#target?.view === view ? this.#target : await credentials.targetOf(view);
    this.#target = target;
    const onLookup = (): void => {
      this.#budget.fetches -= LOOKUP_FETCHES;
    };
    const refusal = await checkAddress(target.url, addressRules(env, target.profile, onLookup));
    const headers = await headersFor(target, delivery);
    // Nothing may be awaited between this check and the request.
    if (bell.stale || this.#isDisabling) return;

    const startedAt = Date.now();
    this.#budget.fetches--;
    memory.throttleClearAt = afterSend(memory.throttleClearAt, view.rateLimit, startedAt);
    memory.retriesLead = delivery.state !== "retry";
    this.#inFlight.add(delivery.eventSeq);
    const pending = refusal
      ? Promise.resolve(noResponse(refusal.error, refusal.reason))
      : call(target.url.href, headers, delivery.body, this.#watchdog(target.timeoutMs));
    void pending.then((reply) => this.#finish({ view, delivery, startedAt, reply }));
  }

  #watchdog(timeoutMs: number): Watchdog {
    const free = this.#watchdogs.find(
      (watchdog) => watchdog.isFree && watchdog.timeoutMs === timeoutMs,
    );
    const watchdog = free ?? new Watchdog(timeoutMs);
    if (!free) this.#watchdogs.push(watchdog);
    return watchdog;
  }

  #finish(trial: Trial): void {
    const { bell, memory } = this.parts;
    const now = Date.now();
    const latest = memory.unrecorded.findLast(
      (verdict) => verdict.epoch === trial.view.streakEpoch,
    );
    const streak = (latest ?? this.view ?? trial.view).streak;
    const verdict = judge(trial, streak, now, Math.random());
    memory.unrecorded.push(verdict);
    this.#isDisabling ||= disables(verdict);
    if (trial.reply.error) memory.lastError = trial.reply.error;
    else Object.assign(memory, { lastSuccessAt: now, excusedMs: 0 });
    if (this.fault === "storage") this.parts.saveMemory();
    this.#recordBy = Math.min(this.#recordBy, now + RECORD_WITHIN);
    this.#inFlight.delete(trial.delivery.eventSeq);
    bell.ring();
  }

  /** Comes last, so that what was due has had its chance to end the streak. */
  async #checkDeadlines(): Promise<void> {
    this.#deadlinesChecked = true;
    const { view } = this;
    if (!view || this.fault || this.parts.bell.stale || view.hasBulkChange) return;
    const deadlines = deadlinesOf(view, this.parts.memory.excusedMs);
    if (!deadlines) return;
    if (Date.now() < deadlines.disableAt) {
      const isWarningDue = deadlines.warnAt !== null && Date.now() >= deadlines.warnAt;
      if (isWarningDue) await this.#exchange([failingNotice(view, deadlines)]);
      return;
    }
    const isQuiet = nextDueAt(view) === null;
    const lastChance =
      isQuiet && (await findNewestExhausted(await openShard(this.parts.env), view.id));
    if (lastChance) this.#page = [lastChance];
    else await this.#exchange([disabledNotice(view, "failing")]);
  }

  #fail(error: unknown): void {
    const kind = faultKindOf(error);
    this.fault = kind === "resolver" || kind === "secret" ? kind : "storage";
    const fields = { endpoint_id: this.parts.endpointId, fault: kind ?? "unexpected" };
    log("error", "dispatcher.fault", { ...fields, cause: causeOf(error) });
    if (this.fault === "storage") this.parts.saveMemory();
  }
}
