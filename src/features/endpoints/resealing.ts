import type { EncryptionStatus } from "../../contract/tenants.js";
import type { Runtime } from "../../platform/runtime.js";
import { tagOf } from "../../platform/security/vault.js";
import { askEveryShard } from "../../platform/shards.js";
import { countNotSealedWith } from "./resealing.sql.js";

export async function encryptionStatus(rt: Runtime): Promise<EncryptionStatus> {
  const tag = await tagOf(rt.env.SECRETS_KEY);
  const counts = await askEveryShard(rt, (shard) => countNotSealedWith(shard, tag));
  return {
    previous_key_set: Boolean(rt.env.SECRETS_KEY_PREVIOUS),
    remaining: counts.reduce((sum, count) => sum + count, 0),
  };
}
