import type { EncryptionStatus } from "../contract/tenants.js";
import { tagOf } from "../security/vault.js";
import { countNotSealedWith } from "../store/shard/sealed-values.js";
import type { Runtime } from "./context.js";
import { openAllShards } from "./shards.js";

export async function encryptionStatus({ env }: Runtime): Promise<EncryptionStatus> {
  const tag = await tagOf(env.SECRETS_KEY);
  const counts = await Promise.all(
    (await openAllShards(env)).map((shard) => countNotSealedWith(shard, tag)),
  );
  return {
    previous_key_set: Boolean(env.SECRETS_KEY_PREVIOUS),
    remaining: counts.reduce((sum, count) => sum + count, 0),
  };
}
