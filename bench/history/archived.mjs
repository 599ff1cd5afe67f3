import { rowsIn, sizeOf } from "../databases.mjs";
import { atMost } from "../figures.mjs";
import { withDeployment } from "../scale/deployment.mjs";
import { startCounted } from "./counting.mjs";
import { addExpiredOrders, archiveAll, checkedTotals } from "./expired-orders.mjs";
import { scaled } from "./order-publisher.mjs";

/** Each makes 20 segments or more, since a table grows by whole pages. */
const EVENTS_BY_KB = { 1: 40_000, 5: 20_000, 20: 10_000 };

/** The counts include the rest of the keeper's round and the polls for its end, which add little. */
function measure(sink, kb, events) {
  return withDeployment({ start: startCounted }, async (deployment) => {
    const { worker } = deployment;
    const tenant = await addExpiredOrders(deployment, sink, kb, events);
    const counts = await worker.count(() => archiveAll(deployment, tenant));
    const { segments, bytes } = await checkedTotals(worker, tenant, events);
    // D1 gives no size for a table, so this is what dropping it frees, with its indexes.
    const withSegments = await sizeOf(worker, tenant.shard);
    await rowsIn(worker, tenant.shard, "DROP TABLE segments");
    const d1Bytes = withSegments - (await sizeOf(worker, tenant.shard));
    const { r2_put, r2_get, r2_head, r2_list, r2_delete } = counts;
    return {
      events,
      events_per_segment: events / segments,
      d1_bytes: d1Bytes / events,
      r2_bytes: bytes / events,
      rows_written: counts.rows_written / events,
      rows_read: counts.rows_read / events,
      r2_puts: r2_put / events,
      other_r2_operations: (r2_get + r2_head + r2_list + r2_delete) / events,
    };
  });
}

/** What it costs to archive an event with one delivery, and to keep it. */
export async function measureArchived({ sink, scale }) {
  const [figures, targets] = [{}, {}];
  for (const [kb, events] of Object.entries(EVENTS_BY_KB)) {
    const measured = await measure(sink, Number(kb), scaled(events, scale));
    figures[`${kb}_kb`] = measured;
    targets[`d1_bytes_archived_${kb}_kb`] = atMost(12, measured.d1_bytes);
  }
  return { figures, targets };
}
