import { MAX_WAKES, wakeDispatchers } from "../dispatch/stubs.js";
import type { Env } from "../env.js";
import { causeOf, log } from "../lib/log.js";
import { sendOwedMail } from "../notices/mail.js";
import { openDb } from "../store/migrate.js";
import { deleteExpiredSignIns } from "../store/sign-ins.js";
import { findOverdueEndpoints } from "../store/sweep.js";
import { eraseTenants } from "./erase.js";
import { prune } from "./prune.js";
import { reseal } from "./reseal.js";

/** Runs each minute. Together the jobs stay within the Free plan's 50 D1 queries. */
export async function runCron(env: Env): Promise<void> {
  const db = await openDb(env.DB);
  const jobs = {
    sweep: async () => wakeDispatchers(env, await findOverdueEndpoints(db, MAX_WAKES)),
    mail: () => sendOwedMail(env, db),
    erase: () => eraseTenants(env, db),
    reseal: () => reseal(env, db),
    signIns: () => deleteExpiredSignIns(db),
    prune: () => prune(db),
  };
  const failed: string[] = [];
  for (const [job, run] of Object.entries(jobs)) {
    try {
      await run();
    } catch (error) {
      log("error", "cron.failed", { job, cause: causeOf(error) });
      failed.push(job);
    }
  }
  if (failed.length > 0) throw new Error(`Cron jobs failed: ${failed.join(", ")}`);
}
