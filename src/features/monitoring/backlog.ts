import { hasResponseTime } from "../../contract/deliveries.js";
import type { Endpoint, Inspection, WaitReason } from "../../contract/endpoints.js";
import { BUCKET_RATIO } from "../../contract/stats.js";
import { HOUR, MINUTE, SECOND } from "../../lib/time.js";
import type { TenantContext } from "../../platform/runtime.js";
import { mostInFlight } from "../endpoints/in-flight.js";
import { sampleBacklog, type Tally } from "./backlog.sql.js";
import { type Forecast, forecastOf } from "./forecast.js";
import { total } from "./snapshot.sql.js";
import { type Bucket, readBuckets } from "./stats.sql.js";

/** A backlog is reported after this wait, which is well before the notice `endpoint.behind`. */
const FALLING_BEHIND_AFTER = MINUTE;
/** A busy endpoint that has caught up still has deliveries that fell due a moment ago. */
const STILL_BEHIND_AFTER = 5 * SECOND;
const ARRIVALS_OVER = MINUTE;
/** With fewer answers in the current hour, the response time takes in the hour before. */
const ENOUGH_ANSWERS = 20;
/** A dispatcher that waits for anything else is held up by a pause, a failing streak or a fault. */
const ORDINARY_WAITS: (WaitReason | null)[] = [null, "delivery", "throttle", "bulk_change"];

export interface Backlog {
  waiting: Tally;
  waitedMs: number;
  arrivalsPerSecond: number;
  /** These two are null until the receiver has a recent answer to go by. */
  responseMs: number | null;
  forecast: Forecast | null;
}

/** Tells whether the endpoint's own pace explains a wait. If nothing is leaving, Recado is the one that is late. */
function isWorking({ status, failing_since, behind_since }: Endpoint, now: Inspection): boolean {
  if (status !== "enabled" || failing_since || !ORDINARY_WAITS.includes(now.waiting_for))
    return false;
  const sinceSuccess = Date.now() - Date.parse(now.last_success_at ?? "");
  return behind_since !== null || now.in_flight > 0 || sinceSuccess < FALLING_BEHIND_AFTER;
}

/** The time that an event may wait for its batch to fill is no delay. */
function isOverdue({ behind_since, batch }: Endpoint, dueAt: number): boolean {
  const allowed = behind_since ? STILL_BEHIND_AFTER : FALLING_BEHIND_AFTER;
  return Date.now() - dueAt > allowed + (batch?.max_wait_seconds ?? 0) * SECOND;
}

function meanResponseMs(buckets: Bucket[], thisHour: number): number | null {
  const timed = buckets.filter(({ outcome }) => hasResponseTime(outcome));
  const latest = timed.filter(({ start }) => start === thisHour);
  const used = total(latest) >= ENOUGH_ANSWERS ? latest : timed;
  if (used.length === 0) return null;
  const upTo = used.reduce((sum, { upToMs, count }) => sum + upToMs * count, 0) / total(used);
  // A bucket is named by its upper end, and its middle is the fairer guess.
  return upTo / Math.sqrt(BUCKET_RATIO);
}

/** Says how far behind a working endpoint is. For one that keeps up, it returns null and makes no query. */
export async function readBacklog(
  ctx: TenantContext,
  endpoint: Endpoint,
  inspection: Inspection,
): Promise<Backlog | null> {
  const dueAt = inspection.next_attempt_at ? Date.parse(inspection.next_attempt_at) : Infinity;
  if (!isWorking(endpoint, inspection) || !isOverdue(endpoint, dueAt)) return null;

  const now = Date.now();
  const thisHour = now - (now % HOUR);
  const hours = [thisHour - HOUR, thisHour].map((first) => ({ first, last: first + HOUR - 1 }));
  const [{ waiting, arrivals, eventBytes, operatorPauseEndedAt }, buckets] = await Promise.all([
    sampleBacklog(ctx, endpoint.id, { since: now - ARRIVALS_OVER, dueBy: now }),
    readBuckets(ctx, endpoint.id, hours),
  ]);
  // The time that the operator's pause took is not the endpoint's doing.
  const waitingSince = Math.max(dueAt, operatorPauseEndedAt ?? 0);
  if (waiting.count === 0 || !isOverdue(endpoint, waitingSince)) return null;

  const arrivalsPerSecond = (arrivals.count * SECOND) / ARRIVALS_OVER;
  const responseMs = meanResponseMs(buckets, thisHour);
  const load = { waiting: waiting.count, arrivalsPerSecond, eventBytes };
  const forecast = responseMs
    ? forecastOf({ ...load, responseMs }, endpoint, mostInFlight(ctx.env))
    : null;
  return { waiting, waitedMs: now - dueAt, arrivalsPerSecond, responseMs, forecast };
}
