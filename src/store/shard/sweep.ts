import { type SQL, sql } from "drizzle-orm";
import type { Shard } from "../databases.js";
import { distinctValues } from "../db.js";
import { isWritable } from "../home.js";
import { PENDING_STATES } from "./delivery-states.js";
import { SNAPSHOT_JSON, type Workload } from "./queue.js";

export interface SweepPage {
  workloads: Workload[];
  /** Whether endpoints come after these. */
  hasMore: boolean;
}

/**
 * The next endpoints, by id, that have anything pending or are failing. It reads a few rows for
 * each, however long its backlog or its history. The place is stored, so that a cron run that has
 * spent its wakes is followed by one that goes on from there.
 */
export async function readSweepPage(shard: Shard, limit: number): Promise<SweepPage> {
  const after = sql`(SELECT sweep_after FROM identity)`;
  const first = (source: SQL): SQL => sql`SELECT * FROM (${source} LIMIT ${limit})`;
  const sources = [
    ...PENDING_STATES.map((state) => {
      const index = sql`deliveries INDEXED BY deliveries_by_state WHERE state = ${sql.raw(`'${state}'`)}`;
      return sql`SELECT value AS id FROM ${distinctValues("endpoint_id", index, after)}`;
    }),
    sql`SELECT DISTINCT endpoint_id FROM bulk_changes WHERE endpoint_id > ${after} ORDER BY 1`,
    sql`SELECT id FROM endpoints INDEXED BY endpoints_failing
      WHERE failing_since IS NOT NULL AND status = 'enabled' AND +id > ${after} ORDER BY +id`,
  ];
  const rows = await shard.all<{ id: string; workload: string | null; wasResumed: number }>(sql`
    SELECT found.id, ${after} != '' AS wasResumed, (
        SELECT json_remove(${SNAPSHOT_JSON}, '$.url', '$.secrets', '$.headers')
        FROM endpoints ep CROSS JOIN tenants t
        WHERE ep.id = found.id AND t.id = ep.tenant_id AND t.status = 'active'
          AND ${isWritable(shard, "t")}) AS workload
      FROM (${sql.join(sources.map(first), sql` UNION `)} ORDER BY 1 LIMIT ${limit}) found`);
  const hasMore = rows.length === limit;
  const place = hasMore ? rows.at(-1)?.id : "";
  if (hasMore || rows[0]?.wasResumed !== 0) {
    await shard.all(sql`UPDATE identity SET sweep_after = ${place} WHERE sweep_after != ${place}`);
  }
  return {
    workloads: rows.flatMap(({ workload }) => (workload ? JSON.parse(workload) : [])),
    hasMore,
  };
}
