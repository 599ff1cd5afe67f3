import type { EventId } from "../../contract/ids.js";
import { refreshDispatcher } from "../../platform/dispatchers.js";
import { targetOf } from "../../platform/runtime.js";
import { SegmentUnreadable } from "../archive/bucket.js";
import { scanSegments } from "../archive/finding.sql.js";
import { dropPending } from "../archive/segments.sql.js";
import { findStandIns } from "../archive/stand-ins.sql.js";
import { undeletedEndpointIds } from "../endpoints/endpoints.sql.js";
import { EVENTS_PER_STEP, type EventCursor } from "../jobs/event-pages.sql.js";
import { type Progress, tenantByTenant, type Work } from "../jobs/tenant-by-tenant.js";
import { blankDropped, eraseFromSegment, filterOf } from "./archived.js";
import { erasedSelection } from "./erasing.sql.js";
import {
  findToWithdraw,
  recordShrunk,
  type Selection,
  type WithdrawalState,
  withdrawPage,
} from "./withdrawal.sql.js";

/*
 * A withdrawal goes through an account's events in D1, and then through its archive, if it has one. Events
 * only ever move from the first to the second, so none can slip behind it.
 */

/** A job by `eventId` only searches the archive, since the request that started it has done the rest. */
export type WithdrawalPlan = Selection | { eventId: EventId; to: number };

/** In the archive, the whole segments are scanned. The stages before and after that do what isn't in them. */
type ArchiveCursor =
  { stage: "starting" } | { stage: "segments"; before: string | null } | { stage: "ending" };
type Cursor = EventCursor | ArchiveCursor;
type Step = Work<WithdrawalPlan, Cursor>;

function more({ done }: WithdrawalState, after: Cursor | null): Progress<Cursor> {
  return { done, after, status: "more" };
}

/** Ends the work on an account once no shard and no dispatcher can have what was withdrawn. */
async function finish(work: Step, state: WithdrawalState): Promise<Progress<Cursor>> {
  const { env, left, tenant, account, after } = work;
  const { done, isMoving, hasStandIns } = state;
  if (done === 0 && !hasStandIns) return { done, after, status: "finished" };
  // A move keeps a copy in another shard, which is sure to be gone or current only once the move has ended.
  if (isMoving) return { done, after, status: "waitingForMove" };

  const endpointIds = await undeletedEndpointIds(account.shard, tenant.id, account.environment);
  if (endpointIds.length > left.wakes) return more(state, after);
  left.wakes -= endpointIds.length;
  await Promise.all(endpointIds.map((id) => refreshDispatcher(env, targetOf(work, id))));
  return { done, after, status: "finished" };
}

/** Erases the chosen events from the next segment that may have some. */
async function segmentStep(work: Step, before: string | null): Promise<Progress<Cursor>> {
  const { env, account, plan } = work;
  const filter = filterOf(plan);
  const { candidates, reached } = await scanSegments(account, filter, before, 1);
  const [segment] = candidates;
  const next: Cursor = reached ? { stage: "segments", before: reached } : { stage: "ending" };
  if (!segment) return more(await withdrawPage(account, []), next);
  try {
    const content = await eraseFromSegment(env, segment, filter);
    if (!content) return more(await withdrawPage(account, []), work.after);
    return more(await recordShrunk(account, segment, content), next);
  } catch (error) {
    if (!(error instanceof SegmentUnreadable)) throw error;
    return { ...more(await withdrawPage(account, []), next), failure: error.message };
  }
}

async function stepInArchive(work: Step, cursor: ArchiveCursor): Promise<Progress<Cursor>> {
  const { env, account, plan } = work;
  if (cursor.stage === "segments") return segmentStep(work, cursor.before);
  // Stand-ins go first, so that they stop even while R2 is down. They go again at the end, since a resend
  // can make one until its segment has been erased.
  const standIns = await findStandIns(account, plan, EVENTS_PER_STEP);
  const state = await withdrawPage(account, standIns);
  if (standIns.length > 0) return more(state, cursor);
  if (cursor.stage === "starting") return more(state, { stage: "segments", before: null });
  // Dropped segments come last, since one may expire while the scan has yet to reach it.
  // A step that has emptied some has no query left for finishing.
  return (await blankDropped(env, account, plan)) > 0 ? more(state, cursor) : finish(work, state);
}

/** Withdraws one page of an account's events, or one segment's. */
async function withdrawStep(work: Step): Promise<Progress<Cursor>> {
  const { account, plan, after } = work;
  if (after && "stage" in after) return stepInArchive(work, after);
  if ("eventId" in plan) return stepInArchive(work, { stage: "starting" });
  const { ids, next } = await findToWithdraw(account, plan, after);
  const state = await withdrawPage(account, ids);
  if (next) return more(state, next);
  if (!state.hasArchive) return finish(work, state);
  // A segment that is being written may have read the events before they were withdrawn.
  await account.shard.all(dropPending(account, plan));
  return more(state, { stage: "starting" });
}

export const withdrawalJob = tenantByTenant(withdrawStep, erasedSelection);
