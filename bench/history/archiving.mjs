import { atLeast, atMost } from "../figures.mjs";
import { withDeployment } from "../scale/deployment.mjs";
import { compareLatency } from "../scale/steady-publisher.mjs";
import { addExpiredOrders, archiveAll, checkedTotals } from "./expired-orders.mjs";
import { scaled } from "./order-publisher.mjs";

const EVENTS = 50_000;
const KB = 5;

/** One round archives a tenant's whole history, while another tenant of that shard publishes. */
export function measureArchiving({ sink, scale }) {
  const events = scaled(EVENTS, scale);
  return withDeployment({}, async (deployment) => {
    const { worker, newTenant } = deployment;
    const tenant = await addExpiredOrders(deployment, sink, KB, events);
    const neighbour = await newTenant(sink.urls(1));
    const archive = () => archiveAll(deployment, tenant);
    const { result: seconds, figures, target } = await compareLatency(worker, neighbour, archive);
    const { segments } = await checkedTotals(worker, tenant, events);
    return {
      figures: { events, segments, archiving_seconds: seconds, ...figures },
      targets: {
        events_archived_per_second: atLeast(500, events / seconds),
        p50_beside_archiving_vs_alone: target,
        p99_beside_archiving_vs_alone: atMost(2, figures.p99_beside_ms / figures.p99_alone_ms),
      },
    };
  });
}
