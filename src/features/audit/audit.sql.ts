import { type SQL, sql } from "drizzle-orm";
import type { Actor, AuditAction, AuditQuery, Changes } from "../../contract/audit.js";
import type { Environment } from "../../contract/common.js";
import { idPrefixAt, newOrderedId, type TenantId } from "../../contract/ids.js";
import { DAY } from "../../lib/time.js";
import { Directory, type Shard } from "../../platform/d1/databases.js";
import { type AccountRef, andIf, deleteSome } from "../../platform/d1/db.js";
import { scanSizes } from "../../platform/d1/paging.js";
import { isBeingCopied, isListedIn } from "../../platform/d1/placement.js";
import { maskUrl } from "../../platform/security/urls.js";

/*
 * An entry is stored in the database that has the change, so that one transaction makes both. The
 * directory's are a table apart, which a move out of `DB` leaves alone.
 */

const KEPT_FOR = 365 * DAY;
export interface NewEntry {
  action: AuditAction;
  targetId: string;
  tenantId: TenantId | null;
  environment: Environment | null;
  actor: Actor;
  changes: Changes;
  requestId: string | null;
}

export interface AuditRow {
  id: string;
  created_at: number;
  action: AuditAction;
  target_id: string;
  tenant_id: string | null;
  environment: Environment | null;
  actor: string;
  changes: string;
  request_id: string | null;
}

/** An entry keeps a URL's origin, and by being there says that the rest changed. */
export function maskUrlChange(change: Changes[string]): Changes[string] {
  const mask = (url: unknown): unknown => (typeof url === "string" ? maskUrl(url) : url);
  return { old: mask(change.old), new: mask(change.new) };
}

function tableOf(db: Directory | Shard): string {
  return db instanceof Directory ? "directory_audit" : "audit";
}

/** Writes the entry if `condition` holds. Run twice, it writes one. */
export function insertEntry(db: Directory | Shard, entry: NewEntry, condition: SQL): SQL {
  return sql`INSERT OR IGNORE INTO ${sql.raw(tableOf(db))}
      (id, created_at, action, target_id, tenant_id, environment, actor, changes, request_id)
    SELECT ${newOrderedId("aud")}, ${Date.now()}, ${entry.action}, ${entry.targetId}, ${entry.tenantId},
      ${entry.environment}, ${JSON.stringify(entry.actor)}, ${JSON.stringify(entry.changes)}, ${entry.requestId}
    WHERE ${condition}`;
}

/** For something that is worth recording though it changes nothing. */
export async function recordEntry(db: Directory | Shard, entry: NewEntry): Promise<void> {
  await db.all(insertEntry(db, entry, sql`true`));
}

/** The same database, where a transaction that changes any row writes the entry too. */
export function withEntry<Database extends Directory | Shard>(
  db: Database,
  entry: NewEntry,
): Database {
  return db.with({ afterEachWrite: insertEntry(db, entry, sql`changes() > 0`) }) as Database;
}

/** Newest first, with one row to spare. An account also sees its tenant's entries for both environments. */
export async function listEntries(
  db: Directory | Shard,
  account: AccountRef | undefined,
  query: AuditQuery,
): Promise<AuditRow[]> {
  const { target_id, action, starting_after, limit } = query;
  const isWanted = sql`${db instanceof Directory ? sql`true` : isListedIn(db, sql`entry.tenant_id`)}
    ${andIf(account, sql`+tenant_id = ${account?.tenantId} AND coalesce(environment = ${account?.environment}, true)`)}
    ${andIf(action, sql`+action = ${action}`)}`;
  const isIndexed = target_id
    ? sql`target_id = ${target_id}`
    : account
      ? sql`tenant_id = ${account.tenantId}`
      : sql`true ${andIf(action, sql`action = ${action}`)}`;
  const found: AuditRow[] = [];
  let before = starting_after;
  // No index has a tenant with an action or an environment, so its entries are searched in stretches.
  for (const scanSize of scanSizes()) {
    const rest = sql`${sql.raw(tableOf(db))} entry WHERE ${isIndexed} ${andIf(before, sql`id < ${before}`)}`;
    const edge = sql`SELECT id FROM ${rest} ORDER BY id DESC LIMIT 1 OFFSET ${scanSize}`;
    const [rows, [last]] = await db.batch<[AuditRow[], { id: string }[]]>([
      sql`SELECT * FROM ${rest} AND id >= coalesce((${edge}), '') AND ${isWanted}
        ORDER BY id DESC LIMIT ${limit + 1 - found.length}`,
      edge,
    ]);
    found.push(...rows);
    if (!last || found.length > limit) break;
    before = last.id;
  }
  return found;
}

/** Returns whether more may remain. */
export function deleteOldEntries(db: Directory | Shard): Promise<boolean> {
  const isOld = sql`id < ${idPrefixAt("aud", Date.now() - KEPT_FOR)}`;
  return deleteSome(
    db,
    tableOf(db),
    sql`${isOld} AND NOT ${isBeingCopied(sql`candidate.tenant_id`)}`,
  );
}

/** For a tenant that is being erased. The entry of its deletion stays. Returns whether more may remain. */
export function deleteEntriesOf(directory: Directory, tenantSeq: number): Promise<boolean> {
  return deleteSome(
    directory,
    tableOf(directory),
    sql`tenant_id = (SELECT id FROM tenants WHERE seq = ${tenantSeq} AND status = 'deleting')
      AND +action != 'tenant.deleted'`,
  );
}
