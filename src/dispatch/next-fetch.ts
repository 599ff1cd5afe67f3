import { batchSizeOf, type Parcel } from "./batching.js";
import { hasBudget } from "./budget.js";
import { isPageFresh, type LoopState, PAGE_LASTS } from "./loop-state.js";
import { mostUnrecorded, mustRecordBeforeSending, roomFor, slotsOf } from "./room.js";
import { hasRested } from "./script-pace.js";
import { blocksRecording } from "./state.js";
import { burstSize } from "./throttle.js";

/* This is the part of `nextStep` that says when to go to D1, and for how many deliveries. */

const SMALLEST_PAGE = 6;
/** A page of batches fills every slot this many times. More would grow old before it was sent. */
const ROUNDS_OF_BATCHES = 3;

export interface FetchStep {
  /** One round trip records the outcomes so far, and then fetches up to `limit` deliveries. */
  do: "recordAndFetch";
  limit: number;
  /** If this is true, the fetched deliveries are added to the queue. Otherwise they replace it. */
  keepsQueue: boolean;
}

export function nextFetch(state: LoopState, parcel: Parcel | null, now: number): FetchStep | null {
  if (state.freshness.isFetching || blocksRecording(state.currentFault)) return null;
  if (!mustRecord(state, now) && !mustFetch(state, parcel, now)) return null;

  // A fresh queue is added to when it runs low. A queue that is old, or short of a batch, is replaced.
  const keepsQueue = Boolean(parcel?.isComplete) && isPageFresh(state, now);
  const { endpoint, queue } = state.page;
  const isBlocked =
    state.currentFault || endpoint?.hasBulkChange || endpoint?.operatorPause?.isInForce;
  const wantsMore = !isBlocked && (!keepsQueue || needsRefill(state, now));
  const limit = wantsMore ? pageSize(state, keepsQueue ? queue.length : 0, now) : 0;
  return { do: "recordAndFetch", limit, keepsQueue };
}

/** Outcomes wait for the next fetch, unless that is too far off or sending has come to a halt. */
function mustRecord(state: LoopState, now: number): boolean {
  if (state.saved.unrecorded.length === 0) return false;
  const hasHalted =
    state.open.count === 0 || mustRecordBeforeSending(state) || !hasBudget(state, now);
  return hasHalted || !isPageFresh(state, now);
}

function mustFetch(state: LoopState, parcel: Parcel | null, now: number): boolean {
  const { page, freshness } = state;
  if (state.currentFault || !hasBudget(state, now)) return false;
  // Each round trip takes one step of a bulk change, and nothing is sent until that is done.
  if (freshness.isStale || page.endpoint?.hasBulkChange || needsRefill(state, now)) return true;
  if (roomFor(state, now) === null) return false;
  if (parcel && !isPageFresh(state, now)) return true;
  return !parcel?.isComplete && (freshness.isWoken || now >= page.moreAt);
}

function needsRefill(state: LoopState, now: number): boolean {
  const { endpoint, queue, refillAt } = state.page;
  if (queue.length > refillAt || !isPageFresh(state, now)) return false;
  return pageSize(state, queue.length, now) >= batchSizeOf(endpoint);
}

/** Returns how many deliveries are worth fetching, beside the `kept` that stay in the queue. */
function pageSize(state: LoopState, kept: number, now: number): number {
  const { page, saved, open } = state;
  const batchSize = batchSizeOf(page.endpoint);
  const fillsSlots = slotsOf(state) * batchSize;
  // A receiver that didn't finish its page in time is next given the smallest page, plus twice what it did take.
  const isSlow = saved.unrecorded.length > 0 && now >= page.fetchedAt + PAGE_LASTS;
  return Math.min(
    Math.max(0, mostUnrecorded(state) - open.deliveries.size - kept),
    isSlow ? Math.max(SMALLEST_PAGE, fillsSlots) + 2 * saved.unrecorded.length : Infinity,
    batchSize > 1 ? ROUNDS_OF_BATCHES * fillsSlots : Infinity,
    // A script that had to rest may well do so again soon.
    hasRested(saved.scriptRest, page.endpoint) ? Math.max(SMALLEST_PAGE, batchSize) : Infinity,
    burstSize(page.endpoint?.rate_limit ?? null) * batchSize,
  );
}
