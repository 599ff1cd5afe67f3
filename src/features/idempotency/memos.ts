import type { TenantId } from "../../contract/ids.js";
import { FIRST_SHARD } from "../../contract/shards.js";
import { openShard } from "../../platform/d1/databases.js";
import { isConstraintError } from "../../platform/d1/db.js";
import type { Runtime } from "../../platform/runtime.js";
import { seal, unseal } from "../../platform/security/vault.js";
import { findSavedAnswer, ownerOf, replaceAnswer, saveAnswer } from "./saved-answers.sql.js";

/** Stands for one writing of a memo. */
export type Stamp = string;

/** A sealed value that is kept for a while. It is no tenant's, so it is neither moved nor backed up. */
export interface Memo<Value> {
  read(): Promise<{ value: Value; stamp: Stamp } | undefined>;
  /** Undefined if there is one already. */
  create(value: Value, keptFor: number): Promise<Stamp | undefined>;
  /** Undefined if it has been written since `ifStill`. It is erased with `aboutTenant`. */
  replace(
    value: Value,
    options: { ifStill?: Stamp; aboutTenant?: string },
  ): Promise<Stamp | undefined>;
}

export async function openMemo<Value>({ env }: Runtime, key: string): Promise<Memo<Value>> {
  const db = await openShard(env, FIRST_SHARD);
  const name = { tenantId: "" as TenantId, environment: "live", key } as const;
  // No two sealings are alike, so the sealed text is the stamp.
  const sealed = (value: Value): Promise<Stamp> => seal(env, ownerOf(name), JSON.stringify(value));
  return {
    async read() {
      const stamp = await findSavedAnswer(db, name);
      if (stamp === undefined) return undefined;
      return { value: JSON.parse(await unseal(env, ownerOf(name), stamp)), stamp };
    },
    async create(value, keptFor) {
      const stamp = await sealed(value);
      try {
        await db.batch(saveAnswer(name, stamp, keptFor));
        return stamp;
      } catch (error) {
        if (isConstraintError(error)) return undefined;
        throw error;
      }
    },
    async replace(value, options) {
      const stamp = await sealed(value);
      return (await replaceAnswer(db, name, stamp, options)) ? stamp : undefined;
    },
  };
}
