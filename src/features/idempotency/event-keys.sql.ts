import { sha256Hex } from "../../lib/bytes.js";
import type { AccountRef } from "../../platform/d1/db.js";

/*
 * An idempotency key or an alias may say what its event said, as `cpf-111` does. So a withdrawal
 * replaces each with its hash, in `extra_keys`, where a later publish with that key still finds it.
 */

/** No caller's key can start like this. */
export const HASH_MARK = "\t";

export async function hashOfKey(
  { tenantId, environment }: AccountRef,
  key: string,
): Promise<string> {
  return HASH_MARK + (await sha256Hex(JSON.stringify([tenantId, environment, key])));
}
