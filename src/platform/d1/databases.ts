import type { TenantId } from "../../contract/ids.js";
import { FIRST_SHARD } from "../../contract/shards.js";
import { Fault } from "../../lib/fault.js";
import type { Env } from "../env.js";
import type { TenantRow } from "../tables/index.js";
import { type AccountRef, Db, type DbOptions } from "./db.js";
import { assertion } from "./guards.js";
import { BindingError, identifyDirectory, identifyShard } from "./identity.js";
import { migrate } from "./migrate.js";
import { copyPauses, readPauses } from "./pause-copies.js";
import { isWritableIn, livesIn } from "./placement.js";
import { retryTransient } from "./retry.js";

/** Holds what belongs to the whole deployment: tenants, keys, sign-ins and the catalog. */
export class Directory extends Db {
  constructor(
    d1: D1Database,
    readonly deploymentId: string,
    options?: DbOptions,
  ) {
    super(d1, { ...options, binding: FIRST_SHARD });
  }

  with(options: DbOptions): Directory {
    return new Directory(this.d1, this.deploymentId, { ...this.options, ...options });
  }
}

/** Holds some tenants' endpoints, events and deliveries. */
export class Shard extends Db {
  constructor(
    d1: D1Database,
    readonly name: string,
    options?: DbOptions,
  ) {
    super(d1, { ...options, binding: name });
  }

  with(options: DbOptions): Shard {
    return new Shard(this.d1, this.name, { ...this.options, ...options });
  }
}

const SHARD_BINDING = /^SHARD_\d+$/;

/** Returns the names of the shards that are bound, with `DB` first. */
export function shardNames(env: Env): string[] {
  const further = Object.keys(env).filter((name) => SHARD_BINDING.test(name));
  return [FIRST_SHARD, ...further.sort((a, b) => a.localeCompare(b, "en", { numeric: true }))];
}

/* Each database is migrated and identified once in each isolate. */
const directories = new WeakMap<D1Database, Directory>();
const shards = new WeakMap<D1Database, Shard>();

async function prepare<Result>(
  d1: D1Database,
  binding: string,
  identify: (db: Db) => Promise<Result>,
): Promise<Result> {
  const db = new Db(d1, { binding });
  try {
    await retryTransient(() => migrate(db));
    return await retryTransient(() => identify(db));
  } catch (error) {
    throw error instanceof Fault ? error : new Fault("storage", error, binding);
  }
}

export async function openDirectory(env: Env): Promise<Directory> {
  const known = directories.get(env.DB);
  if (known) return known;
  const deploymentId = await prepare(env.DB, FIRST_SHARD, identifyDirectory);
  const directory = new Directory(env.DB, deploymentId);
  directories.set(env.DB, directory);
  return directory;
}

/** Opens a shard with no guard, so the caller's SQL must itself skip tenants that don't live there. */
export async function openShard(env: Env, name: string): Promise<Shard> {
  const d1 =
    name === FIRST_SHARD ? env.DB : SHARD_BINDING.test(name) && env[name as `SHARD_${number}`];
  if (!d1) throw new Fault("storage", new BindingError(`there is no binding named ${name}`), name);
  const known = shards.get(d1);
  if (known?.name === name) return known;

  const directory = await openDirectory(env);
  if (name !== FIRST_SHARD) {
    const { deploymentId } = directory;
    await prepare(d1, name, async (db) => {
      await identifyShard(db, directory, { deploymentId, name });
      // A shard that is bound during a pause must know of it before it has anything to send.
      await copyPauses(db, await readPauses(directory));
    });
  }
  // Another request may have got here first. Its `Shard` is kept, since a map is keyed by that object.
  const shard = shards.get(d1) ?? new Shard(d1, name);
  shards.set(d1, shard);
  return shard;
}

/**
 * Guards every query that is made through the result, in the query's own transaction. A query fails if the
 * tenant doesn't live in that shard, and a write also fails while the tenant is fenced.
 */
export function guardedFor(shard: Shard, tenantId: TenantId): Shard {
  return shard.with({
    guard: (isWrite) =>
      assertion((isWrite ? isWritableIn : livesIn)(shard, tenantId), "wrong_shard"),
  });
}

/** Opens the shard that holds a tenant's data, guarded for that tenant. */
export async function shardFor(env: Env, tenant: Pick<TenantRow, "id" | "shard">): Promise<Shard> {
  return guardedFor(await openShard(env, tenant.shard), tenant.id);
}

/** Pairs an account with the shard that holds its data. A request's `TenantContext` fits this type. */
export interface AccountInShard extends AccountRef {
  shard: Shard;
}
