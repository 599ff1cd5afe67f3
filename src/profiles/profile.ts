import type { Environment } from "../contract/common.js";
import type { Signing } from "../contract/endpoints.js";
import type { ErrorMessage } from "../contract/messages/message.js";
import type { Policy } from "../contract/tenants.js";
import { elementsOf } from "../lib/json-text.js";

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

export interface Signature {
  signing: Signing;
  bytes: Uint8Array;
}

/** One way of writing signatures. Each takes HMAC-SHA256. */
export interface Scheme {
  /** The HMAC key, or null if this scheme can't use the secret. */
  keyOf(secret: string): Uint8Array<ArrayBuffer> | null;
  /** Says what `keyOf` accepts. */
  secretRule: ErrorMessage;
  takesEd25519: boolean;
  /** The text that is signed ahead of the body. */
  preamble(message: Pick<Message, "eventId" | "timestamp">): string;
  /** Each header's value, by the part of its name that follows the prefix. */
  headers: Record<string, (message: Message, signatures: Signature[]) => string>;
}

/** A tenant's wire format and delivery rules. */
export interface Profile {
  formatTime(time: number): string;
  render(event: Envelope): string;
  /** The key under which `render` puts the data, last. */
  dataKey: string;
  scheme: Scheme;
  policy: Pick<
    Policy,
    "retry_schedule" | "jitter" | "timeout_seconds" | "max_endpoints" | "header_prefix"
  > &
    Partial<Policy>;
  /** Of the ids that Recado makes, in place of `evt`. */
  eventIdPrefix?: string;
  port443Only: boolean;
  goneDisables: boolean;
  honorsRetryAfter: boolean;
  /** Whether a receiver may answer `webhook-delivery: abort-message` or `disable`. */
  takesInstructions?: boolean;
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

/** The `data` of an envelope that `withData` wrote, byte for byte. */
export function dataOf(envelope: string): string {
  // The data may have white space around it, and the fields before it have none.
  const fieldsLength = elementsOf(envelope).slice(0, -1).join(",").length + 1;
  return envelope.slice(envelope.indexOf(":", fieldsLength) + 1, -1);
}

/** What a webhook carries. An event is stored in its envelope even when it is sent without one. */
export function requestBodyOf(event: { body: string; isBare: boolean | number }): string {
  return event.isBare ? dataOf(event.body) : event.body;
}
