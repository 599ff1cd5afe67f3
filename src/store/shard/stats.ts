import { sql } from "drizzle-orm";
import type { EndpointId } from "../../contract/ids.js";
import type { Shard } from "../databases.js";
import { inScope, type Scope } from "../db.js";

const BUCKET_RATIO = 1.2;

/** The upper end of the histogram's bucket for a duration. */
export function bucketOf(milliseconds: number): number {
  if (milliseconds <= 1) return 1;
  const power = Math.ceil(Math.log(milliseconds) / Math.log(BUCKET_RATIO));
  return Math.max(milliseconds, Math.floor(BUCKET_RATIO ** power));
}

export interface Bucket {
  start: number;
  outcome: string;
  upToMs: number;
  count: number;
}

/** Buckets of the periods from `start` up to `end`, fastest first. */
export function readBuckets(
  shard: Shard,
  scope: Scope,
  endpointId: EndpointId,
  { start, end, period }: { start: number; end: number; period: number },
): Promise<Bucket[]> {
  return shard.all<Bucket>(sql`
    SELECT hour - hour % ${period} AS start, outcome, up_to_ms AS upToMs, sum(count) AS count
    FROM attempt_stats
    WHERE endpoint_id = (SELECT id FROM endpoints WHERE id = ${endpointId} AND ${inScope(scope)})
      AND hour >= ${start} AND hour < ${end}
    GROUP BY start, outcome, up_to_ms ORDER BY up_to_ms`);
}

export interface Totals {
  endpointId: EndpointId;
  succeeded: number;
  failed: number;
}

/** Attempts from the hour `start` on, for each endpoint that made any. */
export function readTotals(shard: Shard, scope: Scope, start: number): Promise<Totals[]> {
  return shard.all<Totals>(sql`
    SELECT ep.id AS endpointId, total(count) FILTER (WHERE outcome = 'success') AS succeeded,
      total(count) FILTER (WHERE outcome != 'success') AS failed
    FROM endpoints ep CROSS JOIN attempt_stats
    WHERE ${inScope(scope)} AND endpoint_id = ep.id AND hour >= ${start} GROUP BY ep.id`);
}
