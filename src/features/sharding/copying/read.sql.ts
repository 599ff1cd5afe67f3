import { type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import type { TenantId } from "../../../contract/ids.js";
import type { Shard } from "../../../platform/d1/databases.js";
import { distinctValues, limitTo } from "../../../platform/d1/db.js";
import { assertion } from "../../../platform/d1/guards.js";
import { isBeingCopied, livesIn } from "../../../platform/d1/placement.js";
import {
  type CopiedRow,
  type CopiedRows,
  columnsOf,
  HISTORY_NAMES,
  HISTORY_TABLES,
  type HistoryName,
  type HistoryTable,
  ownersOf,
  quoted,
} from "./tables.js";

/*
 * A copy reads a tenant while the tenant stays in use. First every table is scanned. Then the rows that the
 * change log names are read again, until one transaction reaches the log's end. All the pages together, taken
 * in order, are then the tenant exactly as it was in that transaction.
 */

export const PAGE_ROWS = 500;
/** A page ends with the row that takes it past this size. */
export const PAGE_BYTES = 512 * 1024;

/** A copy is a move or a backup that is reading a tenant. Meanwhile, the tenant's changes are logged. */
export interface Copy {
  id: string;
  tenantId: TenantId;
}

export const CopyCursor = z.object({
  /** This is an index into `SCANS`. Once it is past the last scan, the change log is being read. */
  scan: z.number().int().min(0),
  /** The scan goes on after the row with this key. */
  after: z.array(z.union([z.string(), z.number()])).nullable(),
  /** The change log has been read up to the entry with this seq. */
  change: z.number().int(),
});
export type CopyCursor = z.infer<typeof CopyCursor>;

export const COPY_START: CopyCursor = { scan: 0, after: null, change: 0 };

export interface CopyPage {
  rows: CopiedRows;
  /** Identifies the rows that earlier pages may have held, and that have since been deleted. */
  deleted?: CopiedRows;
  next: CopyCursor;
  /** Holds the tenant's row, as SQLite names its columns. Only the page that ends the copy has it. */
  tenant?: CopiedRow;
}

const SCANS = HISTORY_NAMES.flatMap((name) => {
  const { parts = [sql`true`] }: HistoryTable = HISTORY_TABLES[name];
  return parts.map((part) => ({ name, part }));
});

function bytesOf({ bulky = [] }: HistoryTable): SQL {
  const lengths = bulky.map((column) => `coalesce(octet_length(t.${column}), 0)`);
  return sql.raw(["0", ...lengths].join(" + "));
}

/** A delivery names its event by id, since the event gets another seq. */
function columnsToRead(name: HistoryName): SQL {
  const { table, encoded }: HistoryTable = HISTORY_TABLES[name];
  if (encoded) {
    const plain = columnsOf(table).filter((column) => column !== encoded.column);
    return sql`${quoted(plain, "t.")}, ${encoded.read("t")} AS ${sql.raw(encoded.field)}`;
  }
  const ofEvent = (column: string): SQL =>
    sql.raw(`(SELECT ${column} FROM events WHERE seq = t.event_seq) AS event_${column}`);
  return name === "deliveries" ? sql`t.*, ${ofEvent("environment")}, ${ofEvent("id")}` : sql`t.*`;
}

function selectScan(index: number, tenantId: TenantId, after: CopyCursor["after"]): SQL {
  const { name, part } = SCANS[index] as (typeof SCANS)[number];
  const table: HistoryTable = HISTORY_TABLES[name];
  const owner = sql.raw(`t.${table.owner}`);
  const order = [table.owner, ...table.order];
  const key = [...new Set([...order, ...table.loggedKey])];
  const keysWhere = (condition: SQL): SQL => sql`SELECT * FROM (
    SELECT ${quoted(key, "t.")}, ${bytesOf(table)} AS bytes FROM ${sql.raw(name)} t
    WHERE ${part} AND ${condition}
    ORDER BY ${quoted(order, "t.")} ${limitTo(PAGE_ROWS)})`;
  const [lastOwner = "", ...rest] = after ?? [];
  // The query has two pieces, because SQLite can seek by the rest of a key only within one owner.
  // The cursor's owner is compared in the subqueries, which also keeps it within the tenant. If `>` stood
  // beside the IN, SQLite would test it on every row that earlier pages have copied.
  const owners = sql`SELECT id FROM ${ownersOf(table, tenantId)}`;
  const pieces = [keysWhere(sql`${owner} IN (${owners} WHERE id > ${lastOwner})`)];
  if (after) {
    const values = rest.map((value) => sql`${value}`);
    const isLater = sql`(${quoted(table.order, "t.")}) > (${sql.join(values, sql`, `)})`;
    pieces.push(keysWhere(sql`${owner} = (${owners} WHERE id = ${lastOwner}) AND ${isLater}`));
  }
  return sql`SELECT ${columnsToRead(name)}, page.bytes_so_far FROM (
      SELECT *, sum(bytes) OVER (ORDER BY ${quoted(order)}) AS bytes_so_far
      FROM (${sql.join(pieces, sql` UNION ALL `)} ORDER BY ${quoted(order)} ${limitTo(PAGE_ROWS)})) page
      CROSS JOIN ${sql.raw(name)} t
    WHERE page.bytes_so_far - page.bytes < ${PAGE_BYTES}
      AND (${quoted(table.loggedKey, "t.")}) = (${quoted(table.loggedKey, "page.")})
    ORDER BY ${quoted(order, "page.")}`;
}

function assertCurrent(shard: Shard, copy: Copy): SQL {
  return assertion(
    sql`${livesIn(shard, copy.tenantId)}
      AND EXISTS (SELECT 1 FROM copies WHERE tenant_id = ${copy.tenantId} AND id = ${copy.id})`,
    "superseded",
  );
}

async function readScans(shard: Shard, copy: Copy, cursor: CopyCursor): Promise<CopyPage> {
  // Most tenants are small, so when a scan starts, all the later scans share its round trip.
  const indexes = [...SCANS.keys()].slice(cursor.scan, cursor.after ? cursor.scan + 1 : undefined);
  const [, ...results] = await shard.batch<CopiedRow[][]>([
    assertCurrent(shard, copy),
    ...indexes.map((index) => selectScan(index, copy.tenantId, cursor.after)),
  ]);
  const rows: CopiedRows = {};
  let next = cursor;
  let bytes = 0;
  for (const [offset, found] of results.entries()) {
    if (bytes >= PAGE_BYTES) break;
    const scan = cursor.scan + offset;
    const { name } = SCANS[scan] as (typeof SCANS)[number];
    rows[name] = [...(rows[name] ?? []), ...found.map(({ bytes_so_far, ...row }) => row)];
    const last = found.at(-1);
    if (last && (found.length === PAGE_ROWS || Number(last.bytes_so_far) >= PAGE_BYTES)) {
      const { owner, order } = HISTORY_TABLES[name];
      const after = [owner, ...order].map((column) => last[column] as string | number);
      return { rows, next: { ...cursor, scan, after } };
    }
    bytes += Number(last?.bytes_so_far ?? 0);
    next = { ...cursor, scan: scan + 1, after: null };
  }
  return { rows, next };
}

/** Is true if the change log's entry `c` names the row `t` of that table. */
function isLoggedRow(name: HistoryName): SQL {
  const { loggedKey } = HISTORY_TABLES[name];
  const logged = sql.raw(loggedKey.map((_, index) => `c.key ->> ${index}`).join(", "));
  return sql`(${quoted(loggedKey, "t.")}) = (${logged})`;
}

/** Measures the row that the log entry `c` names as it is now, since it may have grown after logging. */
const LOGGED_BYTES = sql`coalesce(CASE c.table_name ${sql.join(
  HISTORY_NAMES.map(
    (name) => sql`WHEN ${sql.raw(`'${name}'`)}
      THEN (SELECT ${bytesOf(HISTORY_TABLES[name])} FROM ${sql.raw(name)} t WHERE ${isLoggedRow(name)})`,
  ),
  sql` `,
)} END, 0)`;

const SHRINKING_NAMES = HISTORY_NAMES.filter(
  (name) => (HISTORY_TABLES[name] as HistoryTable).logsDeletions,
);

async function readChanges(shard: Shard, copy: Copy, cursor: CopyCursor): Promise<CopyPage> {
  const { tenantId } = copy;
  const unread = sql`changes c WHERE tenant_id = ${tenantId} AND seq > ${cursor.change}`;
  const isThisCopy = sql`tenant_id = ${tenantId} AND id = ${copy.id}`;
  const choosePage = sql`UPDATE copies SET page_end = (SELECT coalesce(max(seq), ${cursor.change}) FROM (
        SELECT seq, sum(bytes) OVER (ORDER BY seq) - bytes AS bytes_before
        FROM (SELECT seq, ${LOGGED_BYTES} AS bytes FROM ${unread} ORDER BY seq ${limitTo(PAGE_ROWS)}))
      WHERE bytes_before < ${PAGE_BYTES})
    WHERE ${isThisCopy} RETURNING page_end AS change`;
  const pageEnd = sql`(SELECT page_end FROM copies WHERE ${isThisCopy})`;
  const logged = (name: HistoryName): SQL => sql`(
    SELECT key, min(seq) AS first_seq FROM ${unread} AND seq <= ${pageEnd} AND table_name = ${name}
    GROUP BY key) c`;
  // Rows come in the order of their first changes, which for new rows is the order of their seqs.
  const selectChanged = (name: HistoryName): SQL => sql`SELECT ${columnsToRead(name)}
    FROM ${logged(name)} CROSS JOIN ${sql.raw(name)} t WHERE ${isLoggedRow(name)} ORDER BY c.first_seq`;
  const selectDeleted = (name: HistoryName): SQL => {
    const columns = HISTORY_TABLES[name].loggedKey.map(
      (column, at) => `c.key ->> ${at} AS "${column}"`,
    );
    return sql`SELECT ${sql.raw(columns.join(", "))} FROM ${logged(name)}
      WHERE NOT EXISTS (SELECT 1 FROM ${sql.raw(name)} t WHERE ${isLoggedRow(name)})`;
  };
  // A bulk change counts by seq, so it can't be copied. The copy waits for its dispatcher to finish it.
  const isLast = sql`(NOT EXISTS (SELECT 1 FROM ${unread} AND seq > ${pageEnd})
    AND NOT EXISTS (SELECT 1 FROM endpoints ep CROSS JOIN bulk_changes b
      WHERE ep.tenant_id = ${tenantId} AND b.endpoint_id = ep.id))`;
  const firstKept = sql`(SELECT id FROM events INDEXED BY events_by_time
    WHERE tenant_id = t.tenant_id AND environment = t.environment AND received_at >= t.pruned_time
      AND +seq > t.pruned_seq ORDER BY received_at, seq LIMIT 1)`;

  const [, [{ change }], [tenant], retention, ...results] = await shard.batch<
    [never[], [{ change: number }], CopiedRow[], CopiedRow[], ...CopiedRow[][]]
  >([
    assertCurrent(shard, copy),
    choosePage,
    sql`SELECT * FROM tenants WHERE id = ${tenantId} AND ${isLast}`,
    sql`SELECT t.*, ${firstKept} AS first_kept_id FROM retention t
      WHERE t.tenant_id = ${tenantId} AND ${isLast}`,
    ...HISTORY_NAMES.map(selectChanged),
    ...SHRINKING_NAMES.map(selectDeleted),
  ]);
  const takeResults = (names: HistoryName[]): CopiedRows =>
    Object.fromEntries(names.map((name) => [name, results.shift()]));
  const rows = { ...takeResults(HISTORY_NAMES), retention };
  return { rows, deleted: takeResults(SHRINKING_NAMES), next: { ...cursor, change }, tenant };
}

export function hasScanned(cursor: CopyCursor): boolean {
  return cursor.scan >= SCANS.length;
}

/** Reads a page in one round trip. It fails as `superseded` if the copy has ended or the tenant has left. */
export function readCopyPage(shard: Shard, copy: Copy, cursor: CopyCursor): Promise<CopyPage> {
  return (hasScanned(cursor) ? readChanges : readScans)(shard, copy, cursor);
}

/** Starts logging the tenant's changes. A copy with no `expiresAt` lasts until it is ended. */
export function startCopy({ id, tenantId }: Copy, expiresAt: number | null): SQL {
  return sql`INSERT OR REPLACE INTO copies (tenant_id, id, expires_at) VALUES (${tenantId}, ${id}, ${expiresAt})`;
}

export function endCopy({ id, tenantId }: Copy): SQL {
  return sql`DELETE FROM copies WHERE tenant_id = ${tenantId} AND id = ${id}`;
}

/** Starts or extends a backup's copy. An ended copy stays ended, since later changes were not logged. */
export async function renewCopy(
  shard: Shard,
  copy: Copy,
  expiresAt: number,
  isNew: boolean,
): Promise<void> {
  const { id, tenantId } = copy;
  const isActive = sql`(SELECT status FROM tenants WHERE id = ${tenantId} AND shard = ${shard.name}) = 'active'`;
  await shard.batch([
    assertion(isActive, "wrong_shard"),
    isNew
      ? startCopy(copy, expiresAt)
      : sql`UPDATE copies SET expires_at = ${expiresAt} WHERE tenant_id = ${tenantId} AND id = ${id}`,
  ]);
}

const TIDY_ROWS = 1000;

/** Ends abandoned copies, and deletes some log entries that no copy needs. Returns whether more remain. */
export async function tidyCopies(shard: Shard): Promise<boolean> {
  const [, deleted] = await shard.batch<[never[], unknown[]]>([
    sql`DELETE FROM copies WHERE expires_at <= ${Date.now()}`,
    sql`DELETE FROM changes WHERE seq IN (
      SELECT c.seq FROM ${distinctValues("tenant_id", sql`changes WHERE true`)} logged CROSS JOIN changes c
      WHERE c.tenant_id = logged.value AND NOT ${isBeingCopied(sql`logged.value`)} LIMIT ${TIDY_ROWS})
      RETURNING 1`,
  ]);
  return deleted.length === TIDY_ROWS;
}
