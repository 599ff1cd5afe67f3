import { sql } from "drizzle-orm";
import { sha256Hex } from "../../lib/bytes.js";
import type { AccountRef } from "../../platform/d1/db.js";

/*
 * An event can have four kinds of key, which are unique together across `events` and `extra_keys`. A key
 * that /v1 takes is stored as it came. The others are marked by a control character, which no caller's
 * key can hold, and only this file knows the marks.
 */

const ALIAS_START = "\n";
const EXPIRING_END = "\n";
const HASH_START = "\t";

/** An alias is a second name for an event, such as Svix's `eventId`. */
export const aliasKey = (alias: string): string => ALIAS_START + alias;

/** Svix's idempotency keys can be used again after a while, where those of /v1 never can. */
export const expiringKey = (key: string): string => key + EXPIRING_END;

/** A key may hold personal data from its event, as `cpf-111` does, so a withdrawal keeps only this hash. */
export async function hashOfKey(
  { tenantId, environment }: AccountRef,
  key: string,
): Promise<string> {
  return HASH_START + (await sha256Hex(JSON.stringify([tenantId, environment, key])));
}

/* These expressions read the column `key` of `extra_keys`. */
export const IS_HASHED_KEY = sql`instr(key, ${HASH_START}) = 1`;
export const IS_ALIAS_KEY = sql`instr(key, ${ALIAS_START}) = 1`;
export const ALIAS_IN_KEY = sql`substr(key, 2)`;
