import type { Endpoint, LastAttempt } from "../../contract/endpoints.js";
import type { EndpointId } from "../../contract/ids.js";
import { causeOf, log } from "../../lib/log.js";
import { callDispatcher } from "../../platform/dispatchers.js";
import type { TenantContext } from "../../platform/runtime.js";
import { requireEndpoint } from "../endpoints/editing.js";
import { type AttemptTotals, recentTotals } from "./stats.js";

/* A failed test starts no streak, and a new URL ends one, so a streak alone can't say that an endpoint is well. */

/** How the last attempt went. It is null if none was made since the endpoint got its URL or was enabled. */
export type LastResult = "succeeded" | "failed" | null;

function resultOf(attempt: LastAttempt | null, streakEpoch: number): LastResult {
  if (attempt?.streakEpoch !== streakEpoch) return null;
  return attempt.error ? "failed" : "succeeded";
}

function askDispatcher({ env }: TenantContext, id: EndpointId): Promise<LastAttempt | null> {
  return callDispatcher(env, id, async (stub) => stub.lastAttempt());
}

export async function lastAttemptOf(
  ctx: TenantContext,
  id: EndpointId,
): Promise<{ attempt: LastAttempt | null; result: LastResult }> {
  const { streakEpoch } = await requireEndpoint(ctx, id);
  const attempt = await askDispatcher(ctx, id);
  return { attempt, result: resultOf(attempt, streakEpoch) };
}

export interface Activity extends AttemptTotals {
  result: LastResult;
}

/** For those of `endpoints` that made an attempt in the last 24 hours. A dispatcher is asked only where D1 leaves a doubt. */
export async function recentActivity(
  ctx: TenantContext,
  endpoints: Endpoint[],
): Promise<Activity[]> {
  const lastResult = async ({
    endpointId,
    failed,
    streakEpoch,
  }: AttemptTotals): Promise<LastResult> => {
    const endpoint = endpoints.find(({ id }) => id === endpointId);
    if (endpoint?.status !== "enabled" || endpoint.failing_since) return null;
    if (failed === 0 && streakEpoch === 0) return "succeeded";
    try {
      return resultOf(await askDispatcher(ctx, endpointId), streakEpoch);
    } catch (error) {
      log("warn", "dispatcher.unreached", { endpoint_id: endpointId, cause: causeOf(error) });
      return null;
    }
  };
  const totals = await recentTotals(ctx);
  return Promise.all(totals.map(async (one) => ({ ...one, result: await lastResult(one) })));
}
