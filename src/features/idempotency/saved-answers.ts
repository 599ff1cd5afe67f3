import type { SQL } from "drizzle-orm";
import { fieldProblem, say } from "../../contract/problem.js";
import { sha256Hex } from "../../lib/bytes.js";
import { canonical } from "../../lib/json-text.js";
import type { TenantContext } from "../../platform/runtime.js";
import { seal, unseal } from "../../platform/security/vault.js";
import { findSavedAnswer, ownerOf, saveAnswer } from "./saved-answers.sql.js";

/** Gives the statements that save an answer, which belong in the transaction that makes the change. */
type Save<Answer> = (answer: Answer) => Promise<SQL[]>;

/** Does `work`, unless the key has an answer from the last day, which is then given again. */
export async function answerOnce<Answer>(
  ctx: TenantContext,
  key: string | undefined,
  request: unknown,
  work: (save: Save<Answer>) => Promise<Answer>,
): Promise<Answer> {
  if (key === undefined) return work(async () => []);
  const name = { tenantId: ctx.tenantId, environment: ctx.environment, key };
  const fingerprint = await sha256Hex(canonical(request));
  const recall = async (): Promise<Answer | undefined> => {
    const sealed = await findSavedAnswer(ctx.shard, name);
    if (sealed === undefined) return undefined;
    const saved = JSON.parse(await unseal(ctx.env, ownerOf(name), sealed));
    if (saved.fingerprint === fingerprint) return saved.answer;
    throw fieldProblem("idempotency_conflict", "Idempotency-Key", say.keyOfOtherRequest);
  };
  const save: Save<Answer> = async (answer) =>
    saveAnswer(name, await seal(ctx.env, ownerOf(name), JSON.stringify({ fingerprint, answer })));

  return (
    (await recall()) ??
    // Of repeats that arrive at once, one is stored, and the others fail on its key.
    work(save).catch(async (error) => (await recall()) ?? Promise.reject(error))
  );
}
