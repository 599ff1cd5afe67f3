import { FIRST_SHARD } from "../../contract/shards.js";
import { copyPauses, readPauses } from "../../platform/d1/pause-copies.js";
import { wakeDispatchers } from "../../platform/dispatchers.js";
import { AT_ONCE, type Task } from "../../platform/task.js";
import { restAfterReleasing, SENDS_PER_SECOND } from "../deliveries/pace.js";
import { type Backlog, findRelease, readBacklogs, releaseThrough } from "./resuming.sql.js";

const ENDPOINTS_PER_STEP = 50;
/** This leaves room for endpoints that get a delivery during the step. The sweep wakes any beyond that. */
const WAKES_PER_STEP = 2 * ENDPOINTS_PER_STEP;

/** Tells a shard of a pause or a resume that didn't reach it when it was made. */
export const catchUpOnPauses: Task = {
  cost: { queries: 2, wakes: 0 },
  async step({ directory, shard }) {
    if (shard.name !== FIRST_SHARD) await copyPauses(shard, await readPauses(directory));
    return null;
  },
};

/** Takes the first backlogs that add up to about a second of sending. */
function oneSecondOf(backlogs: Backlog[]): { taken: Backlog[]; toSend: number } {
  const taken: Backlog[] = [];
  let toSend = 0;
  for (const backlog of backlogs) {
    if (toSend >= SENDS_PER_SECOND) break;
    taken.push(backlog);
    toSend += backlog.toSend;
  }
  return { taken, toSend };
}

/** Releases the endpoints a few at a time after a pause has ended. */
export const releaseEndpoints: Task = {
  cost: { queries: 3, wakes: WAKES_PER_STEP },
  async step({ env, shard, left }) {
    const release = await findRelease(shard);
    if (!release) return null;
    const backlogs = await readBacklogs(shard, release, ENDPOINTS_PER_STEP, SENDS_PER_SECOND);
    const { taken, toSend } = oneSecondOf(backlogs);
    const isLast = taken.length === backlogs.length && backlogs.length < ENDPOINTS_PER_STEP;
    const last = isLast ? null : (taken.at(-1) as Backlog).id;
    const targets = await releaseThrough(shard, release, last, WAKES_PER_STEP);
    await wakeDispatchers(env, targets, { left, how: "refresh" });
    return isLast ? AT_ONCE : Date.now() + restAfterReleasing(toSend);
  },
};
