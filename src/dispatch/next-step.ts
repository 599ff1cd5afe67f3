import { MAX_BYTES_IN_FLIGHT } from "../contract/limits.js";
import { pausedUntil } from "../platform/dispatchers.js";
import { batchSizeOf, nextParcel, type Parcel, waitEndsAt } from "./batching.js";
import { hasBudget } from "./budget.js";
import { nextDueAt } from "./due.js";
import { isPageFresh, type LoopState, PAGE_LASTS } from "./loop-state.js";
import { type FetchStep, nextFetch } from "./next-fetch.js";
import type { Route } from "./open-requests.js";
import { roomFor } from "./room.js";
import type { EndpointSnapshot } from "./snapshot.sql.js";
import { type Deadlines, deadlinesOf } from "./streak.js";

export interface SendStep {
  do: "send";
  endpoint: EndpointSnapshot;
  parcel: Parcel;
  route: Route;
}

export type Step =
  | SendStep
  | FetchStep
  /** `upcoming` will be sent next, and can be signed meanwhile. */
  | { do: "wait"; until: number; upcoming: Parcel | null }
  | { do: "warn" | "lastChance" | "disable"; endpoint: EndpointSnapshot; deadlines: Deadlines }
  | { do: "stop" };

/** Picks what the loop does next. The first rule that applies wins. */
export function nextStep(state: LoopState, now: number): Step {
  const { endpoint, queue } = state.page;
  const parcel = nextParcel(queue, batchSizeOf(endpoint));
  const ready = parcel && isReady(state, parcel, now) ? parcel : null;
  if (endpoint && ready && state.open.bytes + ready.bytes <= MAX_BYTES_IN_FLIGHT) {
    const route = roomFor(state, now);
    if (route !== null) return { do: "send", endpoint, parcel: ready, route };
  }
  const fetchStep = nextFetch(state, parcel, now);
  if (fetchStep) return fetchStep;

  // Deadlines come last, so that whatever was due has had its chance to end the streak.
  const deadline = deadlineStep(state, now);
  // Without budget, open requests are left to the next invocation, which fills the other slots.
  const awaitsRequests = state.open.count > 0 && (hasBudget(state, now) || deadline);
  if (state.freshness.isFetching || awaitsRequests)
    return { do: "wait", until: nextChange(state, parcel, now), upcoming: ready };
  return deadline ?? { do: "stop" };
}

/** A batch that isn't full leaves once its wait is over, unless D1 is known to have more for it. */
function isReady(state: LoopState, parcel: Parcel, now: number): boolean {
  const { endpoint, moreAt } = state.page;
  if (!endpoint || !isPageFresh(state, now)) return false;
  if (parcel.isComplete) return true;
  // A failing endpoint must not be disabled while an event that could end its streak is held back.
  const disableAt = deadlinesOf(endpoint, state.saved.outageMs)?.disableAt ?? Infinity;
  return now < moreAt && now >= Math.min(waitEndsAt(parcel, endpoint), disableAt);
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
  const maySend =
    roomFor(state, now) !== null && now >= pausedUntil(state.saved.receiverPause, endpoint);
  return maySend ? { do: "lastChance", endpoint, deadlines } : null;
}

/** Returns the next time at which the clock alone can change what `nextStep` picks. */
function nextChange(state: LoopState, parcel: Parcel | null, now: number): number {
  const { page, saved, budget, failedCouriers } = state;
  const times = [
    page.fetchedAt + PAGE_LASTS,
    page.moreAt,
    parcel && page.endpoint ? waitEndsAt(parcel, page.endpoint) : 0,
    saved.throttleClearAt,
    saved.scriptRest?.until ?? 0,
    budget.endsAt,
    ...failedCouriers.values(),
  ];
  return Math.min(...times.filter((time) => time > now));
}
