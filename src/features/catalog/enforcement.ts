import type { BadField } from "../../contract/problem.js";
import { SECOND } from "../../lib/time.js";
import { retryTransient } from "../../platform/d1/retry.js";
import type { Runtime } from "../../platform/runtime.js";
import { readEnforcedSchemas } from "./event-types.sql.js";
import { findMismatches } from "./schemas/check.js";
import { compileSchema, type Rule } from "./schemas/compile.js";

/*
 * A change to the catalog must take effect within 5 s. One request renews this isolate's cache before
 * then. Other requests use the old cache meanwhile, since a Worker's requests can't share a promise.
 */
const RENEW_AFTER = 3 * SECOND;
const USABLE_FOR = 4.5 * SECOND;

interface SchemaCache {
  version: string;
  startedAt: number;
  isBeingRenewed: boolean;
  /** Schemas are keyed by event type, and each is compiled when it is first needed. */
  schemas: Map<string, { text: string; compiled?: Rule }>;
}

let latest: SchemaCache | undefined;
/** This counter orders reads and saves. The clock can't, since it may stand still or be set back. */
let turns = 0;
let turnOfLatest = 0;
/** The events of one request wait for the same read. */
const reads = new WeakMap<Runtime, Promise<SchemaCache>>();

export function forgetSchemas(): void {
  latest = undefined;
  turnOfLatest = ++turns;
}

async function renew({ directory }: Runtime): Promise<SchemaCache> {
  const [old, startedAt, turn] = [latest, Date.now(), ++turns];
  if (old) old.isBeingRenewed = true;
  const read = await retryTransient(() => readEnforcedSchemas(directory, old?.version ?? null));
  const changed = read.schemas?.map(({ name, schema }) => {
    const known = old?.schemas.get(name);
    return [name, known?.text === schema ? known : { text: schema }] as const;
  });
  const schemas = old && !changed ? old.schemas : new Map(changed);
  const cache = { version: read.version, startedAt, isBeingRenewed: false, schemas };
  // A read that began before a save, or before a later read, must not replace what came after it.
  if (turn > turnOfLatest) [latest, turnOfLatest] = [cache, turn];
  return cache;
}

function isFresh({ startedAt, isBeingRenewed }: SchemaCache): boolean {
  const age = Date.now() - startedAt;
  return age >= 0 && age < (isBeingRenewed ? USABLE_FOR : RENEW_AFTER);
}

function cacheFor(rt: Runtime): SchemaCache | Promise<SchemaCache> {
  if (latest && isFresh(latest)) return latest;
  const read = reads.get(rt) ?? renew(rt).finally(() => reads.delete(rt));
  reads.set(rt, read);
  return read;
}

/**
 * Returns each path of the JSON text `data` that doesn't fit its type's schema, or none if the type is
 * not enforced. Concurrent calls with the same `rt` share one query.
 */
export async function mismatchesOf(rt: Runtime, type: string, data: string): Promise<BadField[]> {
  const schema = (await cacheFor(rt)).schemas.get(type);
  if (!schema) return [];
  schema.compiled ??= compileSchema(schema.text);
  return findMismatches(schema.compiled, data, "data");
}
