import { wakeDispatchers } from "../dispatch/stubs.js";
import type { Env } from "../env.js";
import { causeOf, log } from "../lib/log.js";
import { sendOwedMail } from "../notices/mail.js";
import { planOf } from "../plan.js";
import { openDirectory, openShard } from "../store/databases.js";
import { deleteExpiredSignIns } from "../store/directory/sign-ins.js";
import { findOverdueEndpoints } from "../store/shard/sweep.js";
import { eraseTenants } from "./erase.js";
import { prune } from "./prune.js";
import { reseal } from "./reseal.js";

/** Runs each minute. Together the jobs stay within the Free plan's 50 D1 queries. */
export async function runCron(env: Env): Promise<void> {
  const shard = await openShard(env);
  const jobs = {
    sweep: async () => wakeDispatchers(env, await findOverdueEndpoints(shard, planOf(env).wakes)),
    mail: () => sendOwedMail(env, shard),
    erase: () => eraseTenants(env, shard),
    reseal: () => reseal(env, shard),
    signIns: async () => deleteExpiredSignIns(await openDirectory(env)),
    prune: () => prune(shard),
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
