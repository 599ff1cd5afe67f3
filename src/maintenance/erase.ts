import { callDispatcher } from "../dispatch/stubs.js";
import type { Env } from "../env.js";
import type { Shard } from "../store/databases.js";
import {
  eraseEndpoints,
  eraseHistoryStep,
  findEndpointsToErase,
  findTenantToErase,
} from "../store/shard/erasure.js";

const QUERIES = 13;

/** Erases deleted tenants from D1 and their dispatchers, in bounded steps. The next run carries on. */
export async function eraseTenants(env: Env, shard: Shard): Promise<void> {
  let queries = QUERIES;
  while (queries >= 4) {
    const tenantId = await findTenantToErase(shard);
    if (!tenantId) return;
    queries -= 4;
    while (await eraseHistoryStep(shard, tenantId)) {
      if (queries-- <= 0) return;
    }
    const ids = await findEndpointsToErase(shard, tenantId);
    await Promise.all(ids.map((id) => callDispatcher(env, id, (stub) => stub.erase())));
    await eraseEndpoints(shard, tenantId, ids);
  }
}
