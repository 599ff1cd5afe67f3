import type { Environment } from "../contract/common.js";
import type { Policy } from "../contract/tenants.js";

export interface Envelope {
  id: string;
  type: string;
  /** As `formatTime` wrote it. */
  createdAt: string;
  environment: Environment;
  /** JSON text, placed in the body untouched. */
  data: string;
}

/** What a request says about itself in its headers. */
export interface Message {
  eventId: string;
  eventType: string;
  deliveryId: string;
  attempt: number;
  /** Unix seconds. */
  timestamp: number;
}

/** One way of signing with HMAC-SHA256. */
export interface Scheme {
  /** The HMAC key, or null if this scheme can't use the secret. */
  keyOf(secret: string): Uint8Array<ArrayBuffer> | null;
  /** Says what `keyOf` accepts. */
  secretRule: string;
  /** The text that is signed ahead of the body. */
  preamble(message: Pick<Message, "eventId" | "timestamp">): string;
  /** Each header's value, by the part of its name that follows the prefix. */
  headers: Record<string, (message: Message, signatures: Uint8Array[]) => string>;
}

/** A tenant's wire format and delivery rules. */
export interface Profile {
  formatTime(time: number): string;
  render(event: Envelope): string;
  scheme: Scheme;
  policy: Pick<
    Policy,
    "retry_schedule" | "jitter" | "timeout_seconds" | "max_endpoints" | "header_prefix"
  >;
  port443Only: boolean;
  goneDisables: boolean;
  honorsRetryAfter: boolean;
  testEventType: string;
  /** Whether its receivers read the last signature alone, and so need `finish-rotation`. */
  readsLastSignatureOnly: boolean;
  /** Built-in types and their descriptions. */
  eventTypes: Record<string, string>;
}

/** `fields` as a JSON object that ends with `data`, whose text is not parsed again. */
export function withData(fields: object, name: string, data: string): string {
  return `${JSON.stringify(fields).slice(0, -1)},"${name}":${data}}`;
}
