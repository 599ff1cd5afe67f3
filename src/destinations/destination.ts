import type { Auth } from "../contract/auth.js";
import type { Environment } from "../contract/common.js";
import type { AttemptError } from "../contract/deliveries.js";
import type { AutomaticReason } from "../contract/endpoints.js";
import type { EndpointId } from "../contract/ids.js";
import type { EndpointOptions } from "../contract/kinds.js";
import type { ErrorMessage } from "../contract/messages/message.js";
import type { BadField } from "../contract/problem.js";
import type { Locale } from "../contract/tenants.js";
import type { Method } from "../contract/transformations.js";
import type { Message, Profile } from "../profiles/profile.js";

/*
 * A destination is a kind of endpoint. Every kind is one HTTPS request, so a kind only says how events are
 * written into that request, and what its reply means. Ordering, signing, sending and retries are shared.
 */

export interface EventToWrite {
  id: string;
  type: string;
  reference: string | null;
  /** This is the event as it is stored, in its profile's envelope. */
  envelope: string;
  /** This is what a plain webhook would carry for it. */
  body: string;
}

export interface WritingSettings {
  options: EndpointOptions;
  locale: Locale;
  environment: Environment;
}

/** An item is one event of a request, in the form in which it is sent. */
export interface Item extends Omit<Message, "timestamp"> {
  body: string;
  /** This rises when the delivery is resent, and stays the same over its retries. */
  revision: number;
}

/** Returns the headers of the tenant's profile that name and sign a body. */
export type Sign = (
  message: Omit<Message, "timestamp">,
  body: string,
) => Promise<Record<string, string>>;

export interface Packing {
  endpointId: EndpointId;
  url: URL;
  options: EndpointOptions;
  /** This is set if the endpoint has batches, even for a lone event. */
  batchId?: string;
  sign: Sign;
}

/** Holds a request that has yet to get the endpoint's own headers and credentials. */
export interface PackedRequest {
  method: Method;
  url: URL;
  headers: Record<string, string>;
  body: string;
}

export interface Reply {
  statusCode: number | null;
  /** This is the error as HTTP has it. A destination may read the reply otherwise. */
  error: AttemptError | null;
  /** Says why there was no response. */
  detail?: string;
  body: string | null;
  retryAfter: string | null;
  /** Holds the `webhook-delivery` header, by which a receiver may steer its deliveries. */
  instruction?: string;
  durationMs: number;
}

export interface EventResult {
  error: AttemptError | null;
  /** `split` sends a failed event again at once, in a smaller batch. `give_up` drops its retries. */
  next?: "split" | "give_up";
  /** Says in the service's words why the event failed. */
  detail?: string;
  /** The attempt keeps this as its response, in place of the reply's body. */
  response?: string | null;
}

/** A reading is what a reply means. */
export interface Reading {
  /** Holds a result for each of the request's items, in their order. */
  results: EventResult[];
  /** No event that failed is retried sooner than this. */
  retryAfterMs: number;
  /** Nothing more is sent to the endpoint for this long. */
  pauseMs: number;
  disableAs: AutomaticReason | null;
}

export interface Batches {
  maxEvents: number;
  /** Each event stays a message of its own, and the service may take some of a batch and refuse others. */
  answersEach: boolean;
}

/** Says how much the service takes in one request. An event that is over it by itself is never sent. */
export interface Capacity {
  bytes: number;
  /** Returns the bytes that the service counts for an event, beside its body. */
  overheadOf(event: EventToWrite, settings: WritingSettings): number;
  /** Says if something other than the body is too large. */
  problemWith?(event: EventToWrite): ErrorMessage | null;
}

/** Holds the settings that say where events go. A secret URL is only its origin here, and no secret is in the clear. */
export interface Target {
  url: URL;
  options: EndpointOptions;
  auth: Auth | null;
}

export interface Destination {
  optionNames: (keyof EndpointOptions)[];
  /** Lists what doesn't suit the kind. */
  check?(target: Target): BadField[];
  /** Names who will read what is sent, where one origin serves many owners. Stored secrets don't follow a change. */
  placeOf?(target: Target): string;
  /** Matches the service's own hosts. Others are allowed too, since a service has its imitators. */
  hosts?: RegExp;
  /** Whoever has the URL can post, so it is sealed, and only its origin is shown. */
  isUrlSecret: boolean;
  /** An endpoint may have `auth` of this type. With `aws` it must, and requests are signed for `service`. */
  auth: { type: "oauth2" } | { type: "aws"; service: string } | null;
  /** Matches the names that a custom header may not have, beyond those of every kind. */
  ownedHeaders?: RegExp;
  /** An endpoint has this `rate_limit` unless it is given another. */
  rateLimit: number | null;
  batches: Batches | null;
  capacity?: Capacity;
  /** Outside a batch, a script may also set the method, the URL and headers. */
  letsScriptRoute: boolean;
  /** What `write` makes is not the event's body, so each attempt notes the settings that it was made under. */
  rewritesEvents: boolean;
  /** `read` needs the reply's whole body. Otherwise it gets only the start, and only if that comes quickly. */
  readsWholeAnswer: boolean;
  /** Returns the body of an event's item, when no script has changed its payload. */
  write(event: EventToWrite, settings: WritingSettings): string;
  /** Returns the body of an item from the JSON that a script made, or says why that won't do. */
  adopt(payload: string): string | ErrorMessage;
  /** The items are in publish order. There is one, unless it is a batch. The URL must keep its origin. */
  pack(items: [Item, ...Item[]], packing: Packing): Promise<PackedRequest>;
  read(reply: Reply, request: { itemCount: number; profile: Profile }, now: number): Reading;
}
