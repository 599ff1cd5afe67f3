import { causeOf, log } from "../lib/log.js";
import { type Env, locationOf } from "./env.js";
import type { TaskName } from "./objects.js";
import type { Runtime } from "./runtime.js";

/** Throws if the keeper can't be reached. */
export async function startKeeper(env: Env, shardName: string, only?: TaskName): Promise<void> {
  await env.KEEPERS.getByName(shardName, locationOf(env)).start(shardName, only);
}

/** Asks a keeper to do a task now. It never throws, since the next round does the task anyway. */
export function nudgeKeeper(env: Env, shardName: string, task: TaskName): Promise<void> {
  return startKeeper(env, shardName, task).catch((error) =>
    log("warn", "wake.lost", { shard: shardName, cause: causeOf(error) }),
  );
}

/** Asks a keeper to do a task ahead of its next round. The request does not wait for the keeper. */
export function hurryTask({ env, defer }: Runtime, shardName: string, task: TaskName): void {
  defer(nudgeKeeper(env, shardName, task));
}
