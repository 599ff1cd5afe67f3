import type { Lateness } from "../features/monitoring/snapshot.sql.js";
import { wakeDispatchers } from "../platform/dispatchers.js";
import { atOnceIf, type Task } from "../platform/task.js";
import { nextDueAt } from "./due.js";
import { nextAlarm } from "./next-alarm.js";
import type { SchedulingSnapshot } from "./queue.sql.js";
import { blankState } from "./state.js";
import { readSweepPage, saveSweep } from "./sweep.sql.js";

const ENDPOINTS_PER_STEP = 200;

function withLateness(lateness: Lateness, endpoint: SchedulingSnapshot, now: number): Lateness {
  const { operatorPause } = endpoint;
  const dueAt = Math.max(nextDueAt(endpoint) ?? Infinity, operatorPause?.endedAt ?? 0);
  if (dueAt > now || operatorPause?.isInForce) return lateness;
  const { environment, streak, rate_limit } = endpoint;
  const { oldestDue, oldestUnexplained } = lateness;
  // A receiver that is failing, or has a rate limit, is the reason for its own backlog.
  const isExplained = streak.failingSince !== null || rate_limit !== null;
  return {
    oldestDue: { ...oldestDue, [environment]: Math.min(dueAt, oldestDue[environment] ?? Infinity) },
    oldestUnexplained: isExplained
      ? oldestUnexplained
      : Math.min(dueAt, oldestUnexplained ?? Infinity),
  };
}

/** Wakes each endpoint whose dispatcher, by its own rule, should be at work now. */
export const wakeOverdueEndpoints: Task = {
  cost: { queries: 2, wakes: ENDPOINTS_PER_STEP },
  isUrgent: true,
  async step({ env, shard, left }) {
    const { workloads, next, lateness } = await readSweepPage(shard, ENDPOINTS_PER_STEP);
    const now = Date.now();
    const overdue = workloads.filter(
      (endpoint) => (nextAlarm(endpoint, blankState(), now)?.at ?? Infinity) <= now,
    );
    await wakeDispatchers(env, overdue, { left });
    let found = lateness;
    for (const endpoint of workloads) found = withLateness(found, endpoint, now);
    await saveSweep(shard, next, found);
    return atOnceIf(next !== null);
  },
};
