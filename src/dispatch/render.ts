import { sha256Hex } from "../lib/bytes.js";
import { unpackBodies, unpackBody } from "../platform/bodies.js";
import { type Message, requestBodyOf } from "../profiles/profile.js";
import { batchBody, type Parcel } from "./batching.js";
import type { DueDelivery } from "./queue.sql.js";
import type { EndpointSnapshot } from "./snapshot.sql.js";

/** Holds a request's body, and what its headers say of it. */
interface Rendered {
  body: string;
  message: Omit<Message, "timestamp">;
  batchId?: string;
}

async function renderEvent(delivery: DueDelivery): Promise<Rendered> {
  const { id, eventId, eventType, attemptCount, packed, isBare } = delivery;
  return {
    body: requestBodyOf({ body: await unpackBody(packed), isBare }),
    message: { eventId, eventType, deliveryId: id, attempt: attemptCount + 1 },
  };
}

/** Even a bare event goes in its envelope, since nothing else in a batch could give its id. */
async function renderBatch(deliveries: DueDelivery[]): Promise<Rendered> {
  const events = await unpackBodies(deliveries.toSorted((a, b) => a.eventSeq - b.eventSeq));
  const eventIds = events.map(({ eventId }) => eventId).sort();
  const batchId = `bat_${(await sha256Hex(JSON.stringify(eventIds))).slice(0, 32)}`;
  const attempt = Math.max(...events.map(({ attemptCount }) => attemptCount + 1));
  return {
    body: batchBody(events.map(({ body }) => body)),
    message: { eventId: batchId, eventType: "batch", deliveryId: batchId, attempt },
    batchId,
  };
}

/** An endpoint with batches gets even a lone event as one, so that its receiver reads a single form. */
export function render(endpoint: EndpointSnapshot, { deliveries }: Parcel): Promise<Rendered> {
  return endpoint.batch ? renderBatch(deliveries) : renderEvent(deliveries[0]);
}
