import type { EncryptionStatus } from "../contract/tenants.js";
import { tagOf } from "../security/vault.js";
import { countNotSealedWith } from "../store/shard/sealed-values.js";
import type { Runtime } from "./context.js";
import { askEveryShard } from "./shards.js";

export async function encryptionStatus(rt: Runtime): Promise<EncryptionStatus> {
  const { env } = rt;
  const tag = await tagOf(env.SECRETS_KEY);
  const counts = await askEveryShard(rt, (shard) => countNotSealedWith(shard, tag));
  return {
    previous_key_set: Boolean(env.SECRETS_KEY_PREVIOUS),
    remaining: counts.reduce((sum, count) => sum + count, 0),
  };
}
