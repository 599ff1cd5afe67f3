import { type SQL, sql } from "drizzle-orm";
import type { EventId } from "../../contract/ids.js";
import type { AccountInShard } from "../../platform/d1/databases.js";
import { inAccount } from "../../platform/d1/db.js";
import { failedGuard } from "../../platform/d1/guards.js";
import { CursorError } from "../../platform/d1/paging.js";

/*
 * A cursor is an event's id, and in three cases an id alone doesn't say where a poller stands.
 *
 * - A pending delivery has kept its event beyond newer ones. A poller that has stood there since
 *   before those were pruned has missed them, and one that was served it since has not.
 * - The newest pruned id has been published again, and may mean the old event or the new.
 * - An older pruned id has been published again, and nothing stored says that it ever was there.
 *
 * For the first two, how far a credential has come is noted when a page holds such an event. For the
 * third, the ids that publishers chose are noted from each reader's last page. Other pages write nothing.
 */

/** An account, and the key that polls it. */
export interface Poller extends AccountInShard {
  keyId: string;
  /** The types that it asks for. */
  pattern: string;
}

function readerOf({ keyId, pattern }: Poller): string {
  return `${keyId} ${pattern}`;
}

/** Of `events e`: a poller was served its id before it was received, and this one has not been since. */
function isNamesake(poller: Poller): SQL {
  const pages = sql`SELECT 1 FROM poller_pages p WHERE ${inAccount(poller, "p")}
    AND instr(p.event_ids, json_quote(e.id))`;
  return sql`(e.named_by IS NOT NULL AND EXISTS (${pages} AND p.ends_at < e.received_at)
    AND NOT EXISTS (${pages} AND p.ends_at >= e.received_at AND p.reader = ${readerOf(poller)}))`;
}

export interface Position {
  seq: number;
  time: number;
  /** Of an event that is still stored, if its publisher chose it. */
  ownId?: EventId | null;
}

/** The newest pruned event. A cursor before it has missed something. */
export interface Pruned extends Position {
  id: EventId | null;
  /** The furthest event that this poller has been served since that was pruned. */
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

/** The cursor is noted too, since the poller stays on it if this page never arrives. */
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
    // Polling goes on through the seconds in which a move refuses writes.
    if (!failedGuard(error, "wrong_shard")) throw error;
  }
}

/** Notes how far a poller has come, if the page that it is being served calls for that. */
export async function noteServed(poller: Poller, served: Served[], pruned: Pruned): Promise<void> {
  const last = served.findLast(({ seq, id }) => seq < pruned.seq || id === pruned.id);
  if (!last || last.seq <= pruned.servedSeq) return;
  await poller.shard.all(sql`INSERT OR REPLACE INTO poller_places (tenant_id, environment, key_id, event_id, pruned_id, pruned_time)
    VALUES (${poller.tenantId}, ${poller.environment}, ${poller.keyId}, ${last.id}, ${pruned.id}, ${pruned.time})`);
}
