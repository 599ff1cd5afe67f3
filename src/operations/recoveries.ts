import type { AdminRecoverInput, RecoverInput, Recovery } from "../contract/deliveries.js";
import type { EndpointId } from "../contract/ids.js";
import type { Job, Matched } from "../contract/jobs.js";
import type { DeliveryState } from "../store/schema.js";
import { STATES_OF } from "../store/shard/delivery-states.js";
import { countToRecover, type RecoveryPlan } from "../store/shard/recoveries.js";
import { recoverStep } from "../upkeep/recover.js";
import { changesBetween } from "./audit.js";
import { limitTenantRate, type Runtime, type TenantContext } from "./context.js";
import { requireEndpoint } from "./endpoint-rows.js";
import { audienceOf, countFor, createJob, hurryJobs } from "./tenant-jobs.js";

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

export async function recoverEndpoint(
  ctx: TenantContext,
  endpointId: EndpointId,
  { dry_run, ...input }: RecoverInput,
): Promise<Recovery> {
  await requireEndpoint(ctx, endpointId);
  await limitTenantRate(ctx, dry_run ? "dry runs" : "recoveries");
  const audience = audienceOf(ctx);
  const plan = { ...planOf(input), endpointId, missing: input.missing };
  const matched = await countToRecover(ctx.shard, audience, plan);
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
  const matched = await countFor(rt, audience, dry_run, (shard) =>
    countToRecover(shard, audience, plan),
  );
  if (dry_run) return { matched };

  const audit = { action: "recovery.started", changes: changesBetween({}, input) } as const;
  const job = await createJob(rt, { kind: "recovery", audience, plan, matched, audit });
  hurryJobs(rt);
  return job;
}
