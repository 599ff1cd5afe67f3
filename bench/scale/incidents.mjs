import { rowsIn } from "../databases.mjs";
import { atMost } from "../figures.mjs";
import { timeJob } from "./deployment.mjs";
import { SHARD, TYPE, withExhaustedDeliveries } from "./exhausted.mjs";
import { compareLatency } from "./steady-publisher.mjs";

const SET_STATUS = "UPDATE endpoints SET status = ? WHERE tenant_id GLOB 'shop-*'";
const AWAIT_RETRY = `UPDATE deliveries SET state = 'retry', next_attempt_at = ?
  WHERE event_seq IN (SELECT seq FROM events WHERE type = '${TYPE}')`;

/** Recovers exhausted deliveries to disabled endpoints, which is the job's own work. It then withdraws them. */
export function measureIncidents({ sink, events }) {
  const [url] = sink.urls(1, "recovered");
  return withExhaustedDeliveries({ sink, events, url }, async (deployment) => {
    const { worker, admin, neighbour, period, tenants, count } = deployment;
    const beside = async (start) => {
      const measured = await compareLatency(worker, neighbour, () => timeJob(admin, start, count));
      console.error(
        `A job took ${Math.round(measured.result)} s: ${JSON.stringify(measured.figures)}`,
      );
      return measured;
    };

    await rowsIn(worker, SHARD, SET_STATUS, "disabled");
    const queueing = await beside(() => admin.admin.recover(period));
    await rowsIn(worker, SHARD, AWAIT_RETRY, Date.now() + 86_400_000);
    await rowsIn(worker, SHARD, SET_STATUS, "enabled");
    const withdrawal = await beside(() => admin.admin.withdraw({ ...period, type: TYPE }));

    const named = (prefix, { figures }) =>
      Object.fromEntries(
        Object.entries(figures).map(([name, value]) => [`${prefix}_${name}`, value]),
      );
    return {
      figures: {
        tenants,
        deliveries: count,
        ...named("queueing", queueing),
        ...named("withdrawal", withdrawal),
      },
      targets: {
        queueing_seconds: atMost(120, queueing.result),
        p50_beside_queueing_vs_alone: queueing.target,
        withdrawal_seconds: atMost(120, withdrawal.result),
        p50_beside_withdrawal_vs_alone: withdrawal.target,
      },
    };
  });
}
