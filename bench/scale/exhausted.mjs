import { rowsIn } from "../databases.mjs";
import { EVENT } from "../publisher.mjs";
import { SECRET } from "../sink.mjs";
import { withDeployment } from "./deployment.mjs";

const EVENTS_PER_TENANT = 100;
export const SHARD = "SHARD_1";
export const TYPE = "order.wrong";

const INSERT_EVENTS = `
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${EVENTS_PER_TENANT})
  INSERT INTO events (tenant_id, environment, id, type, created_at, received_at, size, stored_body)
  SELECT t.id, 'live', 'evt_' || t.seq || '_' || i, '${TYPE}', '', ?1 + i, octet_length(?2), ?2
  FROM n CROSS JOIN tenants t WHERE t.id GLOB 'shop-*'`;
const INSERT_DELIVERIES = `
  INSERT INTO deliveries (event_seq, endpoint_id, id, state, attempt_count)
  SELECT e.seq, ep.id, printf('ent_%012x%020x', e.received_at, e.seq), 'exhausted', 1
  FROM events e JOIN endpoints ep ON ep.tenant_id = e.tenant_id WHERE e.type = '${TYPE}'`;

/** Runs `work` on a shard whose tenants each have 100 exhausted deliveries to `url`, and a neighbour. */
export function withExhaustedDeliveries({ sink, events, url }, work) {
  return withDeployment({}, async ({ worker, admin, newTenant }) => {
    const tenants = Math.floor(events / EVENTS_PER_TENANT);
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
    return work({ worker, admin, neighbour, period, tenants, count: tenants * EVENTS_PER_TENANT });
  });
}
