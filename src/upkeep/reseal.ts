import { mapValues, seal, tagOf, unseal } from "../security/vault.js";
import { findSealedWith, replaceSealedValues } from "../store/shard/sealed-values.js";
import { atOnceIf, type Next, type Task, type Upkeep } from "./task.js";

const ENDPOINTS_PER_STEP = 100;

/** Moves some endpoints' secrets and headers from SECRETS_KEY_PREVIOUS to SECRETS_KEY. */
async function step({ env, shard }: Upkeep): Promise<Next> {
  if (!env.SECRETS_KEY_PREVIOUS || env.SECRETS_KEY_PREVIOUS === env.SECRETS_KEY) return null;
  const previous = await tagOf(env.SECRETS_KEY_PREVIOUS);
  const rows = await findSealedWith(shard, previous, ENDPOINTS_PER_STEP);
  if (rows.length === 0) return null;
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
  return atOnceIf(rows.length === ENDPOINTS_PER_STEP);
}

export const reseal: Task = { cost: { queries: 2, wakes: 0 }, step };
