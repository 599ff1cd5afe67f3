import { FIRST_SHARD } from "../../contract/shards.js";
import { findTenant } from "../../platform/d1/tenants.js";
import { AT_ONCE, type Task } from "../../platform/task.js";
import { SYNC_QUERIES, syncTenant } from "./sync.js";
import { findUnsynced } from "./sync.sql.js";

/** Completes a tenant's creation, change or deletion that reached only one of its two databases. */
export const finishTenantSyncs: Task = {
  cost: { queries: 3 + SYNC_QUERIES, wakes: 0 },
  async step({ directory, shard }) {
    const id =
      (await findUnsynced(directory, shard.name)) ??
      (shard.name === FIRST_SHARD ? undefined : await findUnsynced(shard, shard.name));
    const tenant = id && (await findTenant(directory, id));
    if (!tenant || tenant.shard !== shard.name) return null;
    await syncTenant(directory, shard, tenant);
    return AT_ONCE;
  },
};
