import { setTimeout as pause } from "node:timers/promises";
import { rowsIn, sizeOf } from "../databases.mjs";
import { atMost } from "../figures.mjs";
import { withDeployment } from "../scale/deployment.mjs";
import { startCounted } from "./counting.mjs";
import { orderPublisher, scaled } from "./order-publisher.mjs";

const EVENTS = 1000;
const SIZES_KB = [1, 2, 5, 20];
const MOST_BYTES = { 2: 2000, 5: 2900, 20: 5200 };
const RECORDED_WITHIN_MS = 60_000;
const UNRECORDED = "SELECT 1 FROM deliveries WHERE state IN ('queued', 'retry') LIMIT 1";

/**
 * A lone event is recorded before the next is published, so that it shares no write. The two ways
 * also fill pages differently, since a delivery's row grows when its attempt is recorded.
 */
const WAYS = {
  alone: { size: 1, publish: (orders) => orders.oneByOne(1, 1) },
  in_batches: { size: 100, publish: (orders) => orders.inBatches(100) },
};

function measure(sink, kb, { size, publish }, events) {
  return withDeployment({ start: startCounted }, async ({ worker, newTenant }) => {
    const tenant = await newTenant(sink.urls(1));
    const orders = orderPublisher(worker.url, tenant.key, kb);
    async function deliver() {
      await sink.time(size, () => publish(orders));
      const endsAt = Date.now() + RECORDED_WITHIN_MS;
      while ((await rowsIn(worker, tenant.shard, UNRECORDED)).length > 0) {
        if (Date.now() > endsAt) throw new Error("A delivery arrived, and was never recorded.");
        await pause(1);
      }
    }
    // The first delivery sets the dispatcher up, which is no event's cost.
    await deliver();
    const before = await sizeOf(worker, tenant.shard);
    const counts = await worker.count(async () => {
      for (let sent = 0; sent < events; sent += size) await deliver();
    });
    return {
      d1_bytes: Math.round(((await sizeOf(worker, tenant.shard)) - before) / events),
      rows_written: counts.rows_written / events,
      rows_read: counts.rows_read / events,
    };
  });
}

/** What an event costs from its publish to its one delivery. The dearer way is held to each target. */
export async function measureDelivered({ sink, scale }) {
  const events = scaled(EVENTS, scale);
  const [figures, targets] = [{ events }, {}];
  for (const kb of SIZES_KB) {
    const alone = await measure(sink, kb, WAYS.alone, events);
    const inBatches = await measure(sink, kb, WAYS.in_batches, events);
    Object.assign(figures, { [`${kb}_kb_alone`]: alone, [`${kb}_kb_in_batches`]: inBatches });
    const most = (name) => Math.max(alone[name], inBatches[name]);
    if (MOST_BYTES[kb])
      targets[`d1_bytes_delivered_${kb}_kb`] = atMost(MOST_BYTES[kb], most("d1_bytes"));
    targets[`rows_written_${kb}_kb`] = atMost(12, most("rows_written"));
  }
  return { figures, targets };
}
