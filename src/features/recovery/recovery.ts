import type { AdminRecoverInput, RecoverInput, Recovery } from "../../contract/deliveries.js";
import type { EndpointId } from "../../contract/ids.js";
import type { Job, Matched } from "../../contract/jobs.js";
import { limitTenantRate, type Runtime, type TenantContext } from "../../platform/runtime.js";
import type { DeliveryState } from "../../platform/tables/index.js";
import { changesBetween } from "../audit/audit.js";
import { STATES_OF } from "../deliveries/states.sql.js";
import { requireEndpoint } from "../endpoints/editing.js";
import type { Countable } from "../jobs/counting.js";
import { type Count, countFor, toMatched } from "../jobs/counting.js";
import type { Audience } from "../jobs/jobs.sql.js";
import { audienceOf, createJob, hurryJobs } from "../jobs/starting.js";
import { missedEvents } from "./missed.sql.js";
import { recoverStep } from "./recovery.job.js";
import { endpointsToEnable, type RecoveryPlan, rowsToRecover } from "./recovery.sql.js";

/** States are queued again in this order. A delivery that awaits its first attempt has nothing to gain. */
const RECOVERABLE: DeliveryState[] = ["retry", "exhausted", "canceled", "delivered"];

/** The dashboard can set these options, which the API doesn't offer. */
export type RecoveryOptions = Pick<RecoveryPlan, "skipsArrived"> & {
  /** Events that came after this are left alone. */
  countedAt?: number;
};

function planOf(
  { since, until, statuses }: Pick<RecoverInput, "since" | "until" | "statuses">,
  { skipsArrived, countedAt = Date.now() }: RecoveryOptions,
): RecoveryPlan {
  const asked = statuses.flatMap((status) => STATES_OF[status]);
  return {
    from: Date.parse(since),
    to: Math.min(until ? Date.parse(until) : Infinity, countedAt),
    skipsArrived,
    states: RECOVERABLE.filter((state) => asked.includes(state)),
  };
}

async function forEndpoint(
  ctx: TenantContext,
  endpointId: EndpointId,
  input: Omit<RecoverInput, "dry_run">,
  options: RecoveryOptions,
): Promise<{ audience: Audience; plan: RecoveryPlan; sources: Countable[] }> {
  const { filter } = await requireEndpoint(ctx, endpointId);
  const audience = audienceOf(ctx);
  const plan = { ...planOf(input, options), endpointId, missing: input.missing };
  const missed = input.missing ? [missedEvents(ctx, plan, filter !== null)] : [];
  return { audience, plan, sources: [...rowsToRecover(audience, plan), ...missed] };
}

/** Counts what a recovery would send, and may stop early. */
export async function previewRecovery(
  ctx: TenantContext,
  endpointId: EndpointId,
  input: RecoverInput,
  options: RecoveryOptions,
): Promise<Count> {
  const { audience, sources } = await forEndpoint(ctx, endpointId, input, options);
  return countFor(ctx, audience, sources, "preview");
}

function acrossTenants(
  rt: Runtime,
  input: AdminRecoverInput,
  options: RecoveryOptions,
): { audience: Audience; plan: RecoveryPlan } {
  const enabledBy = input.enable ? { actor: rt.actor, requestId: rt.requestId } : undefined;
  return {
    audience: { environment: input.environment, tenantIds: input.tenant_ids },
    plan: { ...planOf(input, options), enabledBy },
  };
}

/** In the result, `endpoints` is how many would be enabled, if the input asks for that. */
export async function countRecoveryAcrossTenants(
  rt: Runtime,
  input: AdminRecoverInput,
  purpose: "preview" | "dryRun",
  options: RecoveryOptions = {},
): Promise<Count & { endpoints?: number }> {
  const { audience, plan } = acrossTenants(rt, input, options);
  const [deliveries, endpoints] = await Promise.all([
    countFor(rt, audience, rowsToRecover(audience, plan), purpose),
    input.enable ? countFor(rt, audience, [endpointsToEnable(audience)], purpose) : undefined,
  ]);
  return { ...deliveries, endpoints: endpoints?.matched };
}

export async function recoverEndpoint(
  ctx: TenantContext,
  endpointId: EndpointId,
  { dry_run, ...input }: RecoverInput,
  options: RecoveryOptions = {},
): Promise<Recovery> {
  const { audience, plan, sources } = await forEndpoint(ctx, endpointId, input, options);
  await limitTenantRate(ctx, dry_run ? "dry runs" : "recoveries");
  const count = toMatched(await countFor(ctx, audience, sources, dry_run ? "dryRun" : "estimate"));
  if (dry_run) return { endpoint_id: endpointId, done: false, ...count, job_id: null };
  const { matched } = count;

  const audit = {
    action: "endpoint.recovery_started",
    targetId: endpointId,
    changes: changesBetween({}, input),
  } as const;
  const { id: jobId } = await createJob(ctx, { kind: "recovery", audience, plan, matched, audit });
  // Most recoveries are small, and this first step finishes them before the answer. If the step fails, the
  // job takes it again, so the caller still gets the job's id and has nothing to repeat.
  const account = { ...ctx, jobId };
  const first = await recoverStep({ ...ctx, account, plan, done: 0, after: null }).catch(
    () => null,
  );
  hurryJobs(ctx);
  return { endpoint_id: endpointId, done: first?.status === "finished", ...count, job_id: jobId };
}

export async function recoverAcrossTenants(
  rt: Runtime,
  { dry_run, ...input }: AdminRecoverInput,
  options: RecoveryOptions = {},
): Promise<Job | Matched> {
  if (dry_run) {
    const count = await countRecoveryAcrossTenants(rt, input, "dryRun", options);
    return { ...toMatched(count), endpoints_to_enable: count.endpoints };
  }
  const { audience, plan } = acrossTenants(rt, input, options);
  const { matched } = await countFor(rt, audience, rowsToRecover(audience, plan), "estimate");
  const audit = { action: "recovery.started", changes: changesBetween({}, input) } as const;
  const job = await createJob(rt, { kind: "recovery", audience, plan, matched, audit });
  hurryJobs(rt);
  return job;
}
