import { type SQL, sql } from "drizzle-orm";
import type { RestoreInput, RestorePart } from "../../contract/backups.js";
import type { TenantId } from "../../contract/ids.js";
import { OPERATOR } from "../../contract/tenants.js";
import type { Directory } from "../../platform/d1/databases.js";
import { isBeingCopied } from "../../platform/d1/placement.js";
import {
  directoryAudit,
  eventTypes,
  keys,
  pauses,
  restores,
  type TenantRow,
  tenants,
} from "../../platform/tables/index.js";
import { PAGE_BYTES, PAGE_ROWS } from "../sharding/copying/read.sql.js";
import type { CopiedRow } from "../sharding/copying/tables.js";
import { insertRows } from "../sharding/copying/write.sql.js";
import type { SingleEnvironment } from "../tenants/single-environment.sql.js";

/* This is the directory's side of a backup and a restore. Sign-ins last an hour, and are left out. */

export const DIRECTORY_TABLES = ["event_types", "directory_audit", "pauses", "keys"] as const;
export type DirectoryTable = (typeof DIRECTORY_TABLES)[number];

/** Measures the columns that can make a row of each table large. */
const BYTES: Record<DirectoryTable, SQL> = {
  event_types: sql`octet_length(description) + coalesce(octet_length(example), 0) + coalesce(octet_length(schema), 0)`,
  directory_audit: sql`octet_length(changes)`,
  pauses: sql`0`,
  keys: sql`0`,
};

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

/** Each row gets a `position`. A key also gets its tenant's creation time, since tenant ids can be reused. */
export function readDirectoryRows(
  directory: Directory,
  table: DirectoryTable,
  after: number,
): Promise<CopiedRow[]> {
  const owner = sql`, (SELECT created_at FROM tenants WHERE id = t.tenant_id) AS tenant_created_at`;
  return directory.all<CopiedRow>(sql`SELECT t.*, t.rowid AS position ${table === "keys" ? owner : sql``}
    FROM (SELECT position, sum(bytes) OVER (ORDER BY position) - bytes AS bytes_before FROM (
        SELECT rowid AS position, ${BYTES[table]} AS bytes FROM ${sql.raw(table)}
        WHERE rowid > ${after} ORDER BY rowid LIMIT ${PAGE_ROWS})) page
      CROSS JOIN ${sql.raw(table)} t
    WHERE page.bytes_before < ${PAGE_BYTES} AND t.rowid = page.position ORDER BY page.position`);
}

export async function writeDirectoryRows(
  directory: Directory,
  table: DirectoryTable,
  rows: CopiedRow[],
): Promise<void> {
  const pausedHereAt = sql`(SELECT max(started_at) FROM pauses WHERE environment = r.environment)`;
  const insertions = {
    event_types: { table: eventTypes, identity: ["name"] },
    directory_audit: {
      table: directoryAudit,
      filter: sql`WHERE r.tenant_id IS NULL OR r.tenant_id IN (SELECT id FROM tenants WHERE status = 'active')`,
    },
    // The restore's own pause stays the latest, and takes over from one that was open.
    pauses: {
      table: pauses,
      replace: {
        ended_at: sql`min(coalesce(r.ended_at, ${pausedHereAt}), ${pausedHereAt})`,
        released_through: null,
      },
      filter: sql`WHERE r.started_at < ${pausedHereAt}`,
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
  const statements = insertRows({ name: table, rows, ...insertions[table] });
  if (statements.length > 0) await directory.batch(statements);
}

export type RestoreRow = typeof restores.$inferSelect;

export function findRestore(directory: Directory): Promise<RestoreRow | undefined> {
  return directory.orm.select().from(restores).get();
}

/** Does nothing if the deployment has tenants, or another restore is writing to `_operator`. */
export async function insertRestore(directory: Directory, input: RestoreInput): Promise<void> {
  const { backup_id: backupId, parts } = input;
  const isEmpty = sql`NOT EXISTS (SELECT 1 FROM tenants WHERE id != ${OPERATOR})`;
  await directory.all(sql`INSERT OR REPLACE INTO restores (id, backup_id, parts, next_part)
    SELECT 1, ${backupId}, ${parts}, 0 WHERE ${isEmpty}
      AND NOT EXISTS (SELECT 1 FROM transits WHERE state = 'arriving')`);
}

/** A later version of the command may send the rest of a backup in more parts. */
export async function recountRestore(directory: Directory, input: RestoreInput): Promise<void> {
  const { backup_id: backupId, parts } = input;
  await directory.all(sql`UPDATE restores SET parts = ${parts}
    WHERE backup_id = ${backupId} AND next_part < ${parts} AND parts != ${parts}`);
}

export async function advanceRestore(directory: Directory, part: RestorePart): Promise<void> {
  const { backup_id: backupId, number } = part;
  await directory.all(sql`UPDATE restores SET next_part = ${number + 1}
    WHERE backup_id = ${backupId} AND next_part = ${number}`);
}

/** Adds a tenant whose data is about to be restored. It is fenced until then, so that writes are refused. */
export async function insertRestoredTenant(
  directory: Directory,
  tenant: Pick<TenantRow, "id" | "createdAt" | "shard"> &
    Partial<SingleEnvironment & Pick<TenantRow, "updatedAt">>,
): Promise<void> {
  // These settings are placeholders until the tenant's last page brings the real ones.
  const settings = { locale: "en", profile: "standard", policy: {} } as const;
  const row = { ...tenant, ...settings, isFenced: true };
  await directory.batch([
    // A uid that changed hands during the backup stays with the tenant that was read later.
    sql`UPDATE tenants SET uid = NULL
      WHERE environment = ${row.environment ?? null} AND uid = ${row.uid ?? null} AND id != ${row.id}`,
    directory.orm.insert(tenants).values(row).onConflictDoNothing(),
  ]);
}

/** Returns whether a restore has the tenant fenced. A move fences a tenant too, but is then copying it. */
export async function isHalfRestored(directory: Directory, id: TenantId): Promise<boolean> {
  const found = await directory.all(sql`SELECT 1 FROM tenants, restores
    WHERE tenants.id = ${id} AND is_paused AND next_part < parts AND NOT ${isBeingCopied(id)}`);
  return found.length > 0;
}

export async function lowerFence(directory: Directory, id: TenantId): Promise<void> {
  await directory.all(sql`UPDATE tenants SET is_paused = false WHERE id = ${id}`);
}
