import { refreshDispatcher } from "../../platform/dispatchers.js";
import { targetOf } from "../../platform/runtime.js";
import { undeletedEndpointIds } from "../endpoints/endpoints.sql.js";
import { type Progress, tenantByTenant, type Work } from "../jobs/tenant-by-tenant.js";
import { erasedSelection } from "./erasing.sql.js";
import { findToWithdraw, type Selection, withdrawPage } from "./withdrawal.sql.js";

/** Withdraws one page of an account's events. */
async function withdrawStep(work: Work<Selection>): Promise<Progress> {
  const { env, left, tenant, account, plan, after } = work;
  const { ids, next } = await findToWithdraw(account, plan, after);
  const { done, isMoving } = await withdrawPage(account, ids);
  if (next) return { done, after: next, status: "more" };
  if (done === 0) return { done, after, status: "finished" };
  // A move keeps a copy in another shard, which is sure to be gone or current only once the move has ended.
  if (isMoving) return { done, after, status: "waitingForMove" };

  const endpointIds = await undeletedEndpointIds(account.shard, tenant.id, account.environment);
  if (endpointIds.length > left.wakes) return { done, after, status: "more" };
  left.wakes -= endpointIds.length;
  await Promise.all(endpointIds.map((id) => refreshDispatcher(env, targetOf(work, id))));
  return { done, after, status: "finished" };
}

export const withdrawalJob = tenantByTenant(withdrawStep, erasedSelection);
