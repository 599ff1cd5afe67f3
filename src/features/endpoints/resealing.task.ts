import { mapValues, seal, tagOf, unseal } from "../../platform/security/vault.js";
import { atOnceIf, type Next, type Task, type TaskContext } from "../../platform/task.js";
import {
  findAnswersSealedWith,
  ownerOf,
  replaceSealedAnswers,
} from "../idempotency/saved-answers.sql.js";
import { findSealedWith, replaceSealedValues } from "./resealing.sql.js";

/* Moves what is sealed from SECRETS_KEY_PREVIOUS, whose tag is `previous`, to SECRETS_KEY. */

const ROWS_PER_STEP = 100;

async function renew({ env }: TaskContext, owner: string, sealed: string): Promise<string> {
  return seal(env, owner, await unseal(env, owner, sealed));
}

/** Returns whether more may remain. */
async function resealEndpoints(context: TaskContext, previous: string): Promise<boolean> {
  const rows = await findSealedWith(context.shard, previous, ROWS_PER_STEP);
  const resealed = rows.map(async (row) => {
    const renewOld = async (sealed: string): Promise<string> =>
      sealed.startsWith(previous) ? renew(context, row.id, sealed) : sealed;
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
  if (rows.length > 0) await replaceSealedValues(context.shard, await Promise.all(resealed));
  return rows.length === ROWS_PER_STEP;
}

/** Returns whether more may remain. */
async function resealAnswers(context: TaskContext, previous: string): Promise<boolean> {
  const rows = await findAnswersSealedWith(context.shard, previous, ROWS_PER_STEP);
  const resealed = rows.map(async (row) => ({
    ...row,
    sealed: await renew(context, ownerOf(row), row.sealed),
  }));
  if (rows.length > 0)
    await replaceSealedAnswers(context.shard, previous, await Promise.all(resealed));
  return rows.length === ROWS_PER_STEP;
}

async function step(context: TaskContext): Promise<Next> {
  const { SECRETS_KEY, SECRETS_KEY_PREVIOUS } = context.env;
  if (!SECRETS_KEY_PREVIOUS || SECRETS_KEY_PREVIOUS === SECRETS_KEY) return null;
  const previous = await tagOf(SECRETS_KEY_PREVIOUS);
  // The operator waits for the count of endpoints to reach 0, so those go last.
  return atOnceIf(
    (await resealAnswers(context, previous)) || (await resealEndpoints(context, previous)),
  );
}

export const resealSecrets: Task = { cost: { queries: 4, wakes: 0 }, step };
