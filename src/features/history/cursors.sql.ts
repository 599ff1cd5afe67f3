import { type SQL, sql } from "drizzle-orm";
import type { EventId } from "../../contract/ids.js";
import type { AccountInShard } from "../../platform/d1/databases.js";
import { inAccount } from "../../platform/d1/db.js";
import { failedGuard } from "../../platform/d1/guards.js";
import { CursorError } from "../../platform/d1/paging.js";

/*
 * A cursor is an event's id. In three cases the id alone doesn't say how far a poller has read.
 *
 * - A pending delivery has kept its event while newer ones were pruned. A poller whose cursor has been there
 *   since before the pruning has missed those, and a poller that was served it since has not.
 * - The newest pruned id has been published again, and may mean the old event or the new.
 * - An older pruned id has been published again, and nothing stored says that it was used before.
 *
 * For the first two, `noteServed` records a key's progress when a page holds such an event. For the third,
 * `notePage` records the ids that publishers chose from each reader's last page. Other pages write nothing.
 */

/** A poller is an account together with the key that polls it. */
export interface Poller extends AccountInShard {
  keyId: string;
  /** The poller asks for the event types that match this pattern. */
  pattern: string;
}

function readerOf({ keyId, pattern }: Poller): string {
  return `${keyId} ${pattern}`;
}

/** Tests that the id of `events e` was served before `e` was received, and not to this poller since. */
function isNamesake(poller: Poller): SQL {
  const pages = sql`SELECT 1 FROM poller_pages p WHERE ${inAccount(poller, "p")}
    AND instr(p.event_ids, json_quote(e.id))`;
  return sql`(e.named_by IS NOT NULL AND EXISTS (${pages} AND p.ends_at < e.received_at)
    AND NOT EXISTS (${pages} AND p.ends_at >= e.received_at AND p.reader = ${readerOf(poller)}))`;
}

export interface Position {
  seq: number;
  time: number;
  /** This is the event's id, if the event is still stored and its publisher chose the id. */
  ownId?: EventId | null;
}

/** Describes the newest pruned event. A cursor before it has missed something. */
export interface Pruned extends Position {
  id: EventId | null;
  /** This is the furthest event that the poller has been served since that pruning. */
  servedSeq: number;
}

export function selectPruned(poller: Poller): SQL {
  return sql`SELECT pruned_seq AS seq, pruned_time AS time, pruned_id AS id, coalesce((
      SELECT e.seq FROM poller_places p CROSS JOIN events e
      WHERE ${inAccount(poller, "p")} AND p.key_id = ${poller.keyId}
        AND p.pruned_id = r.pruned_id AND p.pruned_time = r.pruned_time
        AND ${inAccount(poller, "e")} AND e.id = p.event_id), 0) AS servedSeq
    FROM retention r WHERE ${inAccount(poller, "r")}`;
}

export async function findPosition(
  poller: Poller,
  id: string,
  order: "asc" | "desc",
): Promise<Position> {
  const [[event], [pruned]] = await poller.shard.batch<
    [(Position & { isNamesake: number })[], Pruned[]]
  >([
    sql`SELECT seq, received_at AS time, iif(named_by IS NULL, NULL, id) AS ownId, ${isNamesake(poller)} AS isNamesake
      FROM events e WHERE ${inAccount(poller, "e")} AND id = ${id}`,
    selectPruned(poller),
  ]);
  if (pruned?.id === id && (!event || (order === "asc" && pruned.servedSeq < event.seq)))
    return pruned;
  if (!event) throw new CursorError("unknown");
  if (event.isNamesake && order === "asc") throw new CursorError("overtaken");
  return event;
}

export function assertNotOvertaken(cursor: Position, pruned: Pruned): void {
  if (cursor.seq < pruned.seq && cursor.seq > pruned.servedSeq) throw new CursorError("overtaken");
}

export interface Served extends Position {
  id: EventId;
  hasOwnId: number;
}

/** Records the page's publisher-chosen ids, and the cursor, which the poller keeps if the page is lost. */
export async function notePage(
  poller: Poller,
  cursor: Position | undefined,
  served: Served[],
): Promise<void> {
  const ids = served.filter(({ hasOwnId }) => hasOwnId).map(({ id }) => id);
  if (ids.length === 0) return;
  if (cursor?.ownId) ids.push(cursor.ownId);
  try {
    await poller.shard.all(sql`INSERT INTO poller_pages (tenant_id, environment, reader, event_ids, ends_at)
      VALUES (${poller.tenantId}, ${poller.environment}, ${readerOf(poller)}, ${JSON.stringify(ids)},
        ${served.at(-1)?.time})
      ON CONFLICT DO UPDATE SET event_ids = excluded.event_ids, ends_at = excluded.ends_at`);
  } catch (error) {
    // Polling goes on during the seconds in which a move has fenced the tenant.
    if (!failedGuard(error, "wrong_shard")) throw error;
  }
}

/** Records how far a poller has read, if its page holds an event older than the pruned one, or with its id. */
export async function noteServed(poller: Poller, served: Served[], pruned: Pruned): Promise<void> {
  const last = served.findLast(({ seq, id }) => seq < pruned.seq || id === pruned.id);
  if (!last || last.seq <= pruned.servedSeq) return;
  await poller.shard.all(sql`INSERT OR REPLACE INTO poller_places (tenant_id, environment, key_id, event_id, pruned_id, pruned_time)
    VALUES (${poller.tenantId}, ${poller.environment}, ${poller.keyId}, ${last.id}, ${pruned.id}, ${pruned.time})`);
}
