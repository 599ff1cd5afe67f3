import { Environment } from "../../contract/common.js";
import type { AccountRef } from "../../platform/d1/db.js";
import type { Runtime } from "../../platform/runtime.js";
import { askEveryShard } from "../../platform/shards.js";
import { findArchivingTenants } from "./finding.sql.js";

/** Lists the accounts that have segments, in every shard. */
export async function listArchivingAccounts(rt: Runtime): Promise<AccountRef[]> {
  const parts = await askEveryShard(rt, (shard) =>
    Promise.all(
      Environment.options.map(async (environment) => {
        const tenantIds = await findArchivingTenants(shard, { environment });
        return tenantIds.map((tenantId) => ({ tenantId, environment }));
      }),
    ),
  );
  return parts.flat(2);
}
