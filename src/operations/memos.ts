import type { TenantId } from "../contract/ids.js";
import { FIRST_SHARD } from "../contract/shards.js";
import { seal, unseal } from "../security/vault.js";
import { openShard } from "../store/databases.js";
import { isConstraintError } from "../store/db.js";
import {
  findSavedAnswer,
  ownerOf,
  replaceAnswer,
  saveAnswer,
} from "../store/shard/saved-answers.js";
import type { Runtime } from "./context.js";

/** A sealed value that is kept for a while. It is no tenant's, so it is neither moved nor backed up. */
export interface Memo<Value> {
  read(): Promise<Value | undefined>;
  /** False if there is one already. */
  create(value: Value, keptFor: number): Promise<boolean>;
  replace(value: Value): Promise<void>;
}

export async function openMemo<Value>({ env }: Runtime, key: string): Promise<Memo<Value>> {
  const db = await openShard(env, FIRST_SHARD);
  const name = { tenantId: "" as TenantId, environment: "live", key } as const;
  const sealed = (value: Value): Promise<string> => seal(env, ownerOf(name), JSON.stringify(value));
  return {
    async read() {
      const text = await findSavedAnswer(db, name);
      return text && JSON.parse(await unseal(env, ownerOf(name), text));
    },
    async create(value, keptFor) {
      try {
        await db.batch(saveAnswer(name, await sealed(value), keptFor));
        return true;
      } catch (error) {
        if (isConstraintError(error)) return false;
        throw error;
      }
    },
    async replace(value) {
      await db.all(replaceAnswer(name, await sealed(value)));
    },
  };
}
