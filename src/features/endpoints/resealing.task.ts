import { mapValues, seal, tagOf, unseal } from "../../platform/security/vault.js";
import { atOnceIf, type Next, type Task, type Upkeep } from "../../platform/task.js";
import {
  findAnswersSealedWith,
  ownerOf,
  replaceSealedAnswers,
} from "../idempotency/saved-answers.sql.js";
import { findSealedWith, replaceSealedValues } from "./resealing.sql.js";

/* Moves what is sealed from SECRETS_KEY_PREVIOUS, whose tag is `previous`, to SECRETS_KEY. */

const ROWS_PER_STEP = 100;

async function renew({ env }: Upkeep, owner: string, sealed: string): Promise<string> {
  return seal(env, owner, await unseal(env, owner, sealed));
}

/** Returns whether more may remain. */
async function resealEndpoints(upkeep: Upkeep, previous: string): Promise<boolean> {
  const rows = await findSealedWith(upkeep.shard, previous, ROWS_PER_STEP);
  const resealed = rows.map(async (row) => {
    const renewOld = async (sealed: string): Promise<string> =>
      sealed.startsWith(previous) ? renew(upkeep, row.id, sealed) : sealed;
    const secrets = row.secrets.map(async (secret) => ({
      ...secret,
      sealed: await renewOld(secret.sealed),
    }));
    return {
      ...row,
      secrets: await Promise.all(secrets),
      headers: await mapValues(row.headers, renewOld),
    };
  });
  if (rows.length > 0) await replaceSealedValues(upkeep.shard, await Promise.all(resealed));
  return rows.length === ROWS_PER_STEP;
}

/** Returns whether more may remain. */
async function resealAnswers(upkeep: Upkeep, previous: string): Promise<boolean> {
  const rows = await findAnswersSealedWith(upkeep.shard, previous, ROWS_PER_STEP);
  const resealed = rows.map(async (row) => ({
    ...row,
    sealed: await renew(upkeep, ownerOf(row), row.sealed),
  }));
  if (rows.length > 0)
    await replaceSealedAnswers(upkeep.shard, previous, await Promise.all(resealed));
  return rows.length === ROWS_PER_STEP;
}

async function step(upkeep: Upkeep): Promise<Next> {
  const { SECRETS_KEY, SECRETS_KEY_PREVIOUS } = upkeep.env;
  if (!SECRETS_KEY_PREVIOUS || SECRETS_KEY_PREVIOUS === SECRETS_KEY) return null;
  const previous = await tagOf(SECRETS_KEY_PREVIOUS);
  // The operator waits for the count of endpoints to reach 0, so those go last.
  return atOnceIf(
    (await resealAnswers(upkeep, previous)) || (await resealEndpoints(upkeep, previous)),
  );
}

export const resealSecrets: Task = { cost: { queries: 4, wakes: 0 }, step };
