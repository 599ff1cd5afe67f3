import type { SQL } from "drizzle-orm";
import { DAY } from "../../lib/time.js";
import { failedGuard } from "../../platform/d1/guards.js";
import { AT_ONCE, type Task } from "../../platform/task.js";
import { rulesOf } from "../../profiles/index.js";
import {
  advancePass,
  assertPrunable,
  deleteExpired,
  type ExpiredEvent,
  endPassStatements,
  findDueAccounts,
  findExpired,
} from "./retention.sql.js";

const ACCOUNTS_PER_STEP = 20;
/** This counts events and deliveries together, and is shared among the step's accounts. */
const ROWS_PER_STEP = 3000;

/** Returns the first events that fit in `rows` with their deliveries, and always at least one. */
function fitting(events: ExpiredEvent[], rows: number): ExpiredEvent[] {
  let used = 0;
  return events.filter((event, index) => {
    used += 1 + event.deliveries;
    return index === 0 || used <= rows;
  });
}

/** Removes what retention no longer keeps. An account with more to prune goes to the back of the line. */
export const pruneHistory: Task = {
  cost: { queries: 3, wakes: 0 },
  async step({ shard }) {
    const accounts = await findDueAccounts(shard, ACCOUNTS_PER_STEP);
    if (accounts.length === 0) return null;
    const passes = accounts.map((account) => ({
      account,
      period: rulesOf(account.tenant).policy.retention_days * DAY,
    }));
    const share = Math.floor(ROWS_PER_STEP / passes.length);
    const expired = await findExpired(shard, passes, share);
    const taken = expired.map((found) => fitting(found, share));
    const afterDeleting = passes.flatMap((pass, index): SQL[] => {
      const [found = [], events = []] = [expired[index], taken[index]];
      const isLast = events.length === found.length && found.length < share;
      return [...advancePass(pass, events), ...(isLast ? endPassStatements(pass) : [])];
    });
    await shard
      .batch([assertPrunable(shard, passes), ...deleteExpired(taken.flat()), ...afterDeleting])
      .catch((error) => {
        // A tenant has moved or is being copied, and the next step will skip it.
        if (!failedGuard(error, "wrong_shard")) throw error;
      });
    return AT_ONCE;
  },
};
