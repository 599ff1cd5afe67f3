import { LATE_AFTER } from "../features/monitoring/health.js";
import type { Lateness } from "../features/monitoring/snapshot.sql.js";
import { MINUTE, SECOND } from "../lib/time.js";
import { wakeAndExplain, wakeDispatchers } from "../platform/dispatchers.js";
import { atOnceIf, type Task } from "../platform/task.js";
import { markBehind, markCaughtUp } from "./behind.sql.js";
import { waitingSince } from "./lateness.js";
import { nextAlarm } from "./next-alarm.js";
import { blankState } from "./state.js";
import { readSweepPage, saveSweep, type Workload } from "./sweep.sql.js";

const ENDPOINTS_PER_STEP = 200;
/** Each notice counts a backlog, so a step raises only this many. The next sweep raises more. */
const NOTICES_PER_STEP = 10;
/** This is well under `LATE_AFTER`, so that an endpoint which hovers there raises one notice and not many. */
const CAUGHT_UP_WITHIN = MINUTE;

function waitedMs(endpoint: Workload, now: number): number {
  return now - (waitingSince(endpoint, now) ?? now);
}

/** A receiver that is failing is the reason for its own backlog, and has notices of its own. */
function isLate(endpoint: Workload, now: number): boolean {
  // A full batch counts as due from its first event on, though it may have spent that time filling.
  const fillingMs = (endpoint.batch?.max_wait_seconds ?? 0) * SECOND;
  return endpoint.streak.failingSince === null && waitedMs(endpoint, now) >= LATE_AFTER + fillingMs;
}

/** An endpoint that was just enabled or changed first gets time to work its backlog off. */
function isNewlyBehind({ status, behindSince, updatedAt }: Workload, now: number): boolean {
  return status === "enabled" && behindSince === null && now - (updatedAt ?? 0) >= LATE_AFTER;
}

function hasCaughtUp(endpoint: Workload, now: number): boolean {
  if (endpoint.behindSince === null) return false;
  if (endpoint.status !== "enabled") return true;
  // Every head counts, since one that waits behind a retry or a pause is part of the backlog still.
  const heads = Object.values(endpoint.heads);
  return heads.every((head) => !head || head.dueAt > now - CAUGHT_UP_WITHIN);
}

/** Adds a page's endpoints to what the sweep's earlier pages found. */
function withLateness(
  earlier: Lateness,
  endpoints: Workload[],
  heldByRecado: Workload[],
  now: number,
): Lateness {
  const oldestDue = { ...earlier.oldestDue };
  let { oldestUnexplained } = earlier;
  for (const endpoint of endpoints) {
    const since = waitingSince(endpoint, now);
    if (since === null) continue;
    oldestDue[endpoint.environment] = Math.min(since, oldestDue[endpoint.environment] ?? since);
    if (heldByRecado.includes(endpoint))
      oldestUnexplained = Math.min(since, oldestUnexplained ?? since);
  }
  return { oldestDue, oldestUnexplained };
}

/** Wakes each endpoint whose dispatcher, by its own rule, should be at work now, and notes who is late. */
export const wakeOverdueEndpoints: Task = {
  cost: { queries: 5, wakes: ENDPOINTS_PER_STEP },
  isUrgent: true,
  async step({ env, shard, left }) {
    const { workloads, next, lateness } = await readSweepPage(shard, ENDPOINTS_PER_STEP);
    const now = Date.now();
    const late = workloads.filter((endpoint) => isLate(endpoint, now));
    const overdue = workloads.filter(
      (endpoint) => (nextAlarm(endpoint, blankState(), now)?.at ?? Infinity) <= now,
    );
    const [causes] = await Promise.all([
      Promise.all(late.map((endpoint) => wakeAndExplain(env, endpoint, left))),
      wakeDispatchers(
        env,
        overdue.filter((endpoint) => !late.includes(endpoint)),
        { left },
      ),
    ]);
    const behind = late.filter((_, index) => causes[index] === "receiver");
    const heldByRecado = late.filter((_, index) => causes[index] === "recado");

    const toReport = behind.filter((endpoint) => isNewlyBehind(endpoint, now));
    await markBehind(shard, toReport.slice(0, NOTICES_PER_STEP), Boolean(env.EMAIL_FROM));
    const caughtUp = workloads.filter((endpoint) => hasCaughtUp(endpoint, now));
    await markCaughtUp(
      shard,
      caughtUp.map(({ id }) => id),
    );
    await saveSweep(shard, next, withLateness(lateness, workloads, heldByRecado, now));
    return atOnceIf(next !== null);
  },
};
