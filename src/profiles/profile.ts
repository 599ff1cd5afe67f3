import type { Environment } from "../contract/common.js";
import type { Signing } from "../contract/endpoints.js";
import type { ErrorMessage } from "../contract/messages/message.js";
import type { Policy } from "../contract/tenants.js";
import { elementsOf } from "../lib/json-text.js";

export interface Envelope {
  id: string;
  type: string;
  /** The time is as `formatTime` wrote it. */
  createdAt: string;
  environment: Environment;
  /** This JSON text is placed in the body untouched. */
  data: string;
}

/** Holds what a request says about itself in its headers. */
export interface Message {
  eventId: string;
  eventType: string;
  deliveryId: string;
  attempt: number;
  /** The time is in Unix seconds. */
  timestamp: number;
}

export interface Signature {
  signing: Signing;
  bytes: Uint8Array;
}

/** A scheme is one way of writing signatures. Every scheme takes HMAC-SHA256. */
export interface Scheme {
  /** Returns the HMAC key, or null if this scheme can't use the secret. */
  keyOf(secret: string): Uint8Array<ArrayBuffer> | null;
  /** Says what `keyOf` accepts. */
  secretRule: ErrorMessage;
  takesEd25519: boolean;
  /** Returns the text that is signed ahead of the body. */
  preamble(message: Pick<Message, "eventId" | "timestamp">): string;
  /** Writes each header's value. The keys are the parts of the headers' names that follow the prefix. */
  headers: Record<string, (message: Message, signatures: Signature[]) => string>;
}

/** A profile is a tenant's wire format and delivery rules. */
export interface Profile {
  formatTime(time: number): string;
  render(event: Envelope): string;
  /** `render` puts the data last, under this key. */
  dataKey: string;
  scheme: Scheme;
  policy: Pick<
    Policy,
    "retry_schedule" | "jitter" | "timeout_seconds" | "max_endpoints" | "header_prefix"
  > &
    Partial<Policy>;
  /** The event ids that Recado makes start with this, in place of `evt`. */
  eventIdPrefix?: string;
  /** A new endpoint without strict order has this `max_in_flight`, in place of 1. */
  initialInFlight?: number;
  port443Only: boolean;
  goneDisables: boolean;
  honorsRetryAfter: boolean;
  /** A receiver may answer with `webhook-delivery: abort-message` or `disable`. */
  honorsDeliveryHeader?: boolean;
  testEventType: string;
  /** The profile's receivers read only the last signature, and so need `finish-rotation`. */
  readsLastSignatureOnly: boolean;
  /** Maps each built-in event type to its description. */
  eventTypes: Record<string, string>;
}

/** Writes `fields` as a JSON object that ends with `data`, whose text is not parsed again. */
export function withData(fields: object, name: string, data: string): string {
  return `${JSON.stringify(fields).slice(0, -1)},"${name}":${data}}`;
}

/** Returns the `data` of an envelope that `withData` wrote, byte for byte. */
export function dataOf(envelope: string): string {
  // The data may have white space around it, and the fields before it have none.
  const fieldsLength = elementsOf(envelope).slice(0, -1).join(",").length + 1;
  return envelope.slice(envelope.indexOf(":", fieldsLength) + 1, -1);
}

/** Returns a webhook's body. An event is stored in its envelope even when it is sent without one. */
export function requestBodyOf(event: { body: string; isBare: boolean | number }): string {
  return event.isBare ? dataOf(event.body) : event.body;
}
