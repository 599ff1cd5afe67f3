import { and, desc, eq, lt, ne, sql } from "drizzle-orm";
import type { Page, PageQuery } from "../../contract/common.js";
import type { TenantId } from "../../contract/ids.js";
import { OPERATOR } from "../../contract/tenants.js";
import type { Directory } from "../databases.js";
import { oneOf } from "../db.js";
import { findCursor, toPage } from "../paging.js";
import { keys, signIns, type TenantRow, tenants } from "../schema.js";

export function findTenants(directory: Directory, ids: TenantId[]): Promise<TenantRow[]> {
  return directory.orm
    .select()
    .from(tenants)
    .where(sql`${tenants.id} IN ${oneOf(ids)}`);
}

export async function listTenants(
  directory: Directory,
  query: PageQuery,
): Promise<Page<TenantRow>> {
  const cursor = await findCursor(query.starting_after as TenantId | undefined, (id) =>
    findTenants(directory, [id]),
  );
  const rows = await directory.orm
    .select()
    .from(tenants)
    .where(and(ne(tenants.id, OPERATOR), cursor && lt(tenants.seq, cursor.seq)))
    .orderBy(desc(tenants.seq))
    .limit(query.limit + 1);
  return toPage(rows, query.limit);
}

export async function markTenantDeleting(directory: Directory, id: TenantId): Promise<void> {
  await directory.batch([
    directory.orm.update(tenants).set({ status: "deleting" }).where(eq(tenants.id, id)),
    directory.orm.delete(keys).where(eq(keys.tenantId, id)),
    directory.orm.delete(signIns).where(eq(signIns.tenantId, id)),
  ]);
}
