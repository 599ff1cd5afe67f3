import type { Endpoint } from "../../contract/endpoints.js";
import { COUNT_LIMIT } from "../../contract/limits.js";
import { notFound } from "../../contract/problem.js";
import type { TenantContext } from "../../platform/runtime.js";
import { traitsOf } from "../deliveries/traits.sql.js";
import { inspectEndpoint } from "../endpoints/endpoints.js";
import { type DisplayState, displayStateOf } from "../history/display-states.js";
import { readSituations, type Situation } from "../history/situations.js";
import type { JobDetails } from "../jobs/jobs.js";
import { type DeliveryGroup, readRecoveryRows } from "./reports.sql.js";

export { findRunningRecovery } from "./reports.sql.js";

/* A recovery's job ends once it has queued everything. A report tells how the sending is going. */

export interface RecoveryReport {
  /** `blocked` means that the endpoint has strict order, and its first delivery is waiting for a retry. */
  stage: "queuing" | "sending" | "blocked" | "ended";
  queued: number;
  arrived: number;
  /** Counts the deliveries that have yet to be tried, or are being tried now. */
  toGo: number;
  /** Counts, by display state, the other deliveries that have not arrived. */
  leftOver: Partial<Record<DisplayState, number>>;
  /** Too many deliveries have not arrived to look at each, so `toGo` and `leftOver` may be too low. */
  isPartial: boolean;
  situation: Situation;
}

const sumOf = (groups: DeliveryGroup[]): number =>
  groups.reduce((sum, { count }) => sum + count, 0);

/** Tests whether a queue has more due than was read, so that the recovery's deliveries may be further back. */
function hasUnseenDue(groups: DeliveryGroup[]): boolean {
  return ["queued", "retry"].some(
    (queue) => sumOf(groups.filter(({ state, isDue }) => state === queue && isDue)) === COUNT_LIMIT,
  );
}

async function isBlocked(ctx: TenantContext, { id, ordering }: Endpoint): Promise<boolean> {
  if (ordering !== "strict") return false;
  const { next_attempt_at: next } = await inspectEndpoint(ctx, id, 1);
  return next !== null && Date.parse(next) > Date.now();
}

export async function reportOnRecovery(
  ctx: TenantContext,
  endpoint: Endpoint,
  job: JobDetails,
): Promise<RecoveryReport> {
  const [situation] = await readSituations(ctx, [endpoint.id]);
  if (!situation) throw notFound("endpoint");
  const account = { ...ctx, jobId: job.id };
  const { queued, arrived, groups } = await readRecoveryRows(account, job.subject, situation);
  const own = groups.filter(({ isOwn }) => isOwn);
  const isToGo = (group: DeliveryGroup): boolean => Boolean(group.isUntried || group.isInFlight);
  const leftOver: RecoveryReport["leftOver"] = {};
  for (const { state, traitCode, count } of own.filter((group) => !isToGo(group))) {
    // The API can recover a delivery that had already arrived, and only an arrival since then counts here.
    const traits = { ...traitsOf(state, traitCode), hasArrived: false };
    const displayState = displayStateOf(traits, situation, false);
    leftOver[displayState] = (leftOver[displayState] ?? 0) + count;
  }
  const toGo = sumOf(own.filter(isToGo));
  const isPartial = arrived + sumOf(own) < queued;
  const stageOf = async (): Promise<RecoveryReport["stage"]> => {
    if (job.status === "running") return "queuing";
    if (toGo === 0 && !(isPartial && hasUnseenDue(groups))) return "ended";
    return (await isBlocked(ctx, endpoint)) ? "blocked" : "sending";
  };
  return { stage: await stageOf(), queued, arrived, toGo, leftOver, isPartial, situation };
}
