import { asc, desc, type SQL, sql } from "drizzle-orm";
import type { Environment } from "../../contract/common.js";
import type { Directory } from "../../platform/d1/databases.js";
import { andIf, isConstraintError } from "../../platform/d1/db.js";
import { assertion, failedGuard } from "../../platform/d1/guards.js";
import type { CursorQuery } from "../../platform/d1/paging.js";
import { type TenantRow, tenants } from "../../platform/tables/index.js";

export type Labels = Pick<TenantRow, "uid" | "metadata">;
export type SingleEnvironment = Labels & Pick<TenantRow, "environment">;

/*
 * Svix's API finds a tenant by its uid or by its id, so no uid may be the id of a tenant in the same
 * environment. Each of the two guards below goes in the transaction that takes the name.
 */

export function assertUidIsNoId(environment: Environment | null, uid: string): SQL {
  const isFree = sql`NOT EXISTS (SELECT 1 FROM tenants
      WHERE id = ${uid} AND status = 'active' AND coalesce(environment = ${environment}, true))`;
  return assertion(isFree, "name_taken");
}

export function assertIdIsNoUid(id: string): SQL {
  const isFree = sql`NOT EXISTS (SELECT 1 FROM tenants WHERE environment IN ('test', 'live') AND uid = ${id})`;
  return assertion(isFree, "name_taken");
}

export function findTenantByUid(
  directory: Directory,
  environment: Environment,
  uid: string,
): Promise<TenantRow | undefined> {
  const hasUid = sql`environment = ${environment} AND uid = ${uid}`;
  return directory.orm.select().from(tenants).where(hasUid).get();
}

/** Lists by id, so that a cursor still works after its tenant is erased. It reads one extra row. */
export function listEnvironmentTenants(
  directory: Directory,
  environment: Environment,
  { order, from, limit }: CursorQuery,
): Promise<TenantRow[]> {
  const isBeyond = order === "asc" ? sql`id > ${from}` : sql`id < ${from}`;
  return directory.orm
    .select()
    .from(tenants)
    .where(sql`environment = ${environment} AND status = 'active' ${andIf(from, isBeyond)}`)
    .orderBy(order === "asc" ? asc(tenants.id) : desc(tenants.id))
    .limit(limit + 1);
}

/** Returns false if the uid is taken. */
export async function saveLabels(
  directory: Directory,
  { seq, environment, uid }: TenantRow,
  labels: Partial<Labels>,
  updatedAt: number,
): Promise<boolean> {
  try {
    await directory.batch([
      ...(labels.uid && labels.uid !== uid ? [assertUidIsNoId(environment, labels.uid)] : []),
      directory.orm
        .update(tenants)
        .set({ ...labels, updatedAt: sql`max(${updatedAt}, coalesce(updated_at, 0))` })
        .where(sql`seq = ${seq} AND status = 'active'`),
    ]);
    return true;
  } catch (error) {
    if (isConstraintError(error) || failedGuard(error, "name_taken")) return false;
    throw error;
  }
}
