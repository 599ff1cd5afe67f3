import type { SQL } from "drizzle-orm";
import { FIRST_SHARD } from "../../contract/shards.js";
import { openShard, type Shard } from "../../platform/d1/databases.js";
import { isConstraintError } from "../../platform/d1/db.js";
import type { Env } from "../../platform/env.js";
import type { Runtime, TenantContext } from "../../platform/runtime.js";
import { seal, unseal } from "../../platform/security/vault.js";
import * as store from "./saved-answers.sql.js";

/** A stamp is a value's sealed text. Sealing never gives the same text twice, so it identifies one write. */
export type Stamp = string;

/** A saved answer is a sealed value that is kept under a key for a while, to be given again. */
export class SavedAnswer<Value> {
  private constructor(
    private readonly env: Env,
    private readonly shard: Shard,
    private readonly name: store.AnswerName,
  ) {}

  /** An account's answer is in its shard, and is moved, backed up and erased with its tenant. */
  static ofAccount<Value>(ctx: TenantContext, key: string): SavedAnswer<Value> {
    const { env, shard, tenantId, environment } = ctx;
    return new SavedAnswer(env, shard, { tenantId, environment, key });
  }

  /** The deployment's answers are in `DB`, and are neither moved nor backed up. */
  static async ofDeployment<Value>({ env }: Runtime, key: string): Promise<SavedAnswer<Value>> {
    return new SavedAnswer(env, await openShard(env, FIRST_SHARD), { ...store.DEPLOYMENT, key });
  }

  async read(): Promise<{ value: Value; stamp: Stamp } | undefined> {
    const stamp = await store.findSavedAnswer(this.shard, this.name);
    if (stamp === undefined) return undefined;
    return {
      value: JSON.parse(await unseal(this.env, store.sealOwnerOf(this.name), stamp)),
      stamp,
    };
  }

  /** These statements fail their whole transaction if the key has an answer already. */
  async statementsToCreate(value: Value, keptFor: number): Promise<SQL[]> {
    return store.saveAnswer(this.name, await this.#seal(value), keptFor);
  }

  /** Returns undefined if the key has an answer already. */
  async create(value: Value, keptFor: number): Promise<Stamp | undefined> {
    const stamp = await this.#seal(value);
    try {
      await this.shard.batch(store.saveAnswer(this.name, stamp, keptFor));
      return stamp;
    } catch (error) {
      if (isConstraintError(error)) return undefined;
      throw error;
    }
  }

  /** Returns undefined if the stamp is no longer `ifStill`. Erasing `aboutTenant` erases the answer too. */
  async replace(
    value: Value,
    options: { ifStill?: Stamp; aboutTenant?: string },
  ): Promise<Stamp | undefined> {
    const stamp = await this.#seal(value);
    return (await store.replaceAnswer(this.shard, this.name, stamp, options)) ? stamp : undefined;
  }

  #seal(value: Value): Promise<Stamp> {
    return seal(this.env, store.sealOwnerOf(this.name), JSON.stringify(value));
  }
}
