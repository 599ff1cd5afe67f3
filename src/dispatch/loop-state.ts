import { SECOND } from "../lib/time.js";
import type { Env } from "../platform/env.js";
import { type Budget, newBudget } from "./budget.js";
import { Freshness } from "./freshness.js";
import { OpenRequests } from "./open-requests.js";
import { emptyPage, type QueuePage } from "./page.js";
import type { DispatcherState, DispatchFault } from "./state.js";

/**
 * A page is trusted for this long. Replacing it records the outcomes so far, so this is also how long an
 * outcome stays unrecorded, and how long a test event or a cancel by retention goes unseen.
 */
export const PAGE_LASTS = SECOND;

/** This is all that `nextStep` goes by. `budget` and `currentFault` are renewed for each invocation. */
export interface LoopState {
  saved: DispatcherState;
  budget: Budget;
  page: QueuePage;
  freshness: Freshness;
  open: OpenRequests;
  /** Maps each courier whose last call failed to the time at which it may be tried again. */
  failedCouriers: Map<number, number>;
  /** The last round trip to D1 took this long. */
  lastFetchMs: number;
  /** A fault of Recado's own ends this invocation's sending. */
  currentFault: DispatchFault | null;
}

export function newLoopState(env: Env, saved: DispatcherState, now: number): LoopState {
  return {
    saved,
    budget: newBudget(env, now),
    page: emptyPage(null, 0),
    freshness: new Freshness(),
    open: new OpenRequests(),
    failedCouriers: new Map(),
    lastFetchMs: 0,
    currentFault: null,
  };
}

export function isPageFresh({ page, freshness }: LoopState, now: number): boolean {
  return !freshness.isStale && now < page.fetchedAt + PAGE_LASTS;
}
