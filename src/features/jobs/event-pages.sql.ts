import { type SQL, sql } from "drizzle-orm";
import type { EventId } from "../../contract/ids.js";
import type { AccountInShard } from "../../platform/d1/databases.js";
import { inAccount } from "../../platform/d1/db.js";
import type { TimeRange } from "../../platform/d1/seq-range.js";

/* A job pages through a period's events with a cursor of a time and an id, since a move keeps both. */

export const EVENTS_PER_STEP = 200;

export interface EventCursor {
  id: EventId;
  receivedAt: number;
}

export interface JobEvents {
  /** These are the page's events that meet the condition. */
  ids: EventId[];
  /** The cursor is null at the end of the period. */
  next: EventCursor | null;
}

/** Selects a bounded number of events, however few of them meet `condition`, which names each event `e`. */
export function selectEventPage(
  account: AccountInShard,
  period: Required<TimeRange>,
  after: EventCursor | null,
  condition: SQL,
): SQL {
  const afterSeq = sql`coalesce((SELECT seq FROM events WHERE ${inAccount(account)} AND id = ${after?.id ?? ""}
    AND received_at = ${after?.receivedAt ?? 0}), 0)`;
  return sql`SELECT e.seq, e.id, e.received_at AS receivedAt, (${condition}) AS isWanted
    FROM events e INDEXED BY events_by_time
    WHERE ${inAccount(account, "e")} AND e.received_at BETWEEN ${after?.receivedAt ?? period.from} AND ${period.to}
      AND +e.seq > ${afterSeq}
    ORDER BY e.received_at, e.seq LIMIT ${EVENTS_PER_STEP}`;
}

export async function readEventPage(
  account: AccountInShard,
  period: Required<TimeRange>,
  after: EventCursor | null,
  condition: SQL,
): Promise<JobEvents> {
  const rows = await account.shard.all<EventCursor & { isWanted: number }>(
    selectEventPage(account, period, after, condition),
  );
  const last = rows.length === EVENTS_PER_STEP ? rows.at(-1) : undefined;
  return {
    ids: rows.filter((row) => row.isWanted).map((row) => row.id),
    next: last ? { id: last.id, receivedAt: last.receivedAt } : null,
  };
}
