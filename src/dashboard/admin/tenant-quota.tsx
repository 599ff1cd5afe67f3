import type { Child } from "hono/jsx";
import { ADMIN, openAccount } from "../../features/access/access.js";
import { overQuotaOf } from "../../features/quotas/quotas.js";
import type { TenantDetails } from "../../features/tenants/details.js";
import { answerOrNone } from "../../platform/shards.js";
import type { Visit } from "../visit.js";

/** Says which of the tenant's environments are over quota. */
export async function quotaNotices(c: Visit, tenant: TenantDetails): Promise<Child[]> {
  if (tenant.policy.max_events_per_day === null) return [];
  const { t, format } = c.var.ui;
  const notices = tenant.environments.map(async (environment) => {
    const opening = openAccount(c.var.rt, ADMIN, { tenant: tenant.id, environment });
    // The rest of the tenant's page needs only the directory, and must be shown while its shard is down.
    const over = await answerOrNone(opening.then(overQuotaOf));
    if (!over) return null;
    const [quota, until] = [format.number(over.quota), format.time(over.resetsAt)];
    return <p class="notice bad">{t.quotas.reachedIn(t.environment[environment], quota, until)}</p>;
  });
  return Promise.all(notices);
}
