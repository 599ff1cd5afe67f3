import { and, eq, gt, type SQL, sql } from "drizzle-orm";
import type { Directory } from "../../platform/d1/databases.js";
import { deleteSome } from "../../platform/d1/db.js";
import { type SignInRow, signIns } from "../../platform/tables/index.js";

function unexpired(hash: string, kind: SignInRow["kind"]): SQL | undefined {
  return and(eq(signIns.hash, hash), eq(signIns.kind, kind), gt(signIns.expiresAt, Date.now()));
}

export async function insertSignIn(directory: Directory, row: SignInRow): Promise<void> {
  await directory.orm.insert(signIns).values(row);
}

/** Turns a link into a session in one statement, so that the link works only once. */
export async function redeemLink(
  directory: Directory,
  linkHash: string,
  session: Pick<SignInRow, "hash" | "expiresAt">,
): Promise<SignInRow | undefined> {
  return directory.orm
    .update(signIns)
    .set({ ...session, kind: "session" })
    .where(unexpired(linkHash, "link"))
    .returning()
    .get();
}

export function findSession(directory: Directory, hash: string): Promise<SignInRow | undefined> {
  return directory.orm.select().from(signIns).where(unexpired(hash, "session")).get();
}

export async function deleteSignIn(directory: Directory, hash: string): Promise<void> {
  await directory.orm.delete(signIns).where(eq(signIns.hash, hash));
}

export function deleteExpiredSignIns(directory: Directory): Promise<boolean> {
  return deleteSome(directory, "sign_ins", sql`expires_at <= ${Date.now()}`);
}
