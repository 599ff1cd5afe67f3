import { sql } from "drizzle-orm";
import type { EndpointId } from "../../contract/ids.js";
import { BUCKET_RATIO } from "../../contract/stats.js";
import type { AccountInShard } from "../../platform/d1/databases.js";
import { inAccount, jsonTable } from "../../platform/d1/db.js";

/** Returns the upper end of the histogram's bucket for a duration. */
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

/** Holds the first and last instants of a period. An hour counts in the period in which it starts. */
export interface Span {
  first: number;
  last: number;
}

/** Reads the buckets of each period, fastest first. */
export function readBuckets(
  account: AccountInShard,
  endpointId: EndpointId,
  spans: Span[],
): Promise<Bucket[]> {
  const periods = jsonTable(spans, { since: ({ first }) => first, until: ({ last }) => last });
  return account.shard.all<Bucket>(sql`
    SELECT period.since AS start, outcome, up_to_ms AS upToMs, sum(count) AS count
    FROM ${periods} period CROSS JOIN attempt_stats
    WHERE endpoint_id = (SELECT id FROM endpoints WHERE id = ${endpointId} AND ${inAccount(account)})
      AND hour BETWEEN period.since AND period.until
    GROUP BY start, outcome, up_to_ms ORDER BY up_to_ms`);
}

export interface AttemptTotals {
  endpointId: EndpointId;
  streakEpoch: number;
  succeeded: number;
  failed: number;
}

/** Counts the attempts from the hour `start` on, for each endpoint that made any. */
export function readTotals(account: AccountInShard, start: number): Promise<AttemptTotals[]> {
  return account.shard.all<AttemptTotals>(sql`
    SELECT ep.id AS endpointId, ep.streak_epoch AS streakEpoch,
      total(count) FILTER (WHERE outcome = 'success') AS succeeded,
      total(count) FILTER (WHERE outcome != 'success') AS failed
    FROM endpoints ep CROSS JOIN attempt_stats
    WHERE ${inAccount(account)} AND endpoint_id = ep.id AND hour >= ${start} GROUP BY ep.id`);
}
