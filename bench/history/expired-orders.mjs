import { rowsIn } from "../databases.mjs";
import { until } from "../scale/deployment.mjs";
import { orderPublisher } from "./order-publisher.mjs";

const DAY = 86_400_000;
const POLICY = { retention_days: 1, archive_days: 90 };
/** Events this old don't wait for others to fill their segment. */
const AGE_MS = 3 * DAY;
/** This is the pace of a merchant with 2.4 million events a day. */
export const APART_MS = 36;
/** References count up from here, so that each is one event's, and is as long as an order's number. */
export const FIRST_REFERENCE = 1_000_000;
/** A body comes round again far beyond the 32 KB that gzip looks back, so copies compress no better. */
const MODELS = 500;
const EVENTS_PER_QUERY = 5000;
const TIME_LIMIT_MS = 20 * 60_000;

// The parameters are the copies' first number and count, the time of copy 0, and the first model's seq.
const COPIES = `
  WITH RECURSIVE n(i) AS (SELECT CAST(?1 AS INTEGER) UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?1 + ?2),
    new AS (SELECT i, CAST(?3 + i * ${APART_MS} AS INTEGER) AS at,
      ?4 + ${MODELS} + i AS new_seq, ?4 + i % ${MODELS} AS model_seq FROM n)`;
const NEW_ID = "printf('%s%012x%s', substr(id, 1, 4), at, substr(id, 17))";
const INSERT_EVENTS = `${COPIES}
  INSERT INTO events (seq, tenant_id, environment, id, type, reference, idempotency_key, fingerprint,
    created_at, received_at, size, stored_body)
  SELECT new_seq, tenant_id, environment, ${NEW_ID}, type, ${FIRST_REFERENCE} + i,
    lower(hex(randomblob(18))), fingerprint, created_at, at, size, stored_body
  FROM new CROSS JOIN events WHERE seq = model_seq`;
const INSERT_DELIVERIES = `${COPIES}
  INSERT INTO deliveries (event_seq, endpoint_id, id, state, attempt_count, attempts)
  SELECT new_seq, endpoint_id, ${NEW_ID}, state, attempt_count, attempts
  FROM new CROSS JOIN deliveries WHERE event_seq = model_seq`;
const DELIVERED =
  "SELECT count(*) AS count, min(event_seq) AS first FROM deliveries WHERE state = 'delivered'";

/**
 * Adds an empty shard's first tenant, with `count` delivered orders that are due to be archived.
 * They are copies of orders that Recado itself stored and sent, with new times, keys and references.
 */
export async function addExpiredOrders({ worker, newTenant }, sink, kb, count) {
  const tenant = await newTenant(sink.urls(1), { policy: POLICY });
  const query = (...args) => rowsIn(worker, tenant.shard, ...args);
  const orders = orderPublisher(worker.url, tenant.key, kb);
  await sink.time(MODELS, () => orders.inBatches(MODELS));
  await until("their records", async () => (await query(DELIVERED))[0].count === MODELS, 60_000);
  const [{ first }] = await query(DELIVERED);
  const startsAt = Date.now() - AGE_MS - count * APART_MS;
  for (let made = 0; made < count; made += EVENTS_PER_QUERY) {
    const params = [made, Math.min(count - made, EVENTS_PER_QUERY), startsAt, first];
    await query(INSERT_EVENTS, ...params);
    await query(INSERT_DELIVERIES, ...params);
  }
  await query("DELETE FROM deliveries WHERE event_seq < ?", first + MODELS);
  await query("DELETE FROM events WHERE seq < ?", first + MODELS);
  await query("UPDATE retention SET due_at = 0");
  return tenant;
}

/** Starts a round of the keeper. Returns the seconds until the tenant had no event left in D1. */
export async function archiveAll({ worker, admin }, tenant) {
  // It asks through the API, since a direct query blocks this process and any publisher's clock.
  const { events } = admin.forTenant(tenant.id, "live");
  const isEmpty = async () => (await events.list({ limit: 1 }).page()).data.length === 0;
  const startedAt = performance.now();
  await worker.runCron();
  await until("archiving", isEmpty, TIME_LIMIT_MS);
  return (performance.now() - startedAt) / 1000;
}

/** Returns the archive's segments, events and bytes. It throws unless it has that many events. */
export async function checkedTotals(worker, tenant, events) {
  const sql = "SELECT segments, events, bytes FROM archive_totals WHERE environment = 'live'";
  const [totals] = await rowsIn(worker, tenant.shard, sql);
  if (totals?.events !== events)
    throw new Error(`The archive has ${totals?.events ?? 0} events, and not ${events}.`);
  return totals;
}
