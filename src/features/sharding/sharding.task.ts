import { atOnceIf, cleanUpTask, type Task } from "../../platform/task.js";
import { tidyCopies } from "./copying/read.sql.js";
import { discardStep, findDiscarding } from "./copying/transits.sql.js";

/** Deletes what a move has left in this shard. */
export const discardMovedRows: Task = {
  cost: { queries: 4, wakes: 0 },
  async step({ shard }) {
    const copy = await findDiscarding(shard);
    if (copy) await discardStep(shard, copy);
    return atOnceIf(copy !== undefined);
  },
};

export const expireCopies = cleanUpTask(tidyCopies);
