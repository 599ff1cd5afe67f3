import { MAX_CONNECTIONS, MAX_IN_FLIGHT, MAX_UNRECORDED_IN_BATCHES } from "../contract/limits.js";
import { batchSizeOf } from "./batching.js";
import { hasBudget } from "./budget.js";
import type { LoopState } from "./loop-state.js";
import type { Route } from "./open-requests.js";
import { restsUntil } from "./script-pace.js";
import { isThrottled } from "./throttle.js";

/* These functions say whether another request may start, and who would make it. */

const COURIERS = Array.from({ length: Math.ceil(MAX_IN_FLIGHT / MAX_CONNECTIONS) }, (_, n) => n);

/** While D1 is down, outcomes wait in the dispatcher's row, which holds 2 MB. */
const ROW_BYTES = 1_800_000;
/** An outcome is no larger than this, apart from the URL in its notice. */
const OUTCOME_BYTES = 1400;

export function slotsOf({ page, budget }: LoopState): number {
  return Math.min(page.endpoint?.max_in_flight ?? 1, budget.mostInFlight);
}

/** Returns how many deliveries may have left without being recorded. A crash would repeat them. */
export function mostUnrecorded({ page: { endpoint }, budget }: LoopState): number {
  if (!endpoint?.batch) return budget.unrecordedSends;
  const fitInRow = Math.floor(ROW_BYTES / (OUTCOME_BYTES + 3 * endpoint.url.length));
  return Math.min(MAX_UNRECORDED_IN_BATCHES, fitInRow);
}

export function mustRecordBeforeSending(state: LoopState): boolean {
  const unrecorded = state.saved.unrecorded.length + state.open.deliveries.size;
  return unrecorded + batchSizeOf(state.page.endpoint) > mostUnrecorded(state);
}

function freeRoute(state: LoopState, now: number): Route | null {
  const { open, failedCouriers } = state;
  const slots = slotsOf(state);
  // Six direct requests can be left from a lower `max_in_flight`. A look-up would then have no connection.
  if (open.count >= slots || open.countOn("direct") >= MAX_CONNECTIONS) return null;
  // Calls to couriers may count among the dispatcher's six connections. A direct request must never queue
  // behind them, since its timeout would run meanwhile. One connection is kept for the resolver.
  if (slots <= MAX_CONNECTIONS || open.count < MAX_CONNECTIONS - 1) return "direct";
  const isFree = (courier: number): boolean =>
    open.countOn(courier) < MAX_CONNECTIONS && now >= (failedCouriers.get(courier) ?? 0);
  return COURIERS.find(isFree) ?? null;
}

/** Returns the route on which a request could start now, if there were one to make. */
export function roomFor(state: LoopState, now: number): Route | null {
  const { endpoint } = state.page;
  if (!endpoint || endpoint.operatorPause?.isInForce) return null;
  if (state.currentFault || !hasBudget(state, now)) return null;
  if (mustRecordBeforeSending(state)) return null;
  if (isThrottled(state.saved.throttleClearAt, endpoint.rate_limit, now)) return null;
  if (restsUntil(state.saved.scriptRest, endpoint, now) > 0) return null;
  return freeRoute(state, now);
}
