import type { EventId } from "../../contract/ids.js";
import type { Job, Matched } from "../../contract/jobs.js";
import { notFound } from "../../contract/problem.js";
import type { AdminWithdrawInput, WithdrawInput, Withdrawn } from "../../contract/withdrawals.js";
import { firstPageOf } from "../../platform/d1/placement.js";
import { refreshDispatcher } from "../../platform/dispatchers.js";
import { type Runtime, type TenantContext, targetOf } from "../../platform/runtime.js";
import { askEveryShard } from "../../platform/shards.js";
import { audited, changesBetween } from "../audit/audit.js";
import { type Count, countFor, toMatched } from "../jobs/counting.js";
import type { Audience } from "../jobs/jobs.sql.js";
import { audienceOf, createJob, hurryJobs } from "../jobs/starting.js";
import * as store from "./withdrawal.sql.js";

/** Returns once no request can start for the event, and no shard has its data. It is safe to repeat. */
export async function withdrawEvent(ctx: TenantContext, id: EventId): Promise<Withdrawn> {
  const found = await store.withdrawEvent(audited(ctx, "event.withdrawn", id), id);
  if (!found) throw notFound("event");
  const targets = found.endpointIds.map((endpointId) => targetOf(ctx, endpointId));
  await Promise.all(targets.map((target) => refreshDispatcher(ctx.env, target)));
  if (found.moveStep !== null) {
    // The move's current step may have read the event already. Its next step will read it as withdrawn.
    const firstPage = firstPageOf(found.moveStep + 1);
    await askEveryShard(ctx, async (shard) => {
      if (shard.name !== ctx.shard.name) await store.withdrawCopy({ ...ctx, shard }, id, firstPage);
    });
  }
  return { id, withdrawn: true };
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
  const sources = [store.eventsToWithdraw(audience, selectionOf(input, now))];
  return countFor(rt, audience, sources, "preview");
}

async function withdrawMany(
  by: Runtime | TenantContext,
  audience: Audience,
  input: WithdrawInput,
  now = Date.now(),
): Promise<Job | Matched> {
  const { reference, type, since, until, dry_run } = input;
  const plan = selectionOf(input, now);
  const sources = [store.eventsToWithdraw(audience, plan)];
  if (dry_run) return toMatched(await countFor(by, audience, sources, "dryRun"));
  const { matched } = await countFor(by, audience, sources, "estimate");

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
