import { MAX_EVENTS_PER_REQUEST } from "../contract/limits.js";
import { sha256Hex } from "../lib/bytes.js";
import type {
  Destination,
  EventResult,
  Item,
  PackedRequest,
  Packing,
  Reply,
} from "./destination.js";
import { NO_WAITS, requestedWaits } from "./waits.js";

/** These statuses say that something in the body is at fault, which in a batch may be a single event. */
const REFUSALS = [400, 413, 422];
const GONE = 410;

export function batchBody(items: string[]): string {
  return `{"events":[${items.join(",")}]}`;
}

/** Receivers make this id again from the items, to see that no script has changed theirs. So it can't change. */
export async function batchIdOf(items: Item[]): Promise<string> {
  const eventIds = items.map(({ eventId }) => eventId).sort();
  return `bat_${(await sha256Hex(JSON.stringify(eventIds))).slice(0, 32)}`;
}

/** Packs a body as a webhook, with its signature in the headers. */
export async function packWebhook(
  message: Omit<Item, "revision">,
  { url, sign }: Pick<Packing, "url" | "sign">,
): Promise<PackedRequest> {
  const { body } = message;
  const headers = { "content-type": "application/json", ...(await sign(message, body)) };
  return { method: "POST", url, headers, body };
}

function asOneMessage(id: string, items: Item[]): Omit<Item, "revision"> {
  const attempt = Math.max(...items.map((item) => item.attempt));
  const body = batchBody(items.map((item) => item.body));
  return { eventId: id, eventType: "batch", deliveryId: id, attempt, body };
}

function resultOf(reply: Reply, itemCount: number, isAborted: boolean): EventResult {
  const { error, statusCode } = reply;
  if (!error) return { error };
  if (itemCount > 1 && (isAborted || REFUSALS.includes(statusCode ?? 0)))
    return { error, next: "split" };
  return isAborted ? { error, next: "give_up" } : { error };
}

/** A plain webhook. The tenant's profile says which of a receiver's wishes are heeded. */
export const http: Destination = {
  optionNames: [],
  isUrlSecret: false,
  auth: { type: "oauth2" },
  rateLimit: null,
  batches: { maxEvents: MAX_EVENTS_PER_REQUEST, answersEach: false },
  letsScriptRoute: true,
  rewritesEvents: false,
  readsWholeAnswer: false,
  write: ({ body }) => body,
  adopt: (payload) => payload,

  pack(items, packing) {
    const { batchId } = packing;
    // An endpoint with batches gets even a lone event as one, so that its receiver reads a single form.
    return packWebhook(batchId ? asOneMessage(batchId, items) : items[0], packing);
  },

  read(reply, { itemCount, profile }, now) {
    const instruction = profile.honorsDeliveryHeader ? reply.instruction : undefined;
    const isGone = reply.statusCode === GONE && profile.goneDisables;
    return {
      results: Array(itemCount).fill(resultOf(reply, itemCount, instruction === "abort-message")),
      ...(profile.honorsRetryAfter ? requestedWaits(reply, now) : NO_WAITS),
      disableAs: instruction === "disable" ? "asked" : isGone ? "gone" : null,
    };
  },
};
