import { rowsIn } from "../databases.mjs";
import { publisher } from "../publisher.mjs";
import { until } from "./deployment.mjs";

const EVENTS_PER_QUERY = 5000;
const APART_MS = 10;

// Ids start with the time, as Recado's do, which decides where they fall in their indexes.
const INSERT_EVENTS = `
  WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?1),
    times(at) AS (SELECT CAST(?2 + i * ${APART_MS} AS INTEGER) FROM n),
    new AS MATERIALIZED (SELECT at, printf('evt_%012x%s', at, lower(hex(randomblob(10)))) AS id FROM times)
  INSERT INTO events (tenant_id, environment, id, type, created_at, received_at, size, stored_body)
  SELECT ?3 ->> 'tenant_id', ?3 ->> 'environment', id, ?3 ->> 'type', ?3 ->> 'created_at', at,
    ?3 ->> 'size', replace(?3 ->> 'stored_body', ?3 ->> 'id', id)
  FROM new ORDER BY at`;
const INSERT_DELIVERIES = `
  INSERT INTO deliveries (event_seq, endpoint_id, id, state, attempt_count, attempts)
  SELECT seq, ?2, printf('ent_%012x%020x', received_at, seq), 'delivered', 1, ?3
  FROM (SELECT seq, received_at FROM events ORDER BY seq DESC LIMIT ?1) ORDER BY seq`;
const DELIVERED = `SELECT events.*, endpoint_id, attempts FROM events
  JOIN deliveries ON event_seq = seq WHERE tenant_id = ? AND state = 'delivered'`;

/**
 * Gives a new tenant with one endpoint `count` delivered events, the last received at `endsAt`.
 * They are copies of one that Recado itself stored, so the rows are as large as real ones.
 */
export async function seedHistory(worker, tenant, count, endsAt = Date.now()) {
  const query = (...args) => rowsIn(worker, tenant.shard, ...args);
  await publisher(worker.url, tenant.key).oneByOne(1, 1);
  await until("a delivery", async () => (await query(DELIVERED, tenant.id)).length > 0);
  const [model] = await query(DELIVERED, tenant.id);
  // It would be first by seq and last by time.
  await query("DELETE FROM deliveries WHERE event_seq = ?", model.seq);
  await query("DELETE FROM events WHERE seq = ?", model.seq);
  for (let left = count; left > 0; left -= EVENTS_PER_QUERY) {
    const size = Math.min(left, EVENTS_PER_QUERY);
    await query(INSERT_EVENTS, size, endsAt - left * APART_MS, JSON.stringify(model));
    await query(INSERT_DELIVERIES, size, model.endpoint_id, model.attempts);
  }
}
