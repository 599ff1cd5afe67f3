import { pausedUntil } from "../platform/dispatchers.js";
import type { ReceiverPause } from "../platform/env.js";
import { modeAt } from "./due.js";
import type { DueDelivery, EndpointSnapshot, PageRequest } from "./queue.sql.js";
import type { Fetched } from "./record-and-fetch.js";

/** What D1 last said. */
export interface QueuePage {
  /** Null before the first fetch, and once the endpoint is gone. */
  endpoint: EndpointSnapshot | null;
  /** Due deliveries whose requests have not started, in order. */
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

/** The page after a fetch. Whatever is left in the queue of `before` stays ahead. */
export function toPage(
  before: QueuePage,
  request: PageRequest,
  { endpoint, deliveries, isFull }: Fetched,
  pause: ReceiverPause | null,
  now: number,
): QueuePage {
  if (endpoint?.operatorPause?.isInForce) return emptyPage(endpoint, now);
  // To save a round trip, deliveries are asked for by the settings that the last page showed.
  // If this one shows others, they are the wrong deliveries.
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
    // A quarter of the newest page, so that memory never holds more than two.
    refillAt: isFull ? Math.floor(deliveries.length / 4) : 0,
  };
}
