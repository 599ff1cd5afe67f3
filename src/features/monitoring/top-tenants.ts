import type { Environment } from "../../contract/common.js";
import type { TenantId } from "../../contract/ids.js";
import { OPERATOR } from "../../contract/tenants.js";
import { ExpiringMap } from "../../lib/expiring-map.js";
import { MINUTE, startOfUtcDay } from "../../lib/time.js";
import { openShard, type Shard } from "../../platform/d1/databases.js";
import { findTenants, findTenantsBySeq } from "../../platform/d1/tenants.js";
import type { Runtime } from "../../platform/runtime.js";
import { answerOrNone } from "../../platform/shards.js";
import type { TenantRow } from "../../platform/tables/index.js";
import { rulesOf } from "../../profiles/index.js";
import type { MetricsSnapshot } from "./snapshot.sql.js";
import { estimateSizes } from "./tenant-sizes.sql.js";

const MOST_LISTED = 5;
/** This many samples give a large tenant's share to within a few points. */
const SAMPLES = 200;

type Named = Pick<TenantRow, "id" | "name">;

export interface TopPublisher extends Named {
  environment: Environment;
  /** These were published since 00:00 UTC. */
  events: number;
  quota: number | null;
}

export interface TopStorer extends Named {
  shard: string;
  /** This estimates its share of that shard. Its archive is not counted. */
  bytes: number;
}

export async function findTopPublishers(
  rt: Runtime,
  snapshots: MetricsSnapshot[],
): Promise<TopPublisher[]> {
  const counts = snapshots
    .filter(({ gatheredAt }) => gatheredAt >= startOfUtcDay(Date.now()))
    .flatMap(({ busiest = [] }) => busiest)
    .sort((a, b) => b.events - a.events);
  if (counts.length === 0) return [];
  const seqs = counts.map(({ tenantSeq }) => tenantSeq);
  const tenants = (await answerOrNone(findTenantsBySeq(rt.directory, seqs))) ?? [];
  return counts
    .flatMap(({ tenantSeq, environment, events }) => {
      const tenant = tenants.find(({ seq, status }) => seq === tenantSeq && status === "active");
      if (!tenant) return [];
      const quota = rulesOf(tenant).policy.max_events_per_day;
      return { id: tenant.id, name: tenant.name, environment, events, quota };
    })
    .slice(0, MOST_LISTED);
}

interface Estimate {
  shardBytes: number;
  sizes: { id: TenantId; shard: string; bytes: number }[];
}

/** An open overview refreshes itself, so a shard is sampled again only after a while, or once it has changed. */
const estimates = new ExpiringMap<Estimate>(1000);
const ESTIMATE_LASTS = 5 * MINUTE;
const NOTABLE_CHANGE = 0.01;

async function largestIn(shard: Shard): Promise<Estimate["sizes"]> {
  const known = estimates.get(shard.name);
  const shardBytes = shard.sizeBytes;
  if (known && Math.abs(shardBytes - known.shardBytes) < NOTABLE_CHANGE * shardBytes)
    return known.sizes;
  const sizes = [...(await estimateSizes(shard, SAMPLES))]
    .flatMap(([id, bytes]) => (id === OPERATOR ? [] : { id, shard: shard.name, bytes }))
    .sort((a, b) => b.bytes - a.bytes)
    .slice(0, 2 * MOST_LISTED);
  // An empty shard is cheap to sample, and its first events may not change its size.
  if (sizes.length > 0)
    estimates.set(shard.name, { shardBytes, sizes }, Date.now() + ESTIMATE_LASTS);
  return sizes;
}

/** Leaves out any shard that doesn't answer. */
export async function findTopStorers(rt: Runtime, shardNames: string[]): Promise<TopStorer[]> {
  const reads = shardNames.map((name) => answerOrNone(openShard(rt.env, name).then(largestIn)));
  const sizes = (await Promise.all(reads))
    .flatMap((part) => part ?? [])
    .sort((a, b) => b.bytes - a.bytes);
  if (sizes.length === 0) return [];
  const ids = sizes.map(({ id }) => id);
  const tenants = (await answerOrNone(findTenants(rt.directory, ids))) ?? [];
  return sizes
    .flatMap((size) => {
      const tenant = tenants.find(({ id }) => id === size.id);
      const isStillThere = tenant?.status === "active" && tenant.shard === size.shard;
      return isStillThere ? { ...size, name: tenant.name } : [];
    })
    .slice(0, MOST_LISTED);
}
