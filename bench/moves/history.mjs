import { rowsIn } from "../databases.mjs";
import { countOutOfPolledOrder, countOutOfPublishOrder } from "./order.mjs";

// Rows are found by the endpoints' ids, so that those which have outlived their endpoint count too.
const OF_ENDPOINTS = "endpoint_id IN (SELECT value FROM json_each(?2))";
const COUNTS = `SELECT
  (SELECT count(*) FROM endpoints WHERE tenant_id = ?1) AS endpoints,
  (SELECT count(*) FROM events WHERE tenant_id = ?1) AS events,
  (SELECT count(*) FROM deliveries WHERE ${OF_ENDPOINTS}) AS deliveries,
  (SELECT count(*) FROM attempt_stats WHERE ${OF_ENDPOINTS}) AS stats,
  (SELECT count(*) FROM deliveries JOIN events ON seq = event_seq
    WHERE tenant_id = ?1 AND ${OF_ENDPOINTS} AND json_array_length(attempts) > 0) AS attempted`;

async function idsOf(listing) {
  const ids = [];
  for await (const { id } of listing) ids.push(id);
  return ids;
}

/** One tenant's faults. `firstAttempts` has a list of event ids for each of its endpoints. */
export async function checkHistory({ worker, admin, names, firstAttempts }, tenant) {
  const { id, client, acknowledged } = tenant;
  const polled = await idsOf(client.events.list({ limit: 100 }));
  const endpoints = JSON.stringify(await idsOf(client.endpoints.list()));
  const { shard } = await admin.tenants.get(id);
  const countIn = async (name) => (await rowsIn(worker, name, COUNTS, id, endpoints))[0];
  const home = await countIn(shard);
  const elsewhere = await Promise.all(names.filter((name) => name !== shard).map(countIn));

  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const deliveries = acknowledged.size * firstAttempts.length;
  const expected = {
    endpoints: firstAttempts.length,
    events: acknowledged.size,
    deliveries,
    attempted: deliveries,
  };
  const found = new Set(polled.filter((event) => acknowledged.has(event))).size;
  return {
    "Events missing or extra in a poll": acknowledged.size - found + (polled.length - found),
    "Events polled out of publish order": countOutOfPublishOrder(polled, acknowledged),
    "First attempts out of order": sum(
      firstAttempts.map((attempted) => countOutOfPolledOrder(polled, attempted)),
    ),
    "Rows missing or extra in the home shard": sum(
      Object.entries(expected).map(([rows, count]) => Math.abs(home[rows] - count)),
    ),
    "Rows left in another shard": sum(
      elsewhere.flatMap(({ attempted: _, ...tables }) => Object.values(tables)),
    ),
  };
}
