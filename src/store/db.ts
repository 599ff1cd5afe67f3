import { type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import type { Environment } from "../contract/common.js";
import type { TenantId } from "../contract/ids.js";
import { Fault } from "../lib/fault.js";
import { causeOf } from "../lib/log.js";
import { compile } from "./compile.js";

/** Whose data a query may touch. */
export interface Scope {
  tenantId: TenantId;
  environment: Environment;
}

/*
 * Two habits of SQLite run through the store's SQL. `CROSS JOIN` is an inner join whose tables
 * SQLite may not reorder, and `+column` keeps it from using that column's index. Both pin a query
 * to the plan that reads no more rows as history grows.
 */

export class Db {
  readonly orm: DrizzleD1Database;

  constructor(private readonly d1: D1Database) {
    this.orm = drizzle(d1, { casing: "snake_case" });
  }

  /**
   * One transaction and one round trip, returning each statement's rows as SQLite names them.
   * Drizzle's own `batch` can't take raw SQL with parameters.
   */
  async batch<Rows extends unknown[][] = unknown[][]>(queries: SQLWrapper[]): Promise<Rows> {
    const statements = queries.map((query) => {
      const compiled = compile(query);
      return this.d1.prepare(compiled.sql).bind(...compiled.params);
    });
    try {
      return (await this.d1.batch(statements)).map((result) => result.results) as Rows;
    } catch (cause) {
      throw new Fault("storage", cause);
    }
  }

  async all<Row>(query: SQLWrapper): Promise<Row[]> {
    const [rows] = await this.batch<[Row[]]>([query]);
    return rows;
  }

  async ping(): Promise<void> {
    await this.all(sql`SELECT 1`);
  }
}

export function isConstraintError(error: unknown): boolean {
  return causeOf(error).includes("constraint failed");
}

/** For a query in which only one table has these two columns, or with that table's alias. */
export function inScope({ tenantId, environment }: Scope, alias?: string): SQL {
  const table = sql.raw(alias ? `${alias}.` : "");
  return sql`${table}tenant_id = ${tenantId} AND ${table}environment = ${environment}`;
}

/** A list as one parameter, since a statement takes only 100. */
export function jsonEach(values: readonly unknown[]): SQL {
  return sql`json_each(${JSON.stringify(values)})`;
}

/**
 * A list as a table with named columns, bound as one parameter. Rows keep their order. An object
 * or array in a column arrives as JSON text.
 */
export function jsonTable<Row>(
  rows: readonly Row[],
  columns: Record<string, (row: Row) => unknown>,
): SQL {
  const readers = Object.values(columns);
  const names = Object.keys(columns).map((name, index) => `value ->> ${index} AS ${name}`);
  const values = rows.map((row) => readers.map((read) => read(row)));
  return sql`(SELECT ${sql.raw(names.join(", "))} FROM ${jsonEach(values)})`;
}

export function oneOf(values: readonly unknown[]): SQL {
  return sql`(SELECT value FROM ${jsonEach(values)})`;
}

/** For hot queries. SQLite compiles a statement anew on each run if its LIMIT is a bare parameter. */
export function limitTo(count: number): SQL {
  return sql`LIMIT 0 + ${count}`;
}

/** ` AND condition`, or nothing when the filter is not given. */
export function andIf(given: unknown, condition: SQL): SQL {
  return given === undefined ? sql`` : sql` AND ${condition}`;
}

/**
 * The distinct values of a column, as `value`, at one index seek each. `source` is a table with
 * an index, and a WHERE clause that fixes the index's columns up to `column`.
 */
export function distinctValues(column: string, source: SQL, after = "", before = "~"): SQL {
  const name = sql.raw(column);
  const next = (previous: SQL): SQL => sql`(
    SELECT ${name} FROM ${source} AND ${name} > ${previous} AND ${name} < ${before}
    ORDER BY ${name} LIMIT 1)`;
  return sql`(
    WITH RECURSIVE found(value) AS (
      SELECT ${next(sql`${after}`)}
      UNION ALL SELECT ${next(sql`found.value`)} FROM found WHERE value IS NOT NULL)
    SELECT value FROM found WHERE value IS NOT NULL)`;
}
