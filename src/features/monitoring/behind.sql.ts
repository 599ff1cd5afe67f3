import { sql } from "drizzle-orm";
import type { Endpoint } from "../../contract/endpoints.js";
import type { TenantId } from "../../contract/ids.js";
import type { Shard } from "../../platform/d1/databases.js";
import { livesIn } from "../../platform/d1/placement.js";
import { IS_BEHIND } from "../../platform/tables/row-states.js";

export interface EndpointBehind extends Pick<Endpoint, "id" | "url" | "description"> {
  tenantId: TenantId;
  tenantName: string | null;
  behindSince: number;
}

export interface EndpointsBehind {
  count: number;
  /** These have been behind the longest. */
  longest: EndpointBehind[];
}

/** Reads only the shard's endpoints that are behind, and keeps the live ones that work. */
export async function findLiveBehind(shard: Shard, limit: number): Promise<EndpointsBehind> {
  const rows = await shard.all<EndpointBehind & { count: number }>(sql`
    SELECT id, url, description, tenant_id AS tenantId, behind_since AS behindSince, count(*) OVER () AS count,
      (SELECT name FROM tenants WHERE tenants.id = endpoints.tenant_id) AS tenantName
    FROM endpoints INDEXED BY endpoints_behind
    WHERE ${IS_BEHIND} AND environment = 'live'
      AND ${livesIn(shard, sql`endpoints.tenant_id`)}
    ORDER BY behind_since, id LIMIT ${limit}`);
  return { count: rows[0]?.count ?? 0, longest: rows };
}
