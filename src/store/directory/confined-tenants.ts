import { asc, desc, sql } from "drizzle-orm";
import type { Environment } from "../../contract/common.js";
import type { Directory } from "../databases.js";
import { andIf, isConstraintError } from "../db.js";
import type { Walk } from "../paging.js";
import { type TenantRow, tenants } from "../schema.js";

export type Labels = Pick<TenantRow, "uid" | "metadata">;
export type Confinement = Labels & Pick<TenantRow, "environment">;

export function findTenantByUid(
  directory: Directory,
  environment: Environment,
  uid: string,
): Promise<TenantRow | undefined> {
  return directory.orm
    .select()
    .from(tenants)
    .where(sql`environment = ${environment} AND uid = ${uid}`)
    .get();
}

/** By id, so that a walk can go on from a tenant that has been erased. With one row to spare. */
export function listConfinedTenants(
  directory: Directory,
  environment: Environment,
  { order, from, limit }: Walk,
): Promise<TenantRow[]> {
  const isBeyond = order === "asc" ? sql`id > ${from}` : sql`id < ${from}`;
  return directory.orm
    .select()
    .from(tenants)
    .where(sql`environment = ${environment} AND status = 'active' ${andIf(from, isBeyond)}`)
    .orderBy(order === "asc" ? asc(tenants.id) : desc(tenants.id))
    .limit(limit + 1);
}

/** False if the uid is taken. */
export async function saveLabels(
  directory: Directory,
  { seq }: TenantRow,
  labels: Partial<Labels>,
): Promise<boolean> {
  try {
    await directory.orm
      .update(tenants)
      .set({ ...labels, updatedAt: Date.now() })
      .where(sql`seq = ${seq} AND status = 'active'`);
    return true;
  } catch (error) {
    if (isConstraintError(error)) return false;
    throw error;
  }
}
