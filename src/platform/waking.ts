import type { Target } from "../contract/shards.js";
import { Round } from "../keeper/round.js";
import { wakeDispatchers } from "./dispatchers.js";
import type { TaskName } from "./env.js";
import { nudgeKeeper } from "./keepers.js";
import type { Runtime } from "./runtime.js";

/** Wakes as many as a request may. The keepers of the rest sweep their shards at once. Never throws. */
export async function wakeEndpoints({ env, left }: Runtime, targets: Target[]): Promise<void> {
  const unwoken = await wakeDispatchers(env, targets, { left });
  if (unwoken.length === 0) return;
  const shards = new Set(unwoken.map(({ home }) => home.shard));
  await Promise.all([...shards].map((name) => nudgeKeeper(env, name, "sweep")));
}

/** Without a keeper, the request takes the task's first steps after it has answered, and cron the rest. */
export function hurryTask({ env, left, defer }: Runtime, shardName: string, task: TaskName): void {
  if (env.KEEPERS) {
    defer(nudgeKeeper(env, shardName, task));
    return;
  }
  const round = new Round(env, shardName);
  round.add(task);
  defer(round.run({ ...left, queries: 30 }));
}
