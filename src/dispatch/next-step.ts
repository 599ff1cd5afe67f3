import type { DeliveryId } from "../contract/ids.js";
import { SECOND } from "../lib/time.js";
import { pausedUntil } from "../platform/dispatchers.js";
import { type Budget, hasBudget } from "./budget.js";
import { nextDueAt } from "./due.js";
import type { Freshness } from "./freshness.js";
import type { QueuePage } from "./page.js";
import type { DueDelivery, EndpointSnapshot } from "./queue.sql.js";
import { blocksRecording, type DispatcherState, type DispatchFault } from "./state.js";
import { type Deadlines, deadlinesOf } from "./streak.js";
import { burstSize, isThrottled } from "./throttle.js";

/**
 * A page is trusted for this long. Replacing it records the outcomes so far, so this is also how long an
 * outcome stays unrecorded, and how long a test event or a cancel by retention goes unseen.
 */
const PAGE_LASTS = SECOND;
/** This equals the highest `max_in_flight`, so that even the smallest page fills every slot. */
const SMALLEST_PAGE = 6;

/** `budget` and `currentFault` are renewed for each invocation. The rest carries over. */
export interface LoopState {
  saved: DispatcherState;
  budget: Budget;
  page: QueuePage;
  freshness: Freshness;
  /** Maps each delivery that has an open request to its event seq. */
  inFlight: Map<DeliveryId, number>;
  /** A fault of Recado's own ends this invocation's sending. */
  currentFault: DispatchFault | null;
}

export interface FetchStep {
  /** One round trip records the outcomes so far, and then fetches up to `limit` deliveries. */
  do: "recordAndFetch";
  limit: number;
  /** If this is true, the fetched deliveries are added to the queue. Otherwise they replace it. */
  keepsQueue: boolean;
}

export type Step =
  | { do: "send"; endpoint: EndpointSnapshot; delivery: DueDelivery }
  | FetchStep
  | { do: "wait"; until: number }
  | { do: "warn" | "lastChance" | "disable"; endpoint: EndpointSnapshot; deadlines: Deadlines }
  | { do: "stop" };

/** Picks what the loop does next. The first rule that applies wins. */
export function nextStep(state: LoopState, now: number): Step {
  const { endpoint, queue } = state.page;
  const [delivery] = queue;
  if (endpoint && delivery && isPageFresh(state, now) && hasRoom(state, now)) {
    return { do: "send", endpoint, delivery };
  }
  const canAskD1 = !state.freshness.isFetching && !blocksRecording(state.currentFault);
  if (canAskD1 && (mustRecord(state, now) || mustFetch(state, now))) return fetchStep(state, now);

  // Deadlines come last, so that whatever was due has had its chance to end the streak.
  const deadline = deadlineStep(state, now);
  // Without budget, open requests are left to the next invocation, which fills the other slots.
  const awaitsRequests = state.inFlight.size > 0 && (hasBudget(state.budget, now) || deadline);
  if (state.freshness.isFetching || awaitsRequests)
    return { do: "wait", until: nextChange(state, now) };
  return deadline ?? { do: "stop" };
}

export function isPageFresh({ page, freshness }: LoopState, now: number): boolean {
  return !freshness.isStale && now < page.fetchedAt + PAGE_LASTS;
}

/** Returns how many more requests may start before an outcome is recorded. A crash would repeat them. */
function unrecordedSendsLeft({ budget, saved, inFlight }: LoopState): number {
  return budget.unrecordedSends - saved.unrecorded.length - inFlight.size;
}

/** Returns whether a request could start now, if there were one to make. */
function hasRoom(state: LoopState, now: number): boolean {
  const { endpoint } = state.page;
  if (!endpoint || endpoint.operatorPause?.isInForce) return false;
  if (state.currentFault || !hasBudget(state.budget, now)) return false;
  if (state.inFlight.size >= endpoint.max_in_flight || unrecordedSendsLeft(state) <= 0)
    return false;
  return !isThrottled(state.saved.throttleClearAt, endpoint.rate_limit, now);
}

/** Outcomes wait for the next fetch, unless that is too far off or sending has come to a halt. */
function mustRecord(state: LoopState, now: number): boolean {
  if (state.saved.unrecorded.length === 0) return false;
  const hasHalted =
    state.inFlight.size === 0 || unrecordedSendsLeft(state) <= 0 || !hasBudget(state.budget, now);
  return hasHalted || !isPageFresh(state, now);
}

function mustFetch(state: LoopState, now: number): boolean {
  const { endpoint, queue, moreAt } = state.page;
  if (state.currentFault || !hasBudget(state.budget, now)) return false;
  // Each round trip takes one step of a bulk change, and nothing is sent until that is done.
  if (state.freshness.isStale || endpoint?.hasBulkChange) return true;
  if (needsRefill(state, now)) return true;
  // With room and a queue, only the page's age can have kept its first delivery from being sent.
  return hasRoom(state, now) && (queue.length > 0 || state.freshness.isWoken || now >= moreAt);
}

function needsRefill(state: LoopState, now: number): boolean {
  const { queue, refillAt } = state.page;
  return queue.length > 0 && queue.length <= refillAt && isPageFresh(state, now);
}

/** A fresh queue is kept, and added to only when it runs low. An old or stale one is replaced. */
function fetchStep(state: LoopState, now: number): FetchStep {
  const { page, saved, budget, inFlight } = state;
  const keepsQueue = page.queue.length > 0 && isPageFresh(state, now);
  const held = inFlight.size + (keepsQueue ? page.queue.length : 0);
  // A receiver that didn't finish its page in time is next given the smallest page, plus twice what it did take.
  const isSlow = saved.unrecorded.length > 0 && now >= page.fetchedAt + PAGE_LASTS;
  const limit = Math.min(
    budget.unrecordedSends - held,
    isSlow ? SMALLEST_PAGE + 2 * saved.unrecorded.length : Infinity,
    burstSize(page.endpoint?.rate_limit ?? null),
  );
  const isBlocked =
    state.currentFault || page.endpoint?.hasBulkChange || page.endpoint?.operatorPause?.isInForce;
  const wantsMore = !isBlocked && (!keepsQueue || needsRefill(state, now));
  return { do: "recordAndFetch", limit: wantsMore ? limit : 0, keepsQueue };
}

/** Returns the step that a failing endpoint's deadlines call for now, if any. */
function deadlineStep(state: LoopState, now: number): Step | null {
  const { endpoint } = state.page;
  if (!endpoint || endpoint.hasBulkChange || state.currentFault || state.freshness.isStale)
    return null;
  const deadlines = deadlinesOf(endpoint, state.saved.outageMs);
  if (!deadlines) return null;
  if (now < deadlines.disableAt) {
    const isWarningDue = deadlines.warnAt !== null && now >= deadlines.warnAt;
    return isWarningDue ? { do: "warn", endpoint, deadlines } : null;
  }
  if (nextDueAt(endpoint) !== null) return { do: "disable", endpoint, deadlines };
  // With nothing pending, the receiver may have recovered unseen, so it gets one more request.
  const maySend = hasRoom(state, now) && now >= pausedUntil(state.saved.receiverPause, endpoint);
  return maySend ? { do: "lastChance", endpoint, deadlines } : null;
}

/** Returns the next time at which the clock alone can change what `nextStep` picks. */
function nextChange({ page, saved, budget }: LoopState, now: number): number {
  const times = [page.fetchedAt + PAGE_LASTS, page.moreAt, saved.throttleClearAt, budget.endsAt];
  return Math.min(...times.filter((time) => time > now));
}
