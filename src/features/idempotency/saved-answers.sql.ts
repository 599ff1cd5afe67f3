import { type SQL, sql } from "drizzle-orm";
import type { TenantId } from "../../contract/ids.js";
import type { Shard } from "../../platform/d1/databases.js";
import { type AccountRef, andIf, deleteSome, inAccount } from "../../platform/d1/db.js";
import { isWritableIn } from "../../platform/d1/placement.js";

/** The deployment's own answers are stored under this placeholder, because the columns can't be null. */
export const DEPLOYMENT = { tenantId: "" as TenantId, environment: "live" } as const;

export interface AnswerName extends AccountRef {
  key: string;
}

function hasName(name: AnswerName): SQL {
  return sql`${inAccount(name)} AND key = ${name.key}`;
}

/** Returns the owner that an answer is sealed for, so that it can't be unsealed under another name. */
export function sealOwnerOf({ tenantId, environment, key }: AnswerName): string {
  return JSON.stringify([tenantId, environment, key]);
}

export async function findSavedAnswer(shard: Shard, name: AnswerName): Promise<string | undefined> {
  const [row] = await shard.all<{ sealed: string }>(sql`
    SELECT sealed FROM saved_answers WHERE ${hasName(name)} AND expires_at > ${Date.now()}`);
  return row?.sealed;
}

/** These statements break a constraint if the key already has an answer, which undoes their transaction. */
export function saveAnswer(name: AnswerName, sealed: string, keptFor: number): SQL[] {
  return [
    sql`DELETE FROM saved_answers WHERE ${hasName(name)} AND expires_at <= ${Date.now()}`,
    sql`INSERT INTO saved_answers (tenant_id, environment, key, sealed, expires_at)
      VALUES (${name.tenantId}, ${name.environment}, ${name.key}, ${sealed}, ${Date.now() + keptFor})`,
  ];
}

/** If `ifStill` is given and is not the stored value, this writes nothing and returns false. */
export async function replaceAnswer(
  shard: Shard,
  name: AnswerName,
  sealed: string,
  { ifStill, aboutTenant }: { ifStill?: string; aboutTenant?: string },
): Promise<boolean> {
  const replaced = await shard.all(sql`UPDATE saved_answers SET sealed = ${sealed}
    ${aboutTenant ? sql`, about_tenant = ${aboutTenant}` : sql``}
    WHERE ${hasName(name)} ${andIf(ifStill, sql`sealed = ${ifStill}`)} RETURNING 1`);
  return replaced.length > 0;
}

export function deleteOldAnswers(shard: Shard): Promise<boolean> {
  return deleteSome(shard, "saved_answers", sql`expires_at <= ${Date.now()}`);
}

export type SealedAnswer = AnswerName & { sealed: string };

export function findAnswersSealedWith(
  shard: Shard,
  tag: string,
  limit: number,
): Promise<SealedAnswer[]> {
  return shard.all(sql`SELECT tenant_id AS tenantId, environment, key, sealed FROM saved_answers
    WHERE instr(sealed, ${tag}) = 1 AND ${isWritableIn(shard, sql`saved_answers.tenant_id`)} LIMIT ${limit}`);
}

/** Stores resealed answers, but skips any key that has been given a newer answer meanwhile. */
export async function replaceSealedAnswers(
  shard: Shard,
  tag: string,
  answers: SealedAnswer[],
): Promise<void> {
  const update = (answer: SealedAnswer): SQL =>
    sql`UPDATE saved_answers SET sealed = ${answer.sealed}
        WHERE ${hasName(answer)} AND instr(sealed, ${tag}) = 1`;
  await shard.batch(answers.map(update));
}
