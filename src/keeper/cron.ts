import { say } from "../contract/problem.js";
import { causeOf, log } from "../lib/log.js";
import { shardNames } from "../platform/d1/databases.js";
import type { Env } from "../platform/env.js";
import { startKeeper } from "../platform/keepers.js";

/** Runs each minute, and starts a round in every shard's keeper. A keeper that fails stops no other. */
export async function runCron(env: Env): Promise<void> {
  if (!env.KEEPERS) throw new Error(say.bindingMissing("KEEPERS").en);
  const failed: string[] = [];
  const start = (name: string): Promise<void> =>
    startKeeper(env, name).catch((error) => {
      log("error", "cron.failed", { shard: name, cause: causeOf(error) });
      failed.push(`the keeper of ${name}`);
    });
  await Promise.all(shardNames(env).map(start));
  if (failed.length > 0) throw new Error(`Cron could not start ${failed.join(", ")}`);
}
