import type { Target } from "../contract/shards.js";
import { wakeDispatchers } from "../dispatch/stubs.js";
import { nudgeKeeper } from "../upkeep/stubs.js";
import type { Runtime } from "./context.js";

/** Wakes as many as a request may. The keepers of the rest sweep their shards at once. Never throws. */
export async function wakeEndpoints({ env, left }: Runtime, targets: Target[]): Promise<void> {
  const unwoken = await wakeDispatchers(env, targets, { left });
  if (unwoken.length === 0) return;
  const shards = new Set(unwoken.map(({ home }) => home.shard));
  await Promise.all([...shards].map((name) => nudgeKeeper(env, name, "sweep")));
}
