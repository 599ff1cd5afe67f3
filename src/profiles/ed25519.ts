import { fromBase64, randomBytes, toBase64 } from "../lib/bytes.js";
import type { SigningKey } from "./signing.js";

/* Keys are written as in Standard Webhooks: `whsk_` or `whpk_`, and then base64. */

const SEED_BYTES = 32;
/** WebCrypto takes no raw private key. This DER header makes a seed into PKCS #8. */
const PKCS8_HEADER = fromBase64("MC4CAQAwBQYDK2VwBCIEIA==");
/** A private key holds the seed alone, or the seed and then the public key. */
const PRIVATE_KEY = /^whsk_([A-Za-z0-9+/]{43}=?|[A-Za-z0-9+/]{86}(==)?)$/;

export function generatePrivateKey(): string {
  return `whsk_${toBase64(randomBytes(SEED_BYTES))}`;
}

const bytesOf = (privateKey: string): Uint8Array => fromBase64(privateKey.slice("whsk_".length));

export function importPrivateKey(privateKey: string): Promise<SigningKey> {
  const pkcs8 = Uint8Array.of(...PKCS8_HEADER, ...bytesOf(privateKey).slice(0, SEED_BYTES));
  return crypto.subtle.importKey("pkcs8", pkcs8, "Ed25519", true, ["sign"]);
}

/** Returns null if the text is no private key, or if it includes a public key that doesn't match. */
export async function publicKeyOf(privateKey: string): Promise<string | null> {
  if (!PRIVATE_KEY.test(privateKey)) return null;
  const jwk = await crypto.subtle.exportKey("jwk", await importPrivateKey(privateKey));
  const base64url = (jwk as { x: string }).x;
  const derived = toBase64(fromBase64(base64url.replaceAll("-", "+").replaceAll("_", "/")));
  const given = toBase64(bytesOf(privateKey).slice(SEED_BYTES));
  return given === "" || given === derived ? `whpk_${derived}` : null;
}
