import { type SQL, sql } from "drizzle-orm";
import type { SQLiteTable } from "drizzle-orm/sqlite-core";
import type { TenantId } from "../../../contract/ids.js";
import { utf8 } from "../../../lib/bytes.js";
import { chunksOf } from "../../../lib/chunks.js";
import { jsonTable, oneOf } from "../../../platform/d1/db.js";
import { assertion } from "../../../platform/d1/guards.js";
import { retention } from "../../../platform/tables/index.js";
import {
  type CopiedRow,
  type CopiedRows,
  columnsOf,
  HISTORY_NAMES,
  HISTORY_TABLES,
  type HistoryName,
  type HistoryTable,
  quoted,
} from "./tables.js";

/* These statements write the pages that read.sql.ts makes. Writing a page twice changes nothing. */

/** This is half of what D1 allows in one parameter. */
const CHUNK_BYTES = 1_000_000;

export const LAST_EVENT_SEQ = sql`(SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'events')`;

function inChunks(rows: CopiedRow[]): CopiedRow[][] {
  return chunksOf(rows, CHUNK_BYTES, (row) => utf8(JSON.stringify(row)).length);
}

/** Returns readers for `jsonTable` that give each field a column of the same name. */
function readersOf(fields: string[]): Record<string, (row: CopiedRow) => unknown> {
  return Object.fromEntries(fields.map((field) => [`"${field}"`, (row: CopiedRow) => row[field]]));
}

/** Makes a table of the rows, numbered by `place`. A lone row may be too large for one JSON parameter. */
function tableOf(rows: CopiedRow[], fields: string[]): SQL {
  const [first] = rows;
  if (first && rows.length === 1) {
    const values = fields.map((field) => sql`${first[field] ?? null} AS ${quoted([field])}`);
    return sql`(SELECT ${sql.join(values, sql`, `)}, 1 AS place)`;
  }
  return jsonTable(rows, { ...readersOf(fields), place: (_, index) => index + 1 });
}

export interface Insertion {
  name: string;
  table: SQLiteTable;
  rows: CopiedRow[];
  /** Gives these columns other values than the row `r` has. Null leaves a column to its default. */
  replace?: Record<string, SQL | null>;
  /** Names the rows' fields that are not columns of the table, but that `replace` or `filter` uses. */
  extraFields?: string[];
  /** This SQL follows `FROM … r`, and must have a WHERE clause. */
  filter?: SQL;
  /** A row that matches in these columns is updated, unless it is another tenant's. By default none is. */
  identity?: string[];
  encoded?: HistoryTable["encoded"];
}

/** Only the table's own column names reach the SQL. A column that an older backup lacks gets its default. */
export function insertRows(insertion: Insertion): SQL[] {
  const { name, table, rows, identity, encoded } = insertion;
  const { extraFields = [], filter = sql`WHERE true` } = insertion;
  const replace = { ...insertion.replace };
  if (encoded) replace[encoded.column] = encoded.write(sql.raw(`r."${encoded.field}"`));
  const fieldOf = (column: string): string => (column === encoded?.column ? encoded.field : column);
  const given = columnsOf(table).filter((column) => fieldOf(column) in (rows[0] ?? {}));
  const written = given.filter((column) => replace[column] !== null);
  const values = written.map((column) => replace[column] ?? sql.raw(`r."${column}"`));
  const updates = written
    .filter((column) => column !== "seq" && !identity?.includes(column))
    .map((column) => `"${column}" = excluded."${column}"`);
  const ifOwn = written.includes("tenant_id") ? sql`WHERE tenant_id = excluded.tenant_id` : sql``;
  const onConflict = identity
    ? sql`(${quoted(identity)}) DO UPDATE SET ${sql.raw(updates.join(", "))} ${ifOwn}`
    : sql`DO NOTHING`;
  return inChunks(rows).map(
    (chunk) => sql`INSERT INTO ${sql.raw(name)} (${quoted(written)})
      SELECT ${sql.join(values, sql`, `)}
      FROM ${tableOf(chunk, [...given.map(fieldOf), ...extraFields])} r ${filter}
      ON CONFLICT ${onConflict}`,
  );
}

function renumbering(name: HistoryName, tenantId: TenantId): Partial<Insertion> {
  // Every other seq is left unused, so that `writeRetention` can give one to a pruned event.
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

/** Format 2 let two tenants in different shards take one id. Their deliveries must never mix. */
function assertOwnEndpoints(tenantId: TenantId, endpoints: CopiedRow[]): SQL {
  const ids = oneOf(endpoints.map(({ id }) => id));
  return assertion(
    sql`NOT EXISTS (SELECT 1 FROM endpoints WHERE id IN ${ids} AND +tenant_id != ${tenantId})`,
    "name_taken",
  );
}

function deleteRows(name: HistoryName, rows: CopiedRow[]): SQL[] {
  if (rows.length === 0) return [];
  const { identity } = HISTORY_TABLES[name];
  const gone = jsonTable(rows, readersOf(identity));
  return [sql`DELETE FROM ${sql.raw(name)} WHERE (${quoted(identity)}) IN ${gone}`];
}

/** Writes a page's rows. It fails as `name_taken` if another tenant here has one of the endpoints' ids. */
export function writeHistory(
  tenantId: TenantId,
  rows: CopiedRows,
  deleted: CopiedRows = {},
): SQL[] {
  const insert = (name: HistoryName): SQL[] => {
    const { table, identity, encoded }: HistoryTable = HISTORY_TABLES[name];
    const renumbered = renumbering(name, tenantId);
    return insertRows({ name, table, identity, encoded, rows: rows[name] ?? [], ...renumbered });
  };
  return [
    assertOwnEndpoints(tenantId, rows.endpoints ?? []),
    ...HISTORY_NAMES.flatMap((name) => deleteRows(name, deleted[name] ?? [])),
    ...HISTORY_NAMES.flatMap(insert),
  ];
}

/**
 * Replaces the tenant's rows of `retention` with those of a last page. The newest pruned event's seq decides
 * which cursors have expired, but that event is gone. So it gets the unused seq before the first event that
 * was kept, or else a new seq after them all.
 */
export function writeRetention(tenantId: TenantId, { retention: rows = [] }: CopiedRows): SQL[] {
  const prunedSeq = sql`iif(r.pruned_seq = 0, 0, coalesce((SELECT seq - 1 FROM events
      WHERE tenant_id = r.tenant_id AND environment = r.environment AND id = r.first_kept_id),
      ${LAST_EVENT_SEQ}))`;
  return [
    sql`INSERT INTO sqlite_sequence (name, seq) SELECT 'events', 0
        WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'events')`,
    sql`UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'events'`,
    sql`DELETE FROM retention WHERE tenant_id = ${tenantId}`,
    ...insertRows({
      name: "retention",
      table: retention,
      rows,
      // Pruning starts over, since its cursor was a seq of the old shard.
      replace: { pruned_seq: prunedSeq, cursor_seq: null, scan_time: null, due_at: null },
      extraFields: ["first_kept_id"],
    }),
  ];
}
