import { and, desc, eq, isNotNull, isNull, lt, ne, type SQL, sql } from "drizzle-orm";
import type { Environment, Page } from "../../contract/common.js";
import type { KeyId, TenantId } from "../../contract/ids.js";
import type { KeyQuery } from "../../contract/keys.js";
import { OPERATOR } from "../../contract/tenants.js";
import type { Directory } from "../../platform/d1/databases.js";
import { isConstraintError, oneOf } from "../../platform/d1/db.js";
import { findCursor, toPage } from "../../platform/d1/paging.js";
import { type KeyRow, keys } from "../../platform/tables/index.js";

function selectKeys(directory: Directory, where: SQL | undefined): Promise<KeyRow[]> {
  return directory.orm.select().from(keys).where(where);
}

/** Returns undefined if the key is unknown or revoked. */
export async function findKey(
  directory: Directory,
  by: { hash: string } | { id: KeyId },
): Promise<KeyRow | undefined> {
  const isWanted = "hash" in by ? eq(keys.hash, by.hash) : eq(keys.id, by.id);
  return (await selectKeys(directory, and(isWanted, isNull(keys.revokedAt))))[0];
}

/** Returns undefined if the key's tenant doesn't exist or is being deleted. */
export async function insertKey(
  directory: Directory,
  key: typeof keys.$inferInsert,
): Promise<KeyRow | undefined> {
  // Without the tenant the hash is null, which the table refuses.
  const hash = key.tenantId
    ? sql`(SELECT ${key.hash} FROM tenants WHERE id = ${key.tenantId} AND status = 'active')`
    : key.hash;
  const row = { ...key, hash };
  try {
    return await directory.orm.insert(keys).values(row).returning().get();
  } catch (error) {
    if (isConstraintError(error)) return undefined;
    throw error;
  }
}

/** The admin (null) manages every key. A platform key manages the tenant keys of its environment. */
function isManagedBy(manager: Environment | null): SQL | undefined {
  if (!manager) return undefined;
  return and(eq(keys.environment, manager), ne(keys.tenantId, OPERATOR));
}

export async function listKeys(
  directory: Directory,
  manager: Environment | null,
  query: KeyQuery,
): Promise<Page<KeyRow>> {
  const cursor = await findCursor(query.starting_after as KeyId | undefined, (id) =>
    selectKeys(directory, and(eq(keys.id, id), isManagedBy(manager))),
  );
  const rows = await directory.orm
    .select()
    .from(keys)
    .where(
      and(
        isNull(keys.revokedAt),
        isManagedBy(manager),
        query.tenant_id ? eq(keys.tenantId, query.tenant_id) : undefined,
        query.kind && (query.kind === "platform" ? isNull : isNotNull)(keys.tenantId),
        cursor && lt(keys.seq, cursor.seq),
      ),
    )
    .orderBy(desc(keys.seq))
    .limit(query.limit + 1);
  return toPage(rows, query.limit);
}

export async function revokeKey(
  directory: Directory,
  manager: Environment | null,
  id: KeyId,
): Promise<boolean> {
  const revoked = await directory.orm
    .update(keys)
    .set({ revokedAt: Date.now() })
    .where(and(eq(keys.id, id), isNull(keys.revokedAt), isManagedBy(manager)))
    .returning({ id: keys.id });
  return revoked.length > 0;
}

export async function hasLiveKey(directory: Directory, tenantId: TenantId): Promise<boolean> {
  const found = await directory.all(sql`SELECT 1 FROM keys
    WHERE tenant_id = ${tenantId} AND environment = 'live' AND revoked_at IS NULL LIMIT 1`);
  return found.length > 0;
}

export async function countKeys(directory: Directory, tenantId: TenantId): Promise<number> {
  const [row] = await directory.all<{ count: number }>(sql`SELECT count(*) AS count FROM keys
    WHERE tenant_id = ${tenantId} AND revoked_at IS NULL`);
  return row?.count ?? 0;
}

/** The result includes revoked keys. */
export function findKeys(directory: Directory, ids: string[]): Promise<KeyRow[]> {
  return selectKeys(directory, sql`id IN ${oneOf(ids)}`);
}
