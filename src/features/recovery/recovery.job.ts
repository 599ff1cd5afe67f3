import { wakeDispatchers } from "../../platform/dispatchers.js";
import { targetOf } from "../../platform/runtime.js";
import { restAfterReleasing } from "../deliveries/pace.js";
import { type Progress, tenantByTenant, type Work } from "../jobs/tenant-by-tenant.js";
import {
  findDisabledForFailing,
  findMissed,
  queueMissed,
  type RecoveryPlan,
  requeueStep,
} from "./recovery.sql.js";

/** Queues some of an account's deliveries again. Once those are done, it creates some that were missed. */
export async function recoverStep(work: Work<RecoveryPlan>): Promise<Progress> {
  const { env, left, account, plan, after } = work;
  const toEnable = plan.enabledBy ? await findDisabledForFailing(account) : [];
  const { done, hasMore, endpointIds, toSend } = await requeueStep(account, plan, toEnable);
  let progress: Progress = { done, after, status: hasMore ? "more" : "finished" };
  if (plan.missing && !hasMore) {
    const { ids, next } = await findMissed(account, plan, after);
    const doneWithMissed = await queueMissed(account, plan, ids);
    progress = { done: doneWithMissed, after: next, status: next ? "more" : "finished" };
  }
  if (progress.done === 0 && !hasMore && toEnable.length === 0) return progress;
  const targets = endpointIds.map((id) => targetOf(work, id));
  await wakeDispatchers(env, targets, { left });
  return { ...progress, rest: restAfterReleasing(toSend) };
}

export const recoveryJob = tenantByTenant(recoverStep);
