import type { AdminRecoverInput, RecoverInput, Recovery } from "../contract/deliveries.js";
import type { EndpointId } from "../contract/ids.js";
import type { Job, Matched } from "../contract/jobs.js";
import { MAX_COUNTED } from "../contract/limits.js";
import type { DeliveryState } from "../store/schema.js";
import { STATES_OF } from "../store/shard/delivery-states.js";
import {
  type Aftermath,
  countToRecover,
  type RecoveryPlan,
  readAftermath,
} from "../store/shard/recoveries.js";
import { recoverStep } from "../upkeep/recover.js";
import { changesBetween } from "./audit.js";
import { limitTenantRate, type Runtime, type TenantContext } from "./context.js";
import { requireEndpoint } from "./endpoint-rows.js";
import {
  audienceOf,
  type Count,
  countFor,
  createJob,
  hurryJobs,
  PREVIEW_ROWS,
} from "./tenant-jobs.js";

/** In the order in which they are queued again. One that awaits its first attempt has nothing to gain. */
const RECOVERABLE: DeliveryState[] = ["retry", "exhausted", "canceled", "delivered"];

function planOf({
  since,
  until,
  statuses,
}: Pick<RecoverInput, "since" | "until" | "statuses">): RecoveryPlan {
  const asked = statuses.flatMap((status) => STATES_OF[status]);
  return {
    from: Date.parse(since),
    to: Math.min(until ? Date.parse(until) : Infinity, Date.now()),
    states: RECOVERABLE.filter((state) => asked.includes(state)),
  };
}

/** A dry run that may stop early. */
export function previewRecovery(
  ctx: TenantContext,
  endpointId: EndpointId,
  input: RecoverInput,
): Promise<Count> {
  const plan = { ...planOf(input), endpointId, missing: input.missing };
  return countToRecover(ctx.shard, audienceOf(ctx), plan, PREVIEW_ROWS);
}

export function previewRecoveryAcrossTenants(
  rt: Runtime,
  input: AdminRecoverInput,
): Promise<Count> {
  const audience = { environment: input.environment, tenantIds: input.tenant_ids };
  return countFor(rt, audience, true, (shard) =>
    countToRecover(shard, audience, planOf(input), PREVIEW_ROWS),
  );
}

/** A recovery's job ends once it has queued everything. This is how the sending goes, counted up to `MAX_COUNTED`. */
export function aftermathOf(
  ctx: TenantContext,
  endpointId: EndpointId,
  job: Job,
  input: RecoverInput,
): Promise<Aftermath> {
  const { from, to } = planOf(input);
  const period = { from, to: Math.min(to, Date.parse(job.created_at)) };
  const queuedAt = job.finished_at ? Date.parse(job.finished_at) : Date.now();
  return readAftermath(ctx.shard, ctx, endpointId, { period, queuedAt, upTo: MAX_COUNTED });
}

export async function recoverEndpoint(
  ctx: TenantContext,
  endpointId: EndpointId,
  { dry_run, ...input }: RecoverInput,
): Promise<Recovery> {
  await requireEndpoint(ctx, endpointId);
  await limitTenantRate(ctx, dry_run ? "dry runs" : "recoveries");
  const audience = audienceOf(ctx);
  const plan = { ...planOf(input), endpointId, missing: input.missing };
  const { matched } = await countToRecover(ctx.shard, audience, plan);
  if (dry_run) return { endpoint_id: endpointId, done: false, matched, job_id: null };

  const audit = {
    action: "endpoint.recovery_started",
    targetId: endpointId,
    changes: changesBetween({}, input),
  } as const;
  const { id: jobId } = await createJob(ctx, { kind: "recovery", audience, plan, matched, audit });
  // Most recoveries are small, and are then whole by the time of the answer. If this step fails the
  // job takes it again, so the caller is told of the job and has nothing to repeat.
  const scope = { jobId, tenantId: ctx.tenantId, environment: ctx.environment };
  const first = await recoverStep({ ...ctx, scope, plan, after: null }).catch(() => null);
  hurryJobs(ctx);
  return { endpoint_id: endpointId, done: first?.status === "finished", matched, job_id: jobId };
}

export async function recoverAcrossTenants(
  rt: Runtime,
  { dry_run, ...input }: AdminRecoverInput,
): Promise<Job | Matched> {
  const audience = { environment: input.environment, tenantIds: input.tenant_ids };
  const enabledBy = input.enable ? { actor: rt.actor, requestId: rt.requestId } : undefined;
  const plan = { ...planOf(input), enabledBy };
  const { matched } = await countFor(rt, audience, dry_run, (shard) =>
    countToRecover(shard, audience, plan),
  );
  if (dry_run) return { matched };

  const audit = { action: "recovery.started", changes: changesBetween({}, input) } as const;
  const job = await createJob(rt, { kind: "recovery", audience, plan, matched, audit });
  hurryJobs(rt);
  return job;
}
