import { nextAlarm } from "../dispatch/next-alarm.js";
import { blankState } from "../dispatch/state.js";
import { wakeDispatchers } from "../dispatch/stubs.js";
import { readSweepPage } from "../store/shard/sweep.js";
import { atOnceIf, type Task } from "./task.js";

const ENDPOINTS_PER_STEP = 200;

/** Wakes each endpoint whose dispatcher, by its own rule, should be at work now. */
export const sweep: Task = {
  cost: { queries: 2, wakes: ENDPOINTS_PER_STEP },
  isUrgent: true,
  async step({ env, shard, left }) {
    const { workloads, hasMore } = await readSweepPage(shard, ENDPOINTS_PER_STEP);
    const now = Date.now();
    const overdue = workloads.filter(
      (endpoint) => (nextAlarm(endpoint, blankState(), now)?.at ?? Infinity) <= now,
    );
    await wakeDispatchers(env, overdue, { left });
    return atOnceIf(hasMore);
  },
};
