import { sql } from "drizzle-orm";
import { shards } from "../tables/index.js";
import type { Directory } from "./databases.js";

export type ShardRow = typeof shards.$inferSelect;

/** Returns what the directory knows of each shard that has ever had a tenant or been measured. */
export function listShardRows(directory: Directory): Promise<ShardRow[]> {
  return directory.orm.select().from(shards);
}

/** Placing a tenant needs only a rough size, so a change under 1% is not worth a billed write. */
export async function saveShardSize(
  directory: Directory,
  name: string,
  bytes: number,
): Promise<void> {
  await directory.all(sql`INSERT INTO shards (name, size_bytes) VALUES (${name}, ${bytes})
    ON CONFLICT DO UPDATE SET size_bytes = excluded.size_bytes
    WHERE abs(size_bytes - excluded.size_bytes) * 100 > size_bytes`);
}
