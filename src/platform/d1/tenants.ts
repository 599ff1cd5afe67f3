import { and, ne, type SQL, sql } from "drizzle-orm";
import type { TenantId } from "../../contract/ids.js";
import { OPERATOR } from "../../contract/tenants.js";
import { type TenantRow, tenants } from "../tables/index.js";
import type { Directory } from "./databases.js";
import { oneOf } from "./db.js";

/* Looking a tenant up, which nearly every feature does. */

export function findTenants(directory: Directory, ids: TenantId[]): Promise<TenantRow[]> {
  return directory.orm
    .select()
    .from(tenants)
    .where(sql`${tenants.id} IN ${oneOf(ids)}`);
}

export async function findTenant(
  directory: Directory,
  id: TenantId,
): Promise<TenantRow | undefined> {
  return (await findTenants(directory, [id]))[0];
}

/** The next tenants by seq: those of `ids`, or else all but the operator. */
export function findActiveTenants(
  directory: Directory,
  afterSeq: number,
  limit: number,
  ids?: TenantId[],
): Promise<TenantRow[]> {
  return directory.orm
    .select()
    .from(tenants)
    .where(
      and(
        sql`seq > ${afterSeq} AND status = 'active'`,
        ids ? sql`id IN ${oneOf(ids)}` : ne(tenants.id, OPERATOR),
      ),
    )
    .orderBy(tenants.seq)
    .limit(limit);
}

/** True while the tenant is the one that was read: not deleted, made anew or given another profile. */
export function tenantUnchanged(tenant: TenantRow): SQL {
  return sql`EXISTS (SELECT 1 FROM tenants
    WHERE seq = ${tenant.seq} AND profile = ${tenant.profile} AND status = 'active')`;
}
