import { callDispatcher } from "../dispatch/stubs.js";
import type { Env } from "../env.js";
import type { Db } from "../store/db.js";
import {
  eraseEndpoints,
  eraseHistoryStep,
  findEndpointsToErase,
  findTenantToErase,
} from "../store/erasure.js";

const QUERIES = 13;

/** Erases deleted tenants from D1 and their dispatchers, in bounded steps. The next run carries on. */
export async function eraseTenants(env: Env, db: Db): Promise<void> {
  let queries = QUERIES;
  while (queries >= 4) {
    const tenantId = await findTenantToErase(db);
    if (!tenantId) return;
    queries -= 4;
    while (await eraseHistoryStep(db, tenantId)) {
      if (queries-- <= 0) return;
    }
    const ids = await findEndpointsToErase(db, tenantId);
    await Promise.all(ids.map((id) => callDispatcher(env, id, (stub) => stub.erase())));
    await eraseEndpoints(db, tenantId, ids);
  }
}
