import { pausedUntil } from "../platform/dispatchers.js";
import type { ReceiverPause } from "../platform/objects.js";
import { batchSizeOf, splitFirst } from "./batching.js";
import { modeAt } from "./due.js";
import type { DueDelivery, PageRequest } from "./queue.sql.js";
import type { Fetched } from "./record-and-fetch.js";
import type { EndpointSnapshot } from "./snapshot.sql.js";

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

const NO_REFILL = -1;

export function emptyPage(endpoint: EndpointSnapshot | null, fetchedAt: number): QueuePage {
  return { endpoint, queue: [], fetchedAt, moreAt: 0, refillAt: NO_REFILL };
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

  const queue = [...before.queue, ...deliveries];
  const isUnordered = request.mode === "unordered";
  const later = [endpoint.heads.soonestRetry?.dueAt ?? 0, pausedUntil(pause, endpoint)];
  return {
    endpoint,
    queue: isUnordered && endpoint.batch ? splitFirst(queue) : queue,
    fetchedAt: now,
    moreAt: isFull ? 0 : Math.min(...later.filter((time) => time > request.dueBy)),
    refillAt: isUnordered && isFull ? refillPoint(endpoint, deliveries.length) : NO_REFILL,
  };
}

/**
 * A refill starts at a quarter of the newest page, or while enough is left to fill every slot. It never
 * starts above half, so that memory holds two pages at most.
 */
function refillPoint(endpoint: EndpointSnapshot, pageLength: number): number {
  if (pageLength < 2) return NO_REFILL;
  const fillsSlots = endpoint.max_in_flight * batchSizeOf(endpoint);
  return Math.floor(Math.max(pageLength / 4, Math.min(fillsSlots, pageLength / 2)));
}
