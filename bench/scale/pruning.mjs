import { rowsIn } from "../databases.mjs";
import { atLeast } from "../figures.mjs";
import { until, withDeployment } from "./deployment.mjs";
import { seedHistory } from "./history.mjs";
import { compareLatency } from "./steady-publisher.mjs";

const DAY = 86_400_000;

/** One round prunes a tenant's whole history, while another tenant of that shard publishes. */
export function measurePruning({ sink, events }) {
  return withDeployment({}, async ({ worker, admin, newTenant }) => {
    const expired = await newTenant(sink.urls(1), { policy: { retention_days: 1 } });
    const neighbour = await newTenant(sink.urls(1));
    await seedHistory(worker, expired, events, Date.now() - 2 * DAY);
    const makeDue = "UPDATE retention SET due_at = 0 WHERE tenant_id = ?";
    await rowsIn(worker, expired.shard, makeDue, expired.id);
    // Through the API: a direct query blocks this process, and would hold up the publisher's clock.
    const { events: polled } = admin.forTenant(expired.id, "live");
    const isEmpty = async () => (await polled.list({ limit: 1 }).page()).data.length === 0;

    const {
      result: seconds,
      figures,
      target,
    } = await compareLatency(worker, neighbour, async () => {
      const startedAt = performance.now();
      await worker.runCron();
      await until("pruning", isEmpty);
      return (performance.now() - startedAt) / 1000;
    });
    return {
      figures: { events, pruning_seconds: seconds, ...figures },
      targets: {
        events_pruned_per_second: atLeast(1000, events / seconds),
        p50_beside_pruning_vs_alone: target,
      },
    };
  });
}
