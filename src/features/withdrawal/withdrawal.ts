import type { EventId } from "../../contract/ids.js";
import type { Job, Matched } from "../../contract/jobs.js";
import { notFound } from "../../contract/problem.js";
import type { AdminWithdrawInput, WithdrawInput, Withdrawn } from "../../contract/withdrawals.js";
import { faultKindOf } from "../../lib/fault.js";
import { firstPageOf } from "../../platform/d1/placement.js";
import type { TimeRange } from "../../platform/d1/seq-range.js";
import { refreshDispatcher } from "../../platform/dispatchers.js";
import { type Runtime, type TenantContext, targetOf } from "../../platform/runtime.js";
import { askEveryShard } from "../../platform/shards.js";
import { scanSegments } from "../archive/finding.sql.js";
import { dropPending } from "../archive/segments.sql.js";
import { type ArchiveSelection, findStandIns } from "../archive/stand-ins.sql.js";
import { audited, changesBetween } from "../audit/audit.js";
import { type Count, countFor, toMatched } from "../jobs/counting.js";
import type { Audience } from "../jobs/jobs.sql.js";
import { audienceOf, createJob, hurryJobs } from "../jobs/starting.js";
import { archiveCounter, BLANKED_AT_ONCE, blankDropped, filterOf } from "./archived.js";
import * as store from "./withdrawal.sql.js";

/** Makes sure that no dispatcher still holds an event that D1 has withdrawn, and no move has a copy of it. */
async function confirm(
  ctx: TenantContext,
  id: EventId,
  event: store.WithdrawnEvent,
): Promise<void> {
  const targets = event.endpointIds.map((endpointId) => targetOf(ctx, endpointId));
  await Promise.all(targets.map((target) => refreshDispatcher(ctx.env, target)));
  if (event.moveStep === null) return;
  // The move's current step may have read the event already. Its next step will read it as withdrawn.
  const firstPage = firstPageOf(event.moveStep + 1);
  await askEveryShard(ctx, async (shard) => {
    if (shard.name !== ctx.shard.name) await store.withdrawCopy({ ...ctx, shard }, id, firstPage);
  });
}

/** Returns false if some of the period's dropped segments may still hold data. */
async function blankAllDropped(ctx: TenantContext, period: TimeRange): Promise<boolean> {
  try {
    return (await blankDropped(ctx.env, ctx, period)) < BLANKED_AT_ONCE;
  } catch (error) {
    // A job can wait for R2 to come back.
    if (faultKindOf(error) === "archive") return false;
    throw error;
  }
}

/** Clears the event from the segments that aren't whole. Returns false if the archive may have more of it. */
async function clearArchiveWithoutJob(
  ctx: TenantContext,
  selection: ArchiveSelection,
  inD1?: store.WithdrawnEvent,
): Promise<boolean> {
  const instant = inD1 && { from: inD1.receivedAt, to: inD1.receivedAt };
  // Only an event that is in D1 can be in a pending segment, so other withdrawals don't hold archiving up.
  if (instant) await ctx.shard.all(dropPending(ctx, instant));
  if (instant && !inD1.hasOwnId) return blankAllDropped(ctx, instant);
  const { candidates, reached } = await scanSegments(ctx, filterOf(selection), null, 1);
  if (candidates.length > 0 || reached !== null) return false;
  if (!(await blankAllDropped(ctx, {}))) return false;
  return (await findStandIns(ctx, selection, 1)).length === 0;
}

/**
 * Returns once no request can start for the event, and nothing stored has its data. If that takes a search of
 * the archive, it returns the job that does the rest. It is safe to repeat.
 */
export async function withdrawEvent(ctx: TenantContext, id: EventId): Promise<Withdrawn | Job> {
  const { event, hasArchive } = await store.withdrawEvent(audited(ctx, "event.withdrawn", id), id);
  if (event) await confirm(ctx, id, event);
  const plan = { eventId: id, to: Date.now() };
  if (!hasArchive || (await clearArchiveWithoutJob(ctx, plan, event))) {
    if (!event) throw notFound("event");
    return { id, withdrawn: true };
  }
  const changes = changesBetween({}, { event_id: id, environment: ctx.environment });
  const audit = { action: "withdrawal.started", changes } as const;
  const audience = audienceOf(ctx);
  const job = await createJob(ctx, { kind: "withdrawal", audience, plan, matched: 1, audit });
  hurryJobs(ctx);
  return job;
}

function countWithdrawal(
  rt: Runtime,
  audience: Audience,
  selection: store.Selection,
  purpose: "preview" | "dryRun" | "estimate",
): Promise<Count> {
  const archived = archiveCounter(rt.env, audience, selection, purpose === "estimate");
  const inD1 = store.eventsToWithdraw(audience, selection);
  return countFor(rt, audience, [inD1, archived], purpose);
}

function selectionOf(
  { reference, type = "", since = "", until = "" }: WithdrawInput,
  now: number,
): store.Selection {
  return reference
    ? { reference, to: now }
    : { type, from: Date.parse(since), to: Math.min(Date.parse(until), now) };
}

/** Counts what a withdrawal would erase, and may stop early. */
export function previewWithdrawal(
  rt: Runtime,
  input: AdminWithdrawInput,
  now: number,
): Promise<Count> {
  const audience = { environment: input.environment, tenantIds: input.tenant_ids };
  return countWithdrawal(rt, audience, selectionOf(input, now), "preview");
}

async function withdrawMany(
  by: Runtime | TenantContext,
  audience: Audience,
  input: WithdrawInput,
  now = Date.now(),
): Promise<Job | Matched> {
  const { reference, type, since, until, dry_run } = input;
  const plan = selectionOf(input, now);
  if (dry_run) return toMatched(await countWithdrawal(by, audience, plan, "dryRun"));
  const { matched } = await countWithdrawal(by, audience, plan, "estimate");

  // The reference is among what is to be erased, so the audit says only that one was given.
  const chosen = reference ? { by: "reference" } : { type, since, until };
  const details = { ...chosen, environment: audience.environment, tenant_ids: audience.tenantIds };
  const audit = { action: "withdrawal.started", changes: changesBetween({}, details) } as const;
  const job = await createJob(by, { kind: "withdrawal", audience, plan, matched, audit });
  hurryJobs(by);
  return job;
}

export function withdrawEvents(ctx: TenantContext, input: WithdrawInput): Promise<Job | Matched> {
  return withdrawMany(ctx, audienceOf(ctx), input);
}

/** Events that came after `countedAt` are left alone. */
export function withdrawAcrossTenants(
  rt: Runtime,
  input: AdminWithdrawInput,
  countedAt?: number,
): Promise<Job | Matched> {
  const audience = { environment: input.environment, tenantIds: input.tenant_ids };
  return withdrawMany(rt, audience, input, countedAt);
}
