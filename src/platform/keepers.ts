import { causeOf, log } from "../lib/log.js";
import { type Env, placementOf, type TaskName } from "./env.js";

/** Throws if the keeper can't be reached. Does nothing without `KEEPERS`. */
export async function startKeeper(env: Env, shardName: string, only?: TaskName): Promise<void> {
  await env.KEEPERS?.getByName(shardName, placementOf(env)).start(shardName, only);
}

/** Hurries a task along. Never throws, since the next round does it anyway. */
export function nudgeKeeper(env: Env, shardName: string, task: TaskName): Promise<void> {
  return startKeeper(env, shardName, task).catch((error) =>
    log("warn", "wake.lost", { shard: shardName, cause: causeOf(error) }),
  );
}
