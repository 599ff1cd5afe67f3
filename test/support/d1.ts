import { env } from "cloudflare:workers";
import { expect, onTestFinished, vi } from "vitest";
import { placements } from "./clock.js";

/**
 * Counts what reaches the real D1, and can fail it. `fault` sees each query's SQL and binding, and returns
 * "before" to fail it unrun, or "after" to lose the answer to one that committed. `stall` can hold
 * a query up before it runs, and `afterQuery` its answer.
 */
export const d1 = {
  queries: 0,
  rowsRead: 0,
  rowsWritten: 0,
  /** By one query. */
  mostRowsRead: 0,
  largestBytes: 0,
  fault: null,
  faultsFired: 0,
  stall: null,
  afterQuery: null,
  /** Queries whose rows are left out of the counts. */
  uncounted: null,
  message: "",
};

export function resetCounts() {
  Object.assign(d1, { queries: 0, rowsRead: 0, rowsWritten: 0, mostRowsRead: 0, largestBytes: 0 });
}

/**
 * Fails the next `times` queries whose SQL matches. The test fails unless one did, since a pattern
 * that no longer matches would otherwise leave it passing with no fault at all.
 */
export function failQueries(pattern, when, times = Infinity) {
  let fired = 0;
  d1.fault = (sql) => {
    if (!pattern.test(sql)) return null;
    if (++fired === times) d1.fault = null;
    return when;
  };
  onTestFinished(() => expect(fired, `faults at ${pattern}`).toBeGreaterThan(0));
  return () => Object.assign(d1, { fault: null });
}

export const failOnce = (pattern, when) => failQueries(pattern, when, 1);

function assertWithinLimits({ statement, params }) {
  const longest = Math.max(0, ...params.map((value) => new Blob([String(value)]).size));
  if (params.length > 100 || statement.length > 100_000 || longest > 2_000_000) {
    throw new Error(`Over one of D1's limits: ${statement.slice(0, 80)}`);
  }
}

const unwatchedBatch = env.DB.batch.bind(env.DB);

const nameOf = (db) =>
  Object.keys(env).find((name) => /^(DB|SHARD_)/.test(name) && env[name] === db);

/** Fails every query to one database, until the function that it returns is called. */
export function failShard(name) {
  const before = d1.faultsFired;
  d1.message = "D1 DB is overloaded. Too many requests queued.";
  d1.fault = (_, binding) => binding === name && "before";
  return () => {
    d1.fault = null;
    expect(d1.faultsFired, `faults in ${name}`).toBeGreaterThan(before);
  };
}

function spy(prototype, method, statementsOf) {
  const real = prototype[method];
  vi.spyOn(prototype, method).mockImplementation(async function (...args) {
    const statements = statementsOf(this, args);
    statements.forEach(assertWithinLimits);
    d1.queries++;
    const sql = statements.map(({ statement }) => statement).join(";");
    if (d1.stall) await d1.stall(sql, nameOf(this));
    const when = d1.fault?.(sql, nameOf(this));
    if (when) d1.faultsFired++;
    if (when === "before") throw new Error(d1.message);
    const result = await real.apply(this, args);
    if (d1.afterQuery) await d1.afterQuery(sql);
    if (when === "after") throw new Error(d1.message);
    if (d1.uncounted?.test(sql)) return result;
    // `raw` returns no counts, so a read is made again to get them.
    const isUncounted = method === "raw" && /^\s*select/i.test(this.statement);
    for (const part of isUncounted ? await unwatchedBatch([this]) : [result].flat()) {
      d1.rowsRead += part?.meta?.rows_read ?? 0;
      d1.mostRowsRead = Math.max(d1.mostRowsRead, part?.meta?.rows_read ?? 0);
      d1.rowsWritten += part?.meta?.rows_written ?? 0;
    }
    d1.largestBytes = Math.max(d1.largestBytes, JSON.stringify(result).length);
    return result;
  });
}

export function watchD1() {
  resetCounts();
  Object.assign(d1, {
    fault: null,
    stall: null,
    afterQuery: null,
    uncounted: null,
    faultsFired: 0,
    message: "D1_ERROR: Network connection lost.",
  });
  spy(Object.getPrototypeOf(env.DB), "batch", (_, [statements]) => statements);
  for (const method of ["all", "run", "raw"]) {
    spy(Object.getPrototypeOf(env.DB.prepare("SELECT 1")), method, (statement) => [statement]);
  }
}

export async function rowsIn(shard, sql, ...params) {
  const { results } = await env[shard]
    .prepare(sql)
    .bind(...params)
    .all();
  return results;
}

export const rows = (sql, ...params) => rowsIn("DB", sql, ...params);

/** Returns the text that these bytes hold. It uses none of Recado's code, so that a fault there hides nothing. */
export function expand(bytes, format) {
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream(format));
  return new Response(stream).text();
}

/** D1 gives a blob as an array. All but a segment's hashes must be compressed, or the dump fails. */
function readBlob(column, value) {
  const bytes = Uint8Array.from(value);
  return column === "hashes" ? bytes.toHex() : expand(bytes, "deflate-raw");
}

/** Every row of every table, as one text, in which compressed bodies are expanded. */
export async function dump(shard = "DB") {
  const names = await rowsIn(
    shard,
    "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_cf*'",
  );
  const reads = names.map(({ name }) => env[shard].prepare(`SELECT * FROM ${name}`));
  const tables =
    reads.length > 0 ? (await env[shard].batch(reads)).map(({ results }) => results) : [];
  for (const row of tables.flat()) {
    for (const column in row) {
      if (Array.isArray(row[column])) row[column] = await readBlob(column, row[column]);
    }
  }
  return JSON.stringify(tables);
}

/** Stores `count` events, each with one delivery in `state`, faster than the API could. */
export async function seed(account, endpointId, count, state) {
  const attempts = state === "queued" ? 0 : 1;
  const due = ["queued", "retry"].includes(state) ? Date.now() : null;
  const [{ shard, epoch }] = await rows("SELECT * FROM tenants WHERE id = ?", account.id);
  placements.set(endpointId, { tenantId: account.id, shard, epoch });
  const db = env[shard];
  await db.batch([
    db
      .prepare(
        `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
       INSERT INTO events (tenant_id, environment, id, type, created_at, received_at, size, stored_body)
       SELECT ?2, ?3, ?4 || i, 'order.paid', '', ?5, 50, json_object('id', ?4 || i) FROM n`,
      )
      .bind(count, account.id, account.environment, `seed-${crypto.randomUUID()}-`, Date.now()),
    db
      .prepare(
        `INSERT INTO deliveries (event_seq, endpoint_id, id, state, attempt_count, next_attempt_at)
       SELECT seq, ?1, printf('ent_%012x%020x', received_at, seq), ?2, ?3, ?4 FROM events ORDER BY seq DESC LIMIT ?5`,
      )
      .bind(endpointId, state, attempts, due, count),
  ]);
}
