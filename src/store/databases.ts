import type { Env } from "../env.js";
import { Db, type Scope } from "./db.js";
import { migrate } from "./migrate.js";
import { retryTransient } from "./retry.js";

/** Holds what belongs to the whole deployment: tenants, keys, sign-ins and the catalog. */
export class Directory extends Db {
  readonly role = "directory";
}

/** Holds some tenants' endpoints, events and deliveries. */
export class Shard extends Db {
  readonly role = "shard";
}

const opened = new WeakMap<D1Database, { directory: Directory; shard: Shard }>();

/** Applies pending migrations, once in each isolate. */
async function open(d1: D1Database): Promise<{ directory: Directory; shard: Shard }> {
  const known = opened.get(d1);
  if (known) return known;
  const both = { directory: new Directory(d1), shard: new Shard(d1) };
  await retryTransient(() => migrate(both.directory));
  // Another request may have got here first, and what is keyed by a shard needs there to be one.
  if (!opened.has(d1)) opened.set(d1, both);
  return open(d1);
}

export async function openDirectory(env: Env): Promise<Directory> {
  return (await open(env.DB)).directory;
}

/** For work that spans a shard's tenants. There is one shard, which is `DB` too. */
export async function openShard(env: Env): Promise<Shard> {
  return (await open(env.DB)).shard;
}

/** The way to a tenant's data. */
export function shardFor(env: Env, _scope: Pick<Scope, "tenantId">): Promise<Shard> {
  return openShard(env);
}
