import { atOnceIf, type Task } from "../../platform/task.js";
import { deleteObjects } from "./bucket.js";
import { claimSpent, forgetSpent, SEGMENTS_PER_STEP } from "./segments.sql.js";

/** Deletes the segments that have expired, that never became whole, or whose tenant is being erased. */
export const deleteSpentSegments: Task = {
  cost: { queries: 2, wakes: 0 },
  async step({ env, shard }) {
    if (!env.ARCHIVE) return null;
    const spent = await claimSpent(shard);
    if (spent.length === 0) return null;
    await deleteObjects(env, spent);
    await forgetSpent(shard, spent);
    return atOnceIf(spent.length === SEGMENTS_PER_STEP);
  },
};
