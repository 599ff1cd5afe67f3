import { sql } from "drizzle-orm";
import type { TenantId } from "../../contract/ids.js";
import { storedBytes } from "../../platform/bodies.js";
import type { Shard } from "../../platform/d1/databases.js";
import { livesIn } from "../../platform/d1/placement.js";

const SAMPLES = 1000;
/** An event's indexes take about this many bytes beside its body, and so do a delivery and its indexes. */
const ROW_OVERHEAD = 350;

/**
 * Estimates each tenant's share of a shard's bytes, from events sampled evenly by the time at which they were
 * stored here. A tenant with under a thousandth of the shard may be missed.
 */
export async function estimateSizes(shard: Shard): Promise<Map<TenantId, number>> {
  // Seqs have gaps, so each probe counts only the events in a short range, which may be empty.
  const rows = await shard.all<{ tenantId: TenantId; bytes: number; isPlacedHere: number }>(sql`
    WITH RECURSIVE
      span(first, width) AS (SELECT (SELECT min(seq) FROM events),
        max(4, ((SELECT max(seq) FROM events) - (SELECT min(seq) FROM events)) / ${SAMPLES} + 1)),
      probes(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM probes WHERE n + 1 < ${SAMPLES})
    SELECT e.tenant_id AS tenantId, ${livesIn(shard, sql`e.tenant_id`)} AS isPlacedHere,
      sum(${storedBytes("e")} + ${ROW_OVERHEAD} + (SELECT total(octet_length(attempts) + ${ROW_OVERHEAD})
        FROM deliveries WHERE event_seq = e.seq)) AS bytes
    FROM span CROSS JOIN probes CROSS JOIN events e
    WHERE e.seq >= CAST(first + n * width AS INTEGER) AND e.seq < CAST(first + n * width AS INTEGER) + 4
    GROUP BY e.tenant_id`);
  const sampled = rows.reduce((sum, row) => sum + row.bytes, 0);
  return new Map(
    rows
      .filter((row) => row.isPlacedHere)
      .map((row) => [row.tenantId, Math.round((shard.sizeBytes * row.bytes) / sampled)]),
  );
}

/** Does what `estimateSizes` does, and adds 0 for each tenant that the sample missed. */
export async function estimateEveryTenant(shard: Shard): Promise<Map<TenantId, number>> {
  const sampled = await estimateSizes(shard);
  const tenants = await shard.all<{ id: TenantId }>(
    sql`SELECT id FROM tenants WHERE shard = ${shard.name} AND status = 'active' ORDER BY seq`,
  );
  return new Map(tenants.map(({ id }) => [id, sampled.get(id) ?? 0]));
}

const COUNT_UP_TO = 100_000;

/** Counts a tenant's events. Past `COUNT_UP_TO`, it scales up from the time that the counted events span. */
export async function estimateEvents(shard: Shard, tenantId: TenantId): Promise<number> {
  const [found] = await shard.all<{ events: number }>(sql`
    SELECT total(counted * iif(counted < ${COUNT_UP_TO}, 1, (1.0 + newest - oldest) / (1 + reached - oldest))) AS events
    FROM (SELECT count(*) AS counted, min(received_at) AS oldest, max(received_at) AS reached,
        (SELECT max(received_at) FROM events WHERE tenant_id = ${tenantId} AND environment = some.environment) AS newest
      FROM (SELECT environment, received_at FROM events INDEXED BY events_by_time
        WHERE tenant_id = ${tenantId} LIMIT ${COUNT_UP_TO}) some
      GROUP BY environment)`);
  return Math.round(found?.events ?? 0);
}
