import { type SQL, sql } from "drizzle-orm";
import type { EventId } from "../../contract/ids.js";
import { sha256Hex } from "../../lib/bytes.js";
import type { Shard } from "../../platform/d1/databases.js";
import { inScope, jsonTable, oneOf, type Scope } from "../../platform/d1/db.js";

/*
 * An idempotency key or an alias may say what its event said, as `cpf-111` does. So a withdrawal
 * replaces each with its hash, in `extra_keys`, where a later publish with that key still finds it.
 */

/** No caller's key can start like this. */
const HASH_MARK = "\t";

export async function hashOfKey({ tenantId, environment }: Scope, key: string): Promise<string> {
  return HASH_MARK + (await sha256Hex(JSON.stringify([tenantId, environment, key])));
}

/** The statements that leave these events with only the hashes of their keys. */
export async function hashKeys(shard: Shard, scope: Scope, ids: EventId[]): Promise<SQL[]> {
  const hasKey = sql`${inScope(scope)} AND id IN ${oneOf(ids)} AND +idempotency_key IS NOT NULL`;
  const plainExtras = sql`extra_keys INDEXED BY extra_keys_by_event
    WHERE ${inScope(scope)} AND event_id IN ${oneOf(ids)} AND instr(key, ${HASH_MARK}) != 1`;
  const plain = await shard.all<{ id: EventId; key: string }>(sql`
    SELECT id, idempotency_key AS key FROM events WHERE ${hasKey}
    UNION ALL SELECT event_id, key FROM ${plainExtras}`);
  const hashed = jsonTable(
    await Promise.all(plain.map(async ({ id, key }) => ({ id, key: await hashOfKey(scope, key) }))),
    { id: ({ id }) => id, key: ({ key }) => key },
  );
  return [
    sql`INSERT OR REPLACE INTO extra_keys (tenant_id, environment, key, event_id)
      SELECT e.tenant_id, e.environment, hashed.key, e.id FROM ${hashed} hashed CROSS JOIN events e
      WHERE ${inScope(scope, "e")} AND e.id = hashed.id`,
    // A key that a replay has added since the read stays, so that it is never free to be used again.
    sql`DELETE FROM ${plainExtras} AND +key IN ${oneOf(plain.map(({ key }) => key))}`,
    sql`UPDATE events SET idempotency_key = NULL WHERE ${hasKey}`,
  ];
}
