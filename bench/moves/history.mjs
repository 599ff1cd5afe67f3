import { rowsIn } from "../databases.mjs";

// Rows are found by the endpoints' ids, so that those which have outlived their endpoint count too.
const OF_ENDPOINTS = "endpoint_id IN (SELECT value FROM json_each(?2))";
const COUNTS = `SELECT
  (SELECT count(*) FROM endpoints WHERE tenant_id = ?1) AS endpoints,
  (SELECT count(*) FROM events WHERE tenant_id = ?1) AS events,
  (SELECT count(*) FROM deliveries WHERE ${OF_ENDPOINTS}) AS deliveries,
  (SELECT count(*) FROM attempt_stats WHERE ${OF_ENDPOINTS}) AS stats,
  (SELECT count(*) FROM deliveries JOIN events ON seq = event_seq
    WHERE tenant_id = ?1 AND ${OF_ENDPOINTS} AND json_array_length(attempts) > 0) AS attempted`;

export async function idsOf(listing) {
  const ids = [];
  for await (const { id } of listing) ids.push(id);
  return ids;
}

/** Counts the faults in where one tenant's rows are, once it has stopped moving. */
export async function checkHistory({ worker, admin, names, endpointCount }, tenant) {
  const { id, client, acknowledged } = tenant;
  const endpoints = JSON.stringify(await idsOf(client.endpoints.list()));
  const { shard } = await admin.tenants.get(id);
  const countIn = async (name) => (await rowsIn(worker, name, COUNTS, id, endpoints))[0];
  const home = await countIn(shard);
  const elsewhere = await Promise.all(names.filter((name) => name !== shard).map(countIn));

  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const deliveries = acknowledged.size * endpointCount;
  const expected = {
    endpoints: endpointCount,
    events: acknowledged.size,
    deliveries,
    attempted: deliveries,
  };
  return {
    "Rows missing or extra in the home shard": sum(
      Object.entries(expected).map(([rows, count]) => Math.abs(home[rows] - count)),
    ),
    "Rows left in another shard": sum(
      elsewhere.flatMap(({ attempted: _, ...tables }) => Object.values(tables)),
    ),
  };
}
