import { order } from "../orders.mjs";
import { publisher } from "../publisher.mjs";

/** Orders are made ahead, so that making them is not timed. Each is compressed alone, so repeats gain nothing. */
const DISTINCT_ORDERS = 2000;

/** Publishes orders of about this many KB, each with a reference and a new idempotency key. */
export function orderPublisher(url, key, kb) {
  const orders = Array.from({ length: DISTINCT_ORDERS }, () => JSON.stringify(order(kb * 1000)));
  let sent = 0;
  const next = () => orders[sent++ % orders.length];
  const single = () => ["/v1/events", next(), { "idempotency-key": crypto.randomUUID() }];
  const item = () => `{"idempotency_key":"${crypto.randomUUID()}",${next().slice(1)}`;
  const batch = () => `{"events":[${Array.from({ length: 100 }, item).join(",")}]}`;
  return publisher(url, key, single, batch);
}

/** Scales a count of events to a whole number of batches. */
export const scaled = (events, scale) => 100 * Math.ceil((events * scale) / 100);
