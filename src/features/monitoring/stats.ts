import { hasResponseTime } from "../../contract/deliveries.js";
import type { EndpointId } from "../../contract/ids.js";
import { fieldProblem, say } from "../../contract/problem.js";
import type { Stats, StatsPeriod, StatsQuery } from "../../contract/stats.js";
import { DAY, HOUR, iso } from "../../lib/time.js";
import type { TenantContext } from "../../platform/runtime.js";
import { requireEndpoint } from "../endpoints/editing.js";
import { total } from "./snapshot.sql.js";
import { type Bucket, readBuckets, type Span } from "./stats.sql.js";

const INTERVALS = { hour: { period: HOUR, usual: 24 }, day: { period: DAY, usual: 30 } };
const MAX_PERIODS = 31 * 24;

/** `buckets` must be sorted with the fastest first. */
function percentile(buckets: Bucket[], share: number): number | null {
  let remaining = Math.ceil(total(buckets) * share);
  for (const bucket of buckets) {
    remaining -= bucket.count;
    if (remaining <= 0) return bucket.upToMs;
  }
  return null;
}

function summarize(start: number, buckets: Bucket[]): StatsPeriod {
  const failures = buckets.filter((bucket) => bucket.outcome !== "success");
  const byError = Map.groupBy(failures, (bucket) => bucket.outcome);
  const timed = buckets.filter(({ outcome }) => hasResponseTime(outcome));
  return {
    start: iso(start),
    attempts: total(buckets),
    succeeded: total(buckets) - total(failures),
    failed: total(failures),
    errors: Object.fromEntries([...byError].map(([error, group]) => [error, total(group)])),
    p50_ms: percentile(timed, 0.5),
    p95_ms: percentile(timed, 0.95),
    p99_ms: percentile(timed, 0.99),
  };
}

/** Summarizes periods that the caller chooses, such as days in a reader's time zone. */
export async function statsOfSpans(
  ctx: TenantContext,
  id: EndpointId,
  spans: Span[],
): Promise<StatsPeriod[]> {
  const byStart = Map.groupBy(await readBuckets(ctx, id, spans), ({ start }) => start);
  return spans.map(({ first }) => summarize(first, byStart.get(first) ?? []));
}

export async function endpointStats(
  ctx: TenantContext,
  id: EndpointId,
  query: StatsQuery,
): Promise<Stats> {
  await requireEndpoint(ctx, id);
  const { period, usual } = INTERVALS[query.interval];
  const last = Math.floor((query.until ? Date.parse(query.until) : Date.now()) / period);
  const first = query.since ? Math.floor(Date.parse(query.since) / period) : last - usual + 1;
  const length = last - first + 1;
  if (length < 1 || length > MAX_PERIODS) {
    throw fieldProblem("invalid_request", "since", say.periodTooLong(MAX_PERIODS, query.interval));
  }
  const starts = Array.from({ length }, (_, index) => (first + index) * period);
  const spans = starts.map((start) => ({ first: start, last: start + period - 1 }));
  return { interval: query.interval, data: await statsOfSpans(ctx, id, spans) };
}
