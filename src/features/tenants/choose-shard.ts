import { FIRST_SHARD } from "../../contract/shards.js";
import { statusAt } from "../../platform/d1/capacity.js";
import { shardNames } from "../../platform/d1/databases.js";
import { listShardRows } from "../../platform/d1/shard-rows.js";
import type { Runtime } from "../../platform/runtime.js";
import { measureShard } from "../../platform/shards.js";

/** Each tenant adds this much to its shard's load, so that new tenants, which have no data yet, spread out. */
const BYTES_PER_TENANT = 1_000_000;

/**
 * Chooses the emptiest shard that answers for a new tenant. `DB` comes after the other shards that have
 * room, since every request depends on it.
 */
export async function chooseShard({ env, directory }: Runtime): Promise<string> {
  const names = shardNames(env);
  if (names.length === 1) return FIRST_SHARD;
  const rows = await listShardRows(directory);
  const candidates = names
    .map((name) => {
      const { sizeBytes = 0, tenants = 0 } = rows.find((row) => row.name === name) ?? {};
      const rank = statusAt(env, sizeBytes) !== "ok" ? 2 : Number(name === FIRST_SHARD);
      return { name, rank, load: sizeBytes + (rank < 2 ? tenants * BYTES_PER_TENANT : 0) };
    })
    .sort((a, b) => a.rank - b.rank || a.load - b.load);

  let leastFull = { name: FIRST_SHARD, size: Infinity };
  for (const { name } of candidates) {
    const found = await measureShard(env, name);
    if (!("size" in found)) continue;
    if (statusAt(env, found.size) === "ok") return name;
    if (found.size < leastFull.size) leastFull = { name, size: found.size };
  }
  return leastFull.name;
}
