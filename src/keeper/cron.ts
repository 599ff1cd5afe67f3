import { causeOf, log } from "../lib/log.js";
import { MINUTE } from "../lib/time.js";
import { shardNames } from "../platform/d1/databases.js";
import type { Env } from "../platform/env.js";
import { startKeeper } from "../platform/keepers.js";
import { newAllowance, Round } from "./round.js";

/** Returns what failed. */
async function startKeepers(env: Env): Promise<string[]> {
  const failures = shardNames(env).map((name) =>
    startKeeper(env, name).then(
      () => [],
      (error) => {
        log("error", "cron.failed", { shard: name, cause: causeOf(error) });
        return [`the keeper of ${name}`];
      },
    ),
  );
  return (await Promise.all(failures)).flat();
}

/** The shards share one invocation's limits, so a different one goes first each minute. */
async function runRounds(env: Env): Promise<string[]> {
  const names = shardNames(env);
  const first = Math.floor(Date.now() / MINUTE) % names.length;
  const left = newAllowance(env);
  const failed: string[] = [];
  for (const name of [...names.slice(first), ...names.slice(0, first)]) {
    const round = new Round(env, name);
    round.add();
    await round.run(left);
    failed.push(...round.failed);
  }
  return failed;
}

/** Runs each minute. Without a `KEEPERS` binding it takes the keepers' steps itself. */
export async function runCron(env: Env): Promise<void> {
  const failed = await (env.KEEPERS ? startKeepers(env) : runRounds(env));
  if (failed.length > 0) throw new Error(`Cron jobs failed: ${failed.join(", ")}`);
}
