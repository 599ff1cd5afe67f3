/** Verifies Recado's webhooks with WebCrypto alone, in Node, Workers and elsewhere. */

export type Profile = "standard" | "loja" | "qorvie";

export type Refusal =
  | "invalid_secret"
  | "body_not_raw"
  | "missing_header"
  | "malformed_header"
  | "timestamp_out_of_tolerance"
  | "signature_mismatch";

export class VerificationError extends Error {
  override readonly name = "VerificationError";

  constructor(
    readonly code: Refusal,
    message: string,
  ) {
    super(message);
  }
}

export interface VerifyOptions {
  /** The endpoint's secret. Give several while you change over from one to another. */
  secret: string | readonly string[];
  /** The request's body exactly as it arrived, before any parsing. */
  body: string | Uint8Array | ArrayBuffer;
  /** A `Headers` object, or Node's `request.headers`. */
  headers: { get(name: string): string | null } | Record<string, string | string[] | undefined>;
  /** Default `standard`. */
  profile?: Profile;
  /** Only if the operator changed the profile's. */
  headerPrefix?: string;
  /** Default 300. */
  toleranceSeconds?: number;
  /** Unix milliseconds. Default now. */
  now?: number;
}

export interface Verified<Event> {
  /** The event's id, from the signed body. Deduplicate by it. */
  id: string;
  /** The parsed body. A number beyond 2^53 is exact only in `text`. */
  event: Event;
  text: string;
}

const PREFIXES: Record<Profile, string> = {
  standard: "webhook",
  loja: "X-Huskpay",
  qorvie: "QorviePay",
};
const encoder = new TextEncoder();

type Bytes = Uint8Array<ArrayBuffer>;

interface Claim {
  timestamp: string;
  /** What is signed ahead of the body. */
  preamble: string;
  signatures: Bytes[];
}

function fromBase64(text: string): Bytes {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

function readHeader({ headers }: VerifyOptions, name: string): string {
  const value =
    typeof headers.get === "function"
      ? headers.get(name)
      : Object.entries(headers).find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];
  if (value) return String(value);
  const hint = "Check the profile, and that no proxy drops the header.";
  throw new VerificationError("missing_header", `The ${name} header is missing. ${hint}`);
}

function standardClaim(header: (suffix: string) => string): Claim {
  const timestamp = header("timestamp");
  const signatures = header("signature")
    .split(" ")
    .flatMap((part) => /^v1,([A-Za-z0-9+/]{43}=)$/.exec(part)?.[1] ?? []);
  return {
    timestamp,
    preamble: `${header("id")}.${timestamp}.`,
    signatures: signatures.map(fromBase64),
  };
}

function timestampedClaim(header: (suffix: string) => string): Claim {
  const parts = header("Signature")
    .split(",")
    .map((part) => part.trim());
  const timestamp = parts.find((part) => part.startsWith("t="))?.slice(2) ?? "";
  const signatures = parts
    .filter((part) => /^v1=[0-9a-f]{64}$/i.test(part))
    .map((part) =>
      Uint8Array.from(part.slice(3).match(/../g) ?? [], (pair) => Number.parseInt(pair, 16)),
    );
  return { timestamp, preamble: `${timestamp}.`, signatures };
}

function keyOf(secret: unknown, profile: Profile): Bytes {
  const text = typeof secret === "string" ? secret.trim() : "";
  if (!text)
    throw new VerificationError("invalid_secret", "The secret is empty. Is its variable set?");
  if (profile !== "standard") return encoder.encode(text) as Bytes;
  try {
    const key = fromBase64(text.replace(/^whsec_/, ""));
    if (key.length > 0) return key;
  } catch {
    // Reported below.
  }
  throw new VerificationError("invalid_secret", "A standard secret is whsec_ followed by base64.");
}

function bytesOf(body: unknown): Uint8Array {
  if (typeof body === "string") return encoder.encode(body);
  if (body instanceof Uint8Array) return body;
  if (body instanceof ArrayBuffer) return new Uint8Array(body);
  const message =
    "The body must be the request's own bytes or text. Read it before any JSON parser does.";
  throw new VerificationError("body_not_raw", message);
}

/** Returns the event if the request is authentic and fresh. Otherwise throws a `VerificationError`. */
export async function verify<Event = Record<string, unknown>>(
  options: VerifyOptions,
): Promise<Verified<Event>> {
  const { profile = "standard", toleranceSeconds = 300, now = Date.now() } = options;
  if (!Object.hasOwn(PREFIXES, profile)) throw new TypeError(`Unknown profile: ${profile}`);
  const keys = [options.secret].flat().map((secret) => keyOf(secret, profile));
  const body = bytesOf(options.body);
  const prefix = options.headerPrefix ?? PREFIXES[profile];
  const header = (suffix: string): string => readHeader(options, `${prefix}-${suffix}`);

  const claim = profile === "standard" ? standardClaim(header) : timestampedClaim(header);
  if (!/^\d{1,15}$/.test(claim.timestamp)) {
    throw new VerificationError("malformed_header", "The timestamp is not a number of seconds.");
  }
  if (claim.signatures.length === 0) {
    throw new VerificationError("malformed_header", "The signature header holds no v1 signature.");
  }
  const drift = Math.abs(Math.floor(now / 1000) - Number(claim.timestamp));
  if (!(drift <= toleranceSeconds)) {
    const message = `The timestamp is ${drift} s from this clock, over the ${toleranceSeconds} s allowed.`;
    throw new VerificationError(
      "timestamp_out_of_tolerance",
      `${message} It is a replay, or the clock is wrong.`,
    );
  }

  const preamble = encoder.encode(claim.preamble);
  const content = new Uint8Array(preamble.length + body.length);
  content.set(preamble);
  content.set(body, preamble.length);
  for (const raw of keys) {
    const key = await crypto.subtle.importKey(
      "raw",
      raw,
      { name: "HMAC", hash: "SHA-256" },
      false,
      ["verify"],
    );
    for (const signature of claim.signatures) {
      if (!(await crypto.subtle.verify("HMAC", key, signature, content))) continue;
      const text = new TextDecoder().decode(body);
      const event = JSON.parse(text);
      return { id: event.id, event, text };
    }
  }
  const hint = "Check that the secret is this endpoint's, and that the body is unchanged.";
  throw new VerificationError("signature_mismatch", `No signature matches. ${hint}`);
}
