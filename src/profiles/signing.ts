import { randomBytes, toBase64, utf8 } from "../lib/bytes.js";
import type { Message, Scheme, Signature } from "./profile.js";

export type SigningKey = Awaited<ReturnType<typeof crypto.subtle.importKey>>;

/** Makes a secret that suits every scheme. */
export function generateSecret(): string {
  return `whsec_${toBase64(randomBytes(32))}`;
}

export async function importSecret(scheme: Scheme, secret: string): Promise<SigningKey> {
  const key = scheme.keyOf(secret);
  if (!key) throw new Error(`The secret ${scheme.secretRule.en}.`);
  return crypto.subtle.importKey("raw", key, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
}

export interface Signer {
  scheme: Scheme;
  prefix: string;
  /** The newest key comes first. */
  keys: SigningKey[];
}

/** Returns the headers that identify and sign one request. */
export async function signedHeaders(
  { scheme, prefix, keys }: Signer,
  message: Message,
  body: string,
): Promise<Record<string, string>> {
  const content = utf8(scheme.preamble(message) + body);
  const signatures: Signature[] = [];
  for (const key of keys) {
    const { name } = key.algorithm;
    const bytes = new Uint8Array(await crypto.subtle.sign(name, key, content));
    signatures.push({ signing: name === "HMAC" ? "hmac" : "ed25519", bytes });
  }
  const headers: Record<string, string> = {};
  for (const [name, write] of Object.entries(scheme.headers)) {
    headers[`${prefix}-${name}`] = write(message, signatures);
  }
  return headers;
}

/** Returns the secrets that sign now: the current one, and retired ones until their overlap ends. */
export function liveSecrets<Secret extends { expiresAt: number | null }>(
  secrets: Secret[],
): Secret[] {
  return secrets.filter(({ expiresAt }) => expiresAt === null || expiresAt > Date.now());
}
