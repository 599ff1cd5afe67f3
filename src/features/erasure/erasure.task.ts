import { FIRST_SHARD } from "../../contract/shards.js";
import { callDispatcher } from "../../platform/dispatchers.js";
import { AT_ONCE, type Task } from "../../platform/task.js";
import { deleteEntriesOf } from "../audit/audit.sql.js";
import { forgetTenant } from "../tenants/directory.sql.js";
import { withdrawNoticesAbout } from "../withdrawal/withdrawal.sql.js";
import {
  deleteHistoryStep,
  dropSegments,
  eraseEndpoints,
  eraseTenantInShard,
  findEndpointsToErase,
  findTenantToErase,
  isDeleting,
} from "./erasure.sql.js";
import { findScrub, takeScrubStep } from "./scrubbing.sql.js";

/** Erases deleted tenants from D1, the archive and their dispatchers. */
export const eraseTenants: Task = {
  cost: { queries: 10, wakes: 20 },
  async step({ env, directory, shard, left, open }) {
    const startedAt = Date.now();
    const tenant = await findTenantToErase(shard);
    if (!tenant) return null;
    if (await deleteHistoryStep(shard, tenant.id, isDeleting(tenant))) return AT_ONCE;
    if (await deleteEntriesOf(directory, tenant.seq)) return AT_ONCE;
    if (await withdrawNoticesAbout(await open(FIRST_SHARD), tenant.id, startedAt)) return AT_ONCE;
    if (await dropSegments(shard, tenant)) return AT_ONCE;

    const ids = await findEndpointsToErase(shard, tenant);
    left.wakes -= ids.length;
    await Promise.all(ids.map((id) => callDispatcher(env, id, (stub) => stub.erase())));
    if (await eraseEndpoints(shard, tenant, ids)) {
      // The tenant's row in the shard goes last, since a later step finds the tenant by that row.
      await forgetTenant(directory, tenant);
      await eraseTenantInShard(shard, tenant);
    }
    return AT_ONCE;
  },
};

export const scrubOldRows: Task = {
  cost: { queries: 4, wakes: 0 },
  async step({ shard }) {
    const scrub = await findScrub(shard);
    if (!scrub || scrub.dueAt > Date.now()) return null;
    await takeScrubStep(shard, scrub);
    return AT_ONCE;
  },
};
