export const shardNames = (shards) => [
  "DB",
  ...Array.from({ length: shards }, (_, index) => `SHARD_${index + 1}`),
];

/**
 * Queries one of a Worker's databases directly, past Recado. Not for use while much is being sent:
 * Miniflare blocks this process to ask workerd, which may be blocked on writing its log to it.
 */
export async function rowsIn(worker, shard, sql, ...params) {
  const db = await worker.miniflare.getD1Database(shard);
  const { results } = await db
    .prepare(sql)
    .bind(...params)
    .all();
  return results;
}

/** The bytes that a database takes, as D1 reports them. Its free pages are not among them. */
export async function sizeOf(worker, shard) {
  const db = await worker.miniflare.getD1Database(shard);
  return (await db.prepare("SELECT 1").run()).meta.size_after;
}
