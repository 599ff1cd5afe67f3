import { type SQL, sql } from "drizzle-orm";
import type { Attempt } from "../../contract/deliveries.js";
import type { EventId } from "../../contract/ids.js";
import { ERASED_BODY } from "../../platform/bodies.js";
import type { AccountInShard } from "../../platform/d1/databases.js";
import { inAccount, jsonTable, oneOf } from "../../platform/d1/db.js";
import { isWithdrawn } from "../../platform/tables/row-states.js";
import type { SegmentLine } from "../archive/segment.js";
import { cancelDeliveries } from "../deliveries/transitions.sql.js";
import { hashOfKey, IS_HASHED_KEY } from "../idempotency/event-keys.js";

/*
 * A withdrawal erases an event's body, fingerprint, reference and channels, and whatever may quote it in
 * the attempts to deliver it. It replaces the event's idempotency keys and alias with their hashes.
 *
 * It keeps the event's row, with its id, type and times, so that the id and the keys can't be used again. It
 * also keeps the deliveries and the rest of each attempt, but cancels the deliveries that are pending.
 *
 * The body and the reference must go. A size of 0 is what marks an event as withdrawn, and a
 * job finds its next page by the references that remain. An event that is marked is not erased again.
 */

/** Returns the statements that withdraw these events. The caller runs them in one transaction. */
export async function withdrawStatements(account: AccountInShard, ids: EventId[]): Promise<SQL[]> {
  const isChosen = sql`${inAccount(account)} AND id IN ${oneOf(ids)} AND NOT ${isWithdrawn("events")}`;
  const ofChosen = sql`event_seq IN (SELECT seq FROM events WHERE ${isChosen})`;
  return [
    cancelDeliveries(ofChosen),
    sql`UPDATE deliveries SET is_withdrawn = true, attempts = (
        SELECT json_group_array(${erasedAttempt(sql`value`)}) FROM json_each(attempts))
      WHERE ${ofChosen}`,
    sql`UPDATE events SET ${ERASED_BODY}, fingerprint = NULL, reference = NULL, channels = NULL
      WHERE ${isChosen}`,
    ...(await hashKeys(account, ids)),
  ];
}

/** Does in SQL what `withoutQuotes` does. Attempts that end after a withdrawal get this too. */
export function erasedAttempt(attempt: SQL): SQL {
  const mayQuote = sql`coalesce(${attempt} ->> 'render_version', ${attempt} ->> 'status_code') IS NOT NULL`;
  const unquoted = sql`iif(${mayQuote}, json_remove(${attempt}, '$.error_detail', '$.routed_to'), ${attempt})`;
  return sql`json_set(${unquoted}, '$.response_body', NULL)`;
}

/** Drops what may quote an attempt's event: what the receiver answered, and what a script said or chose. */
export function withoutQuotes<Erased extends Omit<Attempt, "url">>(attempt: Erased): Erased {
  // Beside a status code, `error_detail` holds a service's own words.
  const mayQuote = attempt.render_version !== undefined || attempt.status_code !== null;
  const unquoted = mayQuote && { error_detail: undefined, routed_to: undefined };
  return { ...attempt, ...unquoted, response_body: null };
}

/** Erases from a line of the archive what `withdrawStatements` erases from D1. No line has a pending delivery. */
export function erasedLine(line: SegmentLine): SegmentLine {
  const deliveries = line.deliveries.map((delivery) => ({
    ...delivery,
    reference: null,
    withdrawn: true,
    attempts: delivery.attempts.map(withoutQuotes),
  }));
  return { ...line, body: null, reference: null, channels: null, deliveries };
}

/** A job that has ended keeps its selection, without the reference. */
export function erasedSelection(selection: object): object {
  return { ...selection, reference: undefined };
}

/** Returns the statements that replace these events' keys with their hashes. */
async function hashKeys(account: AccountInShard, ids: EventId[]): Promise<SQL[]> {
  const hasKey = sql`${inAccount(account)} AND id IN ${oneOf(ids)} AND +idempotency_key IS NOT NULL`;
  const plainExtras = sql`extra_keys INDEXED BY extra_keys_by_event
    WHERE ${inAccount(account)} AND event_id IN ${oneOf(ids)} AND NOT (${IS_HASHED_KEY})`;
  const plain = await account.shard.all<{ id: EventId; key: string }>(sql`
    SELECT id, idempotency_key AS key FROM events WHERE ${hasKey}
    UNION ALL SELECT event_id, key FROM ${plainExtras}`);
  const hashed = jsonTable(
    await Promise.all(
      plain.map(async ({ id, key }) => ({ id, key: await hashOfKey(account, key) })),
    ),
    { id: ({ id }) => id, key: ({ key }) => key },
  );
  return [
    sql`INSERT OR REPLACE INTO extra_keys (tenant_id, environment, key, event_id)
      SELECT e.tenant_id, e.environment, hashed.key, e.id FROM ${hashed} hashed CROSS JOIN events e
      WHERE ${inAccount(account, "e")} AND e.id = hashed.id`,
    // A key that a replay has added since the read above is kept, so that it can never be used again.
    sql`DELETE FROM ${plainExtras} AND +key IN ${oneOf(plain.map(({ key }) => key))}`,
    sql`UPDATE events SET idempotency_key = NULL WHERE ${hasKey}`,
  ];
}
