import type { Env } from "../env.js";
import { mapValues, seal, tagOf, unseal } from "../security/vault.js";
import type { Shard } from "../store/databases.js";
import { findSealedWith, replaceSealedValues } from "../store/shard/sealed-values.js";

const ENDPOINTS_PER_RUN = 100;

/** Moves some endpoints' secrets and headers from SECRETS_KEY_PREVIOUS to SECRETS_KEY. */
export async function reseal(env: Env, shard: Shard): Promise<void> {
  if (!env.SECRETS_KEY_PREVIOUS || env.SECRETS_KEY_PREVIOUS === env.SECRETS_KEY) return;
  const previous = await tagOf(env.SECRETS_KEY_PREVIOUS);
  const rows = await findSealedWith(shard, previous, ENDPOINTS_PER_RUN);
  if (rows.length === 0) return;
  const resealed = rows.map(async (row) => {
    const renew = async (sealed: string): Promise<string> =>
      sealed.startsWith(previous) ? seal(env, row.id, await unseal(env, row.id, sealed)) : sealed;
    const secrets = row.secrets.map(async (secret) => ({
      ...secret,
      sealed: await renew(secret.sealed),
    }));
    return {
      ...row,
      secrets: await Promise.all(secrets),
      headers: await mapValues(row.headers, renew),
    };
  });
  await replaceSealedValues(shard, await Promise.all(resealed));
}
