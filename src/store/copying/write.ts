import { type SQL, sql } from "drizzle-orm";
import type { SQLiteTable } from "drizzle-orm/sqlite-core";
import { Environment } from "../../contract/common.js";
import type { TenantId } from "../../contract/ids.js";
import { utf8 } from "../../lib/bytes.js";
import { jsonTable } from "../db.js";
import { deletePlainKeys, isHashed } from "../shard/hashed-keys.js";
import {
  columnsOf,
  HISTORY_NAMES,
  HISTORY_TABLES,
  type HistoryName,
  type Row,
  type Rows,
  SMALL_NAMES,
  SMALL_TABLES,
} from "./tables.js";

/* Writes the pages that read.ts makes. Writing a page twice changes nothing. */

/** Half of what D1 allows in one parameter. */
const CHUNK_BYTES = 1_000_000;

export const LAST_EVENT_SEQ = sql`(SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'events')`;

function inChunks(rows: Row[]): Row[][] {
  const chunks: Row[][] = [];
  let bytes = Infinity;
  for (const row of rows) {
    const size = utf8(JSON.stringify(row)).length;
    if (bytes + size > CHUNK_BYTES) {
      chunks.push([]);
      bytes = 0;
    }
    chunks.at(-1)?.push(row);
    bytes += size;
  }
  return chunks;
}

export interface Insertion {
  name: string;
  table: SQLiteTable;
  rows: Row[];
  /** Columns that get another value than the row's own, which is `r`. Null leaves one to its default. */
  replace?: Record<string, SQL | null>;
  /** Fields of the rows that are no columns of the table, but are named in SQL. */
  extraFields?: string[];
  /** What follows `FROM … r`, with a WHERE clause. */
  filter?: SQL;
  /** A row that is already there under these columns is updated. Without them it is left alone. */
  identity?: string[];
}

/** Only the table's own column names reach the SQL. One that an older backup lacks gets its default. */
export function insertRows(insertion: Insertion): SQL[] {
  const {
    name,
    table,
    rows,
    replace = {},
    extraFields = [],
    filter = sql`WHERE true`,
    identity,
  } = insertion;
  const given = columnsOf(table).filter((column) => column in (rows[0] ?? {}));
  const written = given.filter((column) => replace[column] !== null);
  const quoted = (columns: string[]): SQL =>
    sql.raw(columns.map((column) => `"${column}"`).join(", "));
  const values = written.map((column) => replace[column] ?? sql.raw(`r."${column}"`));
  const updates = written
    .filter((column) => column !== "seq" && !identity?.includes(column))
    .map((column) => `"${column}" = excluded."${column}"`);
  const onConflict = identity
    ? sql`(${quoted(identity)}) DO UPDATE SET ${sql.raw(updates.join(", "))}`
    : sql`DO NOTHING`;
  const fields = Object.fromEntries(
    [...given, ...extraFields].map((field) => [`"${field}"`, (row: Row) => row[field]]),
  );
  return inChunks(rows).map(
    (chunk) => sql`INSERT INTO ${sql.raw(name)} (${quoted(written)})
      SELECT ${sql.join(values, sql`, `)}
      FROM ${jsonTable(chunk, { ...fields, place: (_, index) => index + 1 })} r ${filter}
      ON CONFLICT ${onConflict}`,
  );
}

function renumbering(name: HistoryName, tenantId: TenantId): Partial<Insertion> {
  // Every other seq is left unused, for `placePruningMark`.
  if (name === "events") return { replace: { seq: sql`${LAST_EVENT_SEQ} + 2 * r.place` } };
  if (name !== "deliveries") return { replace: { seq: null } };
  // A delivery whose event has not come yet is newer than the scan, and the change log brings both.
  return {
    replace: { event_seq: sql`e.seq`, last_bulk_seq: null },
    extraFields: ["event_environment", "event_id"],
    filter: sql`CROSS JOIN events e
      WHERE e.tenant_id = ${tenantId} AND e.environment = r.event_environment AND e.id = r.event_id`,
  };
}

/** The change log has no deletions. A hashed key says that its event's plain ones have gone. */
function dropReplacedKeys(tenantId: TenantId, { extra_keys = [] }: Rows): SQL[] {
  return Environment.options.flatMap((environment) => {
    const hashed = extra_keys.filter((row) => row.environment === environment && isHashed(row.key));
    const ids = hashed.map((row) => row.event_id);
    return ids.length > 0 ? deletePlainKeys({ tenantId, environment }, ids) : [];
  });
}

export function writeHistory(tenantId: TenantId, rows: Rows): SQL[] {
  const insertions = HISTORY_NAMES.flatMap((name) => {
    const { table, identity } = HISTORY_TABLES[name];
    return insertRows({
      name,
      table,
      identity,
      rows: rows[name] ?? [],
      ...renumbering(name, tenantId),
    });
  });
  return [...insertions, ...dropReplacedKeys(tenantId, rows)];
}

/**
 * The newest pruned event's seq decides which cursors have expired, and that event is gone. So it
 * gets the unused seq before the first event that was kept, or else a new one after them all.
 */
function placePruningMark(): { before: SQL[]; prunedSeq: SQL } {
  return {
    before: [
      sql`INSERT INTO sqlite_sequence (name, seq) SELECT 'events', 0
        WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'events')`,
      sql`UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'events'`,
    ],
    prunedSeq: sql`iif(r.pruned_seq = 0, 0, coalesce((SELECT seq - 1 FROM events
      WHERE tenant_id = r.tenant_id AND environment = r.environment AND id = r.first_kept_id),
      ${LAST_EVENT_SEQ}))`,
  };
}

/** Replaces the tenant's small tables with those of a last page. */
export function writeSmallTables(tenantId: TenantId, rows: Rows): SQL[] {
  const { before, prunedSeq } = placePruningMark();
  // Pruning starts over, since how far it had come was a seq too.
  const retention = {
    replace: { pruned_seq: prunedSeq, scan_seq: null, scan_time: null, due_at: null },
    extraFields: ["first_kept_id"],
  };
  return [
    ...before,
    ...SMALL_NAMES.flatMap((name) => [
      sql`DELETE FROM ${sql.raw(name)} WHERE tenant_id = ${tenantId}`,
      ...insertRows({
        name,
        table: SMALL_TABLES[name],
        rows: rows[name] ?? [],
        ...(name === "retention" && retention),
      }),
    ]),
  ];
}
