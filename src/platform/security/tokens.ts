import { randomBytes, sha256Hex, toHex, utf8 } from "../../lib/bytes.js";

/** Makes a bearer secret with 192 random bits. Only its SHA-256 hash is stored. */
export function newToken(prefix: string): string {
  return prefix + toHex(randomBytes(24));
}

/** Compares hashes, because `timingSafeEqual` throws on unequal lengths. */
export async function sameToken(given: string, expected: string): Promise<boolean> {
  const [a, b] = await Promise.all([sha256Hex(given), sha256Hex(expected)]);
  return crypto.subtle.timingSafeEqual(utf8(a), utf8(b));
}
