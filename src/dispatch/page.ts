import { pausedUntil } from "../platform/dispatchers.js";
import type { ReceiverPause } from "../platform/objects.js";
import { modeAt } from "./due.js";
import type { DueDelivery, EndpointSnapshot, PageRequest } from "./queue.sql.js";
import type { Fetched } from "./record-and-fetch.js";

/** A page holds the endpoint and its due deliveries, as D1 last gave them. */
export interface QueuePage {
  /** This is null before the first fetch, and once the endpoint is gone. */
  endpoint: EndpointSnapshot | null;
  /** Lists the due deliveries whose requests have not started, in the order of sending. */
  queue: DueDelivery[];
  fetchedAt: number;
  /** From this time on, another fetch may find more to send. 0 means that it may now. */
  moreAt: number;
  /** In a backlog, the next page is fetched once the queue is this short, while it drains. */
  refillAt: number;
}

export function emptyPage(endpoint: EndpointSnapshot | null, fetchedAt: number): QueuePage {
  return { endpoint, queue: [], fetchedAt, moreAt: 0, refillAt: 0 };
}

/** Builds the page that follows a fetch. What is left in the queue of `before` stays at the front. */
export function pageAfter(
  before: QueuePage,
  request: PageRequest,
  { endpoint, deliveries, isFull }: Fetched,
  pause: ReceiverPause | null,
  now: number,
): QueuePage {
  if (endpoint?.operatorPause?.isInForce) return emptyPage(endpoint, now);
  // To save a round trip, deliveries are asked for by the settings that the last page showed. If the settings
  // have changed since, the wrong deliveries were fetched.
  const isUsable =
    endpoint && !endpoint.hasBulkChange && modeAt(endpoint, pause, now) === request.mode;
  if (!isUsable) return emptyPage(endpoint, now);
  if (request.limit === 0) return { ...before, endpoint, moreAt: 0 };

  const later = [endpoint.heads.soonestRetry?.dueAt ?? 0, pausedUntil(pause, endpoint)];
  return {
    endpoint,
    queue: [...before.queue, ...deliveries],
    fetchedAt: now,
    moreAt: isFull ? 0 : Math.min(...later.filter((time) => time > request.dueBy)),
    // Refilling at a quarter of the newest page means that memory never holds more than two pages.
    refillAt: isFull ? Math.floor(deliveries.length / 4) : 0,
  };
}
