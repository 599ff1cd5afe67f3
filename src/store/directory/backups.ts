import { sql } from "drizzle-orm";
import type { TenantId } from "../../contract/ids.js";
import { OPERATOR } from "../../contract/tenants.js";
import type { Row } from "../copying/tables.js";
import { insertRows } from "../copying/write.js";
import type { Directory } from "../databases.js";
import { isBeingCopied } from "../home.js";
import { directoryAudit, eventTypes, keys, restores, type TenantRow, tenants } from "../schema.js";
import type { Confinement } from "./confined-tenants.js";

/* The directory's side of a backup and a restore. Sign-ins last an hour, and are left out. */

export const DIRECTORY_TABLES = ["event_types", "directory_audit", "keys"] as const;
export type DirectoryTable = (typeof DIRECTORY_TABLES)[number];

/** A type's example can be as large as a request. */
const PAGE_ROWS = { event_types: 8, directory_audit: 100, keys: 500 };

export function findNextTenant(
  directory: Directory,
  afterSeq: number,
): Promise<TenantRow | undefined> {
  return directory.orm
    .select()
    .from(tenants)
    .where(sql`seq > ${afterSeq} AND status = 'active'`)
    .orderBy(tenants.seq)
    .limit(1)
    .get();
}

/** Each row has its `position`. A key has its tenant's age, since the id may have had another owner. */
export function readDirectoryRows(
  directory: Directory,
  table: DirectoryTable,
  after: number,
): Promise<Row[]> {
  const owner = sql`, (SELECT created_at FROM tenants WHERE id = t.tenant_id) AS tenant_created_at`;
  return directory.all<Row>(sql`SELECT t.*, t.rowid AS position ${table === "keys" ? owner : sql``}
    FROM ${sql.raw(table)} t WHERE t.rowid > ${after} ORDER BY t.rowid LIMIT ${PAGE_ROWS[table]}`);
}

export async function writeDirectoryRows(
  directory: Directory,
  table: DirectoryTable,
  rows: Row[],
): Promise<void> {
  const ways = {
    event_types: { table: eventTypes, identity: ["name"] },
    directory_audit: {
      table: directoryAudit,
      filter: sql`WHERE r.tenant_id IS NULL OR r.tenant_id IN (SELECT id FROM tenants WHERE status = 'active')`,
    },
    keys: {
      table: keys,
      replace: { seq: null },
      extraFields: ["tenant_created_at"],
      filter: sql`WHERE r.tenant_id IS NULL OR r.tenant_id = ${OPERATOR} OR EXISTS (
            SELECT 1 FROM tenants
            WHERE id = r.tenant_id AND created_at = r.tenant_created_at AND status = 'active')`,
    },
  };
  const statements = insertRows({ name: table, rows, ...ways[table] });
  if (statements.length > 0) await directory.batch(statements);
}

export type RestoreRow = typeof restores.$inferSelect;

export function findRestore(directory: Directory): Promise<RestoreRow | undefined> {
  return directory.orm.select().from(restores).get();
}

/** Does nothing if the deployment has tenants, or another restore is writing to `_operator`. */
export async function insertRestore(
  directory: Directory,
  backupId: string,
  parts: number,
): Promise<void> {
  const isEmpty = sql`NOT EXISTS (SELECT 1 FROM tenants WHERE id != ${OPERATOR})`;
  await directory.all(sql`INSERT OR REPLACE INTO restores (id, backup_id, parts, next_part)
    SELECT 1, ${backupId}, ${parts}, 0 WHERE ${isEmpty}
      AND NOT EXISTS (SELECT 1 FROM transits WHERE state = 'arriving')`);
}

export async function advanceRestore(
  directory: Directory,
  backupId: string,
  number: number,
): Promise<void> {
  await directory.all(sql`UPDATE restores SET next_part = ${number + 1}
    WHERE backup_id = ${backupId} AND next_part = ${number}`);
}

/** Lists a tenant whose data is about to be restored. Until then its shard refuses every write. */
export async function insertRestoredTenant(
  directory: Directory,
  tenant: Pick<TenantRow, "id" | "createdAt" | "shard"> &
    Partial<Confinement & Pick<TenantRow, "updatedAt">>,
): Promise<void> {
  // The last page brings its settings.
  const row = {
    ...tenant,
    locale: "en",
    profile: "standard",
    policy: {},
    isPaused: true,
  } as const;
  await directory.batch([
    // A uid that changed hands during the backup stays with the tenant that was read later.
    sql`UPDATE tenants SET uid = NULL
      WHERE environment = ${row.environment ?? null} AND uid = ${row.uid ?? null} AND id != ${row.id}`,
    directory.orm.insert(tenants).values(row).onConflictDoNothing(),
  ]);
}

/** A move pauses a tenant too, but it is then being copied. */
export async function isHalfRestored(directory: Directory, id: TenantId): Promise<boolean> {
  const found = await directory.all(sql`SELECT 1 FROM tenants, restores
    WHERE tenants.id = ${id} AND is_paused AND next_part < parts AND NOT ${isBeingCopied(id)}`);
  return found.length > 0;
}

export async function resumeTenant(directory: Directory, id: TenantId): Promise<void> {
  await directory.all(sql`UPDATE tenants SET is_paused = false WHERE id = ${id}`);
}
