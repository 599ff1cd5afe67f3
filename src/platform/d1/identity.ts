import { sql } from "drizzle-orm";
import { FIRST_SHARD } from "../../contract/shards.js";
import { randomBytes, toHex } from "../../lib/bytes.js";
import type { Db } from "./db.js";

/* A database stores its own name and its deployment's id, so that a wrong binding is noticed. */

export interface DatabaseIdentity {
  deploymentId: string;
  name: string;
}

/** A binding is missing, or leads to a database that is not the one it should be. */
export class BindingError extends Error {}

const SELECT = sql`SELECT deployment_id AS deploymentId, name FROM identity`;

async function read(db: Db): Promise<DatabaseIdentity | undefined> {
  return (await db.all<DatabaseIdentity>(SELECT))[0];
}

/** When isolates race to name a new database, the first wins. */
async function claim(db: Db, { deploymentId, name }: DatabaseIdentity): Promise<DatabaseIdentity> {
  const [, [stored]] = await db.batch<[never[], [DatabaseIdentity]]>([
    sql`INSERT OR IGNORE INTO identity (id, deployment_id, name) VALUES (1, ${deploymentId}, ${name})`,
    SELECT,
  ]);
  return stored;
}

function assertIs(stored: DatabaseIdentity, { deploymentId, name }: DatabaseIdentity): void {
  if (stored.deploymentId !== deploymentId) {
    throw new BindingError(`${name} is bound to a database of another deployment`);
  }
  if (stored.name !== name)
    throw new BindingError(`${name} is bound to the database of ${stored.name}`);
}

/** Returns the deployment's id, which is made on first use. */
export async function identifyDirectory(db: Db): Promise<string> {
  const fresh = { deploymentId: toHex(randomBytes(16)), name: FIRST_SHARD };
  const stored = (await read(db)) ?? (await claim(db, fresh));
  assertIs(stored, { ...stored, name: FIRST_SHARD });
  return stored.deploymentId;
}

/** Names a new shard, and throws a `BindingError` for a database that can't be this one. */
export async function identifyShard(
  db: Db,
  directory: Db,
  expected: DatabaseIdentity,
): Promise<void> {
  const stored = await read(db);
  if (stored) return assertIs(stored, expected);

  const { name } = expected;
  const [listed] = await directory.all(
    sql`SELECT 1 FROM shards WHERE name = ${name} AND tenants > 0`,
  );
  const [foreign] = await db.all(sql`SELECT 1 FROM tenants WHERE seq > 1 LIMIT 1`);
  if (!listed && !foreign) return assertIs(await claim(db, expected), expected);

  // Another isolate may have named the shard, and given it a tenant, since the first read.
  const named = await read(db);
  if (named) return assertIs(named, expected);
  throw new BindingError(
    foreign
      ? `${name} is bound to a database of another deployment`
      : `${name} is bound to an empty database, but tenants should be in it`,
  );
}
