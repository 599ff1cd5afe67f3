import { type SQL, sql } from "drizzle-orm";
import type { EventId } from "../../contract/ids.js";
import type { AccountInShard } from "../../platform/d1/databases.js";
import { inAccount, jsonTable, oneOf } from "../../platform/d1/db.js";
import { isWithdrawn } from "../../platform/tables/row-states.js";
import { cancelDeliveries } from "../deliveries/transitions.sql.js";
import { hashOfKey, IS_HASHED_KEY } from "../idempotency/event-keys.js";

/* All that a withdrawal erases is decided here. */

/** A withdrawn event keeps its row, so that its id and keys stay taken, and loses all that it said. */
export async function withdrawStatements(account: AccountInShard, ids: EventId[]): Promise<SQL[]> {
  const isChosen = sql`${inAccount(account)} AND id IN ${oneOf(ids)} AND NOT ${isWithdrawn("events")}`;
  const ofChosen = sql`event_seq IN (SELECT seq FROM events WHERE ${isChosen})`;
  return [
    cancelDeliveries(ofChosen),
    sql`UPDATE deliveries SET is_withdrawn = true, attempts = (
        SELECT json_group_array(${erasedAttempt(sql`value`)}) FROM json_each(attempts))
      WHERE ${ofChosen}`,
    sql`UPDATE events SET body = '', size = 0, fingerprint = NULL, reference = NULL, channels = NULL
      WHERE ${isChosen}`,
    ...(await hashKeys(account, ids)),
  ];
}

/** A receiver's answer may quote the event. An attempt that ends after the withdrawal is erased too. */
export function erasedAttempt(attempt: SQL): SQL {
  return sql`json_set(${attempt}, '$.response_body', NULL)`;
}

/** The statements that leave these events with only the hashes of their keys. */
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
    // A key that a replay has added since the read stays, so that it is never free to be used again.
    sql`DELETE FROM ${plainExtras} AND +key IN ${oneOf(plain.map(({ key }) => key))}`,
    sql`UPDATE events SET idempotency_key = NULL WHERE ${hasKey}`,
  ];
}
