import { type SQL, sql } from "drizzle-orm";
import type { EventId } from "../../contract/ids.js";
import { OPERATOR } from "../../contract/tenants.js";
import type { Shard } from "../../platform/d1/databases.js";
import { type AccountRef, jsonTable } from "../../platform/d1/db.js";
import { isWithdrawn } from "../../platform/tables/row-states.js";
import { maskUrlChange } from "../audit/audit.sql.js";
import { withdrawStatements } from "../withdrawal/erasing.sql.js";

/*
 * Format 2 kept data that it should have erased: the keys of withdrawn events, the notices about erased
 * tenants, and the paths of URLs in the audit. No index finds those, so a scrub scans the tables once, in
 * steps. A migration starts a scrub, and so does a restore, or a move out of a shard with one unfinished.
 */

const TABLES = ["events", "audit", "directory_audit"];
const STEP_ROWS = 1000;

interface Scrub {
  tableName: string;
  afterRowid: number;
  dueAt: number;
}

interface Step {
  work: SQL[];
  /** This is undefined once the scan has reached the end of the table. */
  lastRowid?: number;
}

export async function findScrub(shard: Shard): Promise<Scrub | undefined> {
  const [scrub] = await shard.all<Scrub>(sql`
    SELECT table_name AS tableName, after_rowid AS afterRowid, due_at AS dueAt FROM scrubs`);
  return scrub;
}

export async function startScrub(shard: Shard): Promise<void> {
  await shard.all(sql`INSERT OR REPLACE INTO scrubs (id, due_at)
    VALUES (1, coalesce((SELECT due_at FROM scrubs), 0))`);
}

async function scrubEvents(shard: Shard, afterSeq: number): Promise<Step> {
  const isOrphanedNotice = sql`e.tenant_id = ${OPERATOR} AND e.reference IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM tenants WHERE id = e.reference AND created_at <= e.received_at)`;
  const events = await shard.all<AccountRef & { seq: number; id: EventId; isWanted: number }>(sql`
    SELECT seq, tenant_id AS tenantId, environment, id, ${isWithdrawn("e")} OR (${isOrphanedNotice}) AS isWanted
    FROM events e WHERE seq > ${afterSeq} ORDER BY seq LIMIT ${STEP_ROWS}`);
  const wanted = events.filter(({ isWanted }) => isWanted);
  const [first] = wanted;
  if (!first) return { work: [], lastRowid: events.at(-1)?.seq };
  // A withdrawal covers one account, so the step ends before the first wanted event of another account.
  const foreign = wanted.find(
    (event) => event.tenantId !== first.tenantId || event.environment !== first.environment,
  );
  const ids = wanted.filter(({ seq }) => seq < (foreign?.seq ?? Infinity)).map(({ id }) => id);
  return {
    work: await withdrawStatements({ ...first, shard }, ids),
    lastRowid: foreign ? foreign.seq - 1 : events.at(-1)?.seq,
  };
}

async function scrubAudit(shard: Shard, { tableName, afterRowid }: Scrub): Promise<Step> {
  const table = sql.identifier(tableName);
  const entries = await shard.all<{ rowid: number; id: string; url: string | null }>(sql`
    SELECT rowid, id, changes -> '$.url' AS url FROM ${table}
    WHERE rowid > ${afterRowid} ORDER BY rowid LIMIT ${STEP_ROWS}`);
  const masked = jsonTable(
    entries.flatMap(({ id, url }) => (url ? { id, url: maskUrlChange(JSON.parse(url)) } : [])),
    { id: ({ id }) => id, url: ({ url }) => url },
  );
  const update = sql`UPDATE ${table} AS entry SET changes = json_set(changes, '$.url', json(masked.url))
    FROM ${masked} masked WHERE entry.id = masked.id`;
  return { work: [update], lastRowid: entries.at(-1)?.rowid };
}

export async function takeScrubStep(shard: Shard, scrub: Scrub): Promise<void> {
  const { tableName, afterRowid } = scrub;
  const { work, lastRowid } = await (tableName === "events"
    ? scrubEvents(shard, afterRowid)
    : scrubAudit(shard, scrub));
  const nextTable = lastRowid === undefined ? TABLES[TABLES.indexOf(tableName) + 1] : tableName;
  // The scrub may have been restarted meanwhile, and then its cursor must not be advanced.
  const isUnmoved = sql`table_name = ${tableName} AND after_rowid = ${afterRowid}`;
  await shard.batch([
    ...work,
    nextTable
      ? sql`UPDATE scrubs SET table_name = ${nextTable}, after_rowid = ${lastRowid ?? 0} WHERE ${isUnmoved}`
      : sql`DELETE FROM scrubs WHERE ${isUnmoved}`,
  ]);
}
