import { rowsIn } from "../databases.mjs";
import { atMost } from "../figures.mjs";
import { EVENT } from "../publisher.mjs";
import { SECRET } from "../sink.mjs";
import { timeJob, until, withDeployment } from "./deployment.mjs";
import { compareLatency } from "./steady-publisher.mjs";

const EVENTS_PER_TENANT = 100;
const SHARD = "SHARD_1";
const TYPE = "order.wrong";

const INSERT_EVENTS = `
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${EVENTS_PER_TENANT})
  INSERT INTO events (tenant_id, environment, id, type, created_at, received_at, size, stored_body)
  SELECT t.id, 'live', 'evt_' || t.seq || '_' || i, '${TYPE}', '', ?1 + i, octet_length(?2), ?2
  FROM n CROSS JOIN tenants t WHERE t.id GLOB 'shop-*'`;
const INSERT_DELIVERIES = `
  INSERT INTO deliveries (event_seq, endpoint_id, id, state, attempt_count)
  SELECT e.seq, ep.id, printf('ent_%012x%020x', e.received_at, e.seq), 'exhausted', 1
  FROM events e JOIN endpoints ep ON ep.tenant_id = e.tenant_id WHERE e.type = '${TYPE}'`;
const SET_STATUS = "UPDATE endpoints SET status = ? WHERE tenant_id GLOB 'shop-*'";
const EXHAUST = "UPDATE deliveries SET state = 'exhausted' WHERE state = 'retry'";
const AWAIT_RETRY = `UPDATE deliveries SET state = 'retry', next_attempt_at = ?
  WHERE event_seq IN (SELECT seq FROM events WHERE type = '${TYPE}')`;

/**
 * Recovers exhausted deliveries twice: to disabled endpoints, which is the job's own work, and then
 * with the sending, which locally shares the publishes' thread. Last, it withdraws as many.
 */
export function measureIncidents({ sink, events }) {
  return withDeployment({}, async ({ worker, admin, newTenant }) => {
    const tenants = Math.floor(events / EVENTS_PER_TENANT);
    const count = tenants * EVENTS_PER_TENANT;
    const [url] = sink.urls(1, "recovered");
    for (let n = 0; n < tenants; n++) {
      await admin.tenants.put(`shop-${n}`);
      await admin.forTenant(`shop-${n}`, "live").endpoints.create({ url, secret: SECRET });
    }
    const neighbour = await newTenant(sink.urls(1));
    await rowsIn(worker, SHARD, INSERT_EVENTS, Date.now() - 60_000, JSON.stringify(EVENT));
    await rowsIn(worker, SHARD, INSERT_DELIVERIES);
    const period = {
      environment: "live",
      since: "2000-01-01T00:00:00Z",
      until: new Date().toISOString(),
    };
    const beside = async (start) => {
      const measured = await compareLatency(worker, neighbour, () => timeJob(admin, start, count));
      console.error(
        `A job took ${Math.round(measured.result)} s: ${JSON.stringify(measured.figures)}`,
      );
      return measured;
    };

    await rowsIn(worker, SHARD, SET_STATUS, "disabled");
    const queueing = await beside(() => admin.admin.recover(period));
    await rowsIn(worker, SHARD, EXHAUST);
    await rowsIn(worker, SHARD, SET_STATUS, "enabled");
    const recovery = await beside(() => admin.admin.recover(period));
    await until("the deliveries", () => sink.countAt("recovered") >= count);
    const pending = "SELECT 1 FROM deliveries WHERE state = 'retry' LIMIT 1";
    await until("their records", async () => (await rowsIn(worker, SHARD, pending)).length === 0);
    await rowsIn(worker, SHARD, AWAIT_RETRY, Date.now() + 86_400_000);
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
        ...named("recovery", recovery),
        ...named("withdrawal", withdrawal),
      },
      targets: {
        queueing_seconds: atMost(120, queueing.result),
        p50_beside_queueing_vs_alone: queueing.target,
        recovery_seconds: atMost(120, recovery.result),
        p50_beside_recovery_vs_alone: recovery.target,
        withdrawal_seconds: atMost(120, withdrawal.result),
        p50_beside_withdrawal_vs_alone: withdrawal.target,
      },
    };
  });
}
