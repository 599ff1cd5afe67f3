import { DurableObject } from "cloudflare:workers";
import type { Env } from "../platform/env.js";
import type { Keeper, TaskName } from "../platform/objects.js";
import { Round } from "./round.js";

/**
 * Runs one shard's tasks. It stores only its alarm and its shard's name. The work itself is all in D1, so a
 * keeper that was restarted simply begins a whole round.
 */
export class ShardKeeper extends DurableObject<Env> implements Keeper {
  #round: Round | undefined;
  #isRunning = false;

  /** Asks for one task, or for a whole round. Returns at once. */
  async start(shardName: string, only?: TaskName): Promise<void> {
    // In local workerd, an object that an alarm brings back after a restart has no `ctx.id.name`.
    if (!this.ctx.storage.kv.get("shard")) this.ctx.storage.kv.put("shard", shardName);
    this.#round?.add(only);
    if (!this.#isRunning) await this.#setAlarm(0);
  }

  override async alarm(): Promise<void> {
    if (this.#isRunning) return;
    if (!this.#round) {
      this.#round = new Round(this.env, this.ctx.storage.kv.get<string>("shard") as string);
      this.#round.add();
    }
    this.#isRunning = true;
    await this.#round.run();
    this.#isRunning = false;
    const { dueAt } = this.#round;
    if (dueAt !== null) await this.#setAlarm(dueAt);
  }

  /** An alarm set to the present instant from inside its handler can stall. */
  #setAlarm(at: number): Promise<void> {
    return this.ctx.storage.setAlarm(Math.max(at, Date.now() + 1));
  }
}
