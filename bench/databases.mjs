export const shardNames = (shards) => [
  "DB",
  ...Array.from({ length: shards }, (_, index) => `SHARD_${index + 1}`),
];

/** Queries one of a Worker's databases directly, past Recado. */
export async function rowsIn(worker, shard, sql, ...params) {
  const db = await worker.miniflare.getD1Database(shard);
  const { results } = await db
    .prepare(sql)
    .bind(...params)
    .all();
  return results;
}
