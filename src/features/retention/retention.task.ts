import type { SQL } from "drizzle-orm";
import { DAY, HOUR } from "../../lib/time.js";
import { statusAt } from "../../platform/d1/capacity.js";
import type { Shard } from "../../platform/d1/databases.js";
import { failedGuard } from "../../platform/d1/guards.js";
import { AT_ONCE, type Task } from "../../platform/task.js";
import { archiveStep } from "./archiving.js";
import { type Pass, passOf } from "./pass.js";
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

/** Takes one step of each of these passes, none of which archives. */
async function pruneStep(shard: Shard, passes: Pass[]): Promise<void> {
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
      // A tenant has changed, moved or begun to be copied, and the next step will see that.
      if (!failedGuard(error, "wrong_shard")) throw error;
    });
}

/** Removes what retention no longer keeps in D1. An account with more to do goes to the back of the line. */
export const pruneHistory: Task = {
  cost: { queries: 5, wakes: 0 },
  async step(context) {
    const { env, shard } = context;
    const isFilling = statusAt(env, shard.sizeBytes) !== "ok";
    const accounts = await findDueAccounts(shard, ACCOUNTS_PER_STEP, isFilling ? HOUR : DAY);
    const passes = accounts.map(passOf);
    const [first] = passes;
    if (!first) return null;
    if (first.isArchiving) await archiveStep(context, first, isFilling);
    else
      await pruneStep(
        shard,
        passes.filter(({ isArchiving }) => !isArchiving),
      );
    return AT_ONCE;
  },
};
