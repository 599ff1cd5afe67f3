import type { Endpoint } from "../../contract/endpoints.js";
import type { EndpointId, JobId } from "../../contract/ids.js";
import { COUNT_LIMIT } from "../../contract/limits.js";
import { notFound } from "../../contract/problem.js";
import type { TenantContext } from "../../platform/runtime.js";
import { traitsOf } from "../deliveries/traits.sql.js";
import { inspectEndpoint } from "../endpoints/endpoints.js";
import { type DisplayState, displayStateOf } from "../history/display-states.js";
import { readSituations, type Situation } from "../history/situations.js";
import type { JobDetails } from "../jobs/jobs.js";
import * as store from "./reports.sql.js";

/* A recovery's job ends once it has queued everything. This tells how the sending goes. */

export interface RecoveryReport {
  /** `blocked` is for strict order, while the first in line waits for a retry. */
  stage: "queuing" | "sending" | "blocked" | "ended";
  queued: number;
  arrived: number;
  /** Those that have yet to be tried, or are being tried now. */
  toGo: number;
  /** How many of the others have each displayState. */
  leftOver: Partial<Record<DisplayState, number>>;
  /** Too many have not arrived to look at each, so `toGo` and `leftOver` may be too low. */
  isPartial: boolean;
  situation: Situation;
}

const sumOf = (groups: store.DeliveryGroup[]): number =>
  groups.reduce((sum, { count }) => sum + count, 0);

/** Whether a queue has more due than was looked at, so that some of the recovery's may be further back. */
function hasUnseenDue(groups: store.DeliveryGroup[]): boolean {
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
  const { queued, arrived, groups } = await store.readRecoveryRows(account, job.subject, situation);
  const own = groups.filter(({ isOwn }) => isOwn);
  const isToGo = (group: store.DeliveryGroup): boolean =>
    Boolean(group.isUntried || group.isInFlight);
  const leftOver: RecoveryReport["leftOver"] = {};
  for (const { state, traitCode, count } of own.filter((group) => !isToGo(group))) {
    // The API can recover what has arrived before, and here only an arrival since then counts.
    const displayState = displayStateOf(
      { ...traitsOf(state, traitCode), hasArrived: false },
      situation,
      false,
    );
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

/** `endpointId` must be one of the account's. */
export function findRunningRecovery(
  ctx: TenantContext,
  endpointId: EndpointId,
): Promise<JobId | undefined> {
  return store.findRunningRecovery(ctx.shard, endpointId);
}
