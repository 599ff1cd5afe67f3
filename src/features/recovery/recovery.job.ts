import { placementOf } from "../../platform/d1/placement.js";
import { wakeDispatchers } from "../../platform/dispatchers.js";
import { restAfterReleasing } from "../deliveries/pace.js";
import type { Progress, Work } from "../jobs/tenant-by-tenant.js";
import { tenantByTenant } from "../jobs/tenant-by-tenant.js";
import {
  findDisabledForFailing,
  findMissed,
  queueMissed,
  type RecoveryPlan,
  requeueStep,
} from "./recovery.sql.js";

/** Queues some of an account's deliveries again, and after those some that it missed. */
export async function recoverStep(work: Work<RecoveryPlan>): Promise<Progress> {
  const { env, left, tenant, account, plan, after } = work;
  const toEnable = plan.enabledBy ? await findDisabledForFailing(account) : [];
  const { done, hasMore, endpointIds, toSend } = await requeueStep(account, plan, toEnable);
  let progress: Progress = { done, after, status: hasMore ? "more" : "finished" };
  if (plan.missing && !hasMore) {
    const { ids, next } = await findMissed(account, plan, after);
    progress = {
      done: await queueMissed(account, plan, ids),
      after: next,
      status: next ? "more" : "finished",
    };
  }
  if (progress.done === 0 && !hasMore && toEnable.length === 0) return progress;
  await wakeDispatchers(
    env,
    endpointIds.map((id) => ({ id, placement: placementOf(tenant) })),
    { left },
  );
  return { ...progress, rest: restAfterReleasing(toSend) };
}

export const recoveryJob = tenantByTenant(recoverStep);
