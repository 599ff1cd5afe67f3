import { wakeDispatchers } from "../../platform/dispatchers.js";
import { targetOf } from "../../platform/runtime.js";
import { pacerOf } from "../deliveries/pacing.js";
import { type Progress, tenantByTenant, type Work } from "../jobs/tenant-by-tenant.js";
import { queueMissed, readMissedPage } from "./missed.sql.js";
import { findDisabledForFailing, type RecoveryPlan, requeueStep } from "./recovery.sql.js";

/** Queues some of an account's deliveries again. Once those are done, it creates some that were missed. */
export async function recoverStep(work: Work<RecoveryPlan>): Promise<Progress> {
  const { env, left, account, plan, after } = work;
  const toEnable = plan.enabledBy ? await findDisabledForFailing(account) : [];
  const { done, hasMore, endpointIds } = await requeueStep(account, plan, toEnable);
  let progress: Progress = { done, after, status: hasMore ? "more" : "finished" };
  if (plan.missing && !hasMore) {
    const page = await readMissedPage(account, plan, after);
    const doneWithMissed = await queueMissed(account, plan, page);
    progress = { done: doneWithMissed, after: page.next, status: page.next ? "more" : "finished" };
  }
  if (progress.done === 0 && !hasMore && toEnable.length === 0) return progress;
  const targets = endpointIds.map((id) => targetOf(work, id));
  await wakeDispatchers(env, targets, { left });
  if (!plan.endpointId) pacerOf(account.shard).noteReleased(endpointIds);
  return progress;
}

/** A recovery across tenants begins each one only when its shard has room. */
async function pacedStep(work: Work<RecoveryPlan>): Promise<Progress> {
  const { account, plan, done, after } = work;
  const needsRoom = !plan.endpointId && done === 0;
  const pacer = pacerOf(account.shard);
  if (needsRoom && (await pacer.take(account.shard, 1)) === 0)
    return { done, after, status: "more", waitsForRoomUntil: pacer.askAgainAt };
  return recoverStep(work);
}

export const recoveryJob = tenantByTenant(pacedStep);
