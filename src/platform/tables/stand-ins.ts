import { type SQL, sql } from "drizzle-orm";
import type { EventId } from "../../contract/ids.js";

/*
 * To resend an archived event, a delivery needs a row of `events`. That row is a stand-in: it is sent under
 * the event's id, but it is no event of its own, so it is not polled, listed, counted or archived.
 *
 * Its stored id is `~<the event's id> <the event's time>`. No publisher can choose such an id, so a stand-in
 * claims none, and `~` sorts last, so an account's stand-ins are one range of `events_by_id`. In the SQL
 * below, `event` is an alias of `events`.
 */

export function standInId(id: EventId, receivedAt: number): EventId {
  return `~${id} ${receivedAt}` as EventId;
}

/** This reads no index, so use it to leave stand-ins out. */
export function isStandIn(event: string): SQL {
  return sql.raw(`(+${event}.id >= '~')`);
}

/** Matches the stand-ins of the event with this id, or all of them, as a range of `events_by_id`. */
export function amongStandIns(event: string, id?: string | SQL): SQL {
  const stored = sql.raw(`${event}.id`);
  return id === undefined
    ? sql`${stored} >= '~'`
    : sql`${stored} > '~' || ${id} || ' ' AND ${stored} < '~' || ${id} || '!'`;
}

/** Selects the id that receivers and users know the event by. */
export function publicIdOf(event: string): SQL {
  const stored = sql.raw(`${event}.id`);
  return sql`iif(${isStandIn(event)}, substr(${stored}, 2, instr(${stored}, ' ') - 2), ${stored})`;
}

/** Selects the time at which a stand-in's event was received. */
export function originalTimeOf(event: string): SQL {
  return sql.raw(`CAST(substr(${event}.id, instr(${event}.id, ' ') + 1) AS INTEGER)`);
}
