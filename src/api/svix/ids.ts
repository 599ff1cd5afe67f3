import { z } from "zod";
import { randomBytes, toHex } from "../../lib/bytes.js";
import { SECOND } from "../../lib/time.js";

const KSUID_EPOCH = 1_400_000_000;
const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

let idCount = 0;

/**
 * Makes what follows the prefix in Svix's ids: 20 bytes in base 62, the first four of them seconds. New
 * ids therefore sort by time among imported ones. A counter orders the ids of one instant.
 */
export function newKsuid(): string {
  const now = Date.now();
  const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, "0");
  const time = hex(Math.floor(now / SECOND) - KSUID_EPOCH, 8) + hex((now % SECOND) * 65, 4);
  let rest = BigInt(`0x${time}${hex(idCount++ % 0x1000000, 6)}${toHex(randomBytes(11))}`);
  let text = "";
  for (; text.length < 27; rest /= 62n) text = DIGITS[Number(rest % 62n)] + text;
  return text;
}

/** Makes the field, which Svix lacks, with which an import keeps an id. */
export function importedId(prefix: string): z.ZodOptional<z.ZodString> {
  return z
    .string()
    .regex(new RegExp(`^${prefix}_[A-Za-z0-9]{1,50}$`), `must be ${prefix}_ and letters or digits`)
    .optional()
    .describe("Recado's own field: the id to keep in an import. It needs tenants:write.");
}

/** Makes the schema of a uid, which is a caller's own name for something whose ids start with `prefix`. */
export function uidBeside(prefix: string): z.ZodString {
  return z
    .string()
    .regex(/^[\w.-]{1,256}$/, "must be 1 to 256 of A-Za-z0-9_.-")
    .refine((uid) => !uid.startsWith(`${prefix}_`), `can't start with ${prefix}_, as ids do`);
}
