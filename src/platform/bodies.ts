import { type SQL, sql } from "drizzle-orm";
import { pipeBytes } from "../lib/streams.js";
import type { AccountRef } from "./d1/db.js";
import { mustHold } from "./d1/guards.js";
import type { Env } from "./env.js";
import { planOf } from "./plan.js";

/*
 * Only this file knows how an event's body is stored: as its text, or as a blob of that text under
 * `deflate-raw`. On its way to or from D1, and in a backup, a body is packed into a string. That is the text
 * itself, which starts with a brace, or else the blob in hex, which D1 takes several times faster than bytes.
 */

/** A packed body may be compressed, so it must be unpacked before anything sends or shows it. */
export type PackedBody = { readonly isPacked: unique symbol };

/** Below this size a body saves too little to be worth the time. */
const LEAST_COMPRESSED = 1500;
/** A body that keeps more of its size stays text. This also keeps 1 MiB in hex within one D1 value. */
const MOST_KEPT = 0.9;

const decoder = new TextDecoder();
const asPacked = (text: string): PackedBody => text as unknown as PackedBody;
const asString = (packed: PackedBody): string => packed as unknown as string;

export interface Body {
  body: string;
  /** This must be the body's exact length in UTF-8 bytes. */
  size: number;
  /** `compressBodies` sets this. Without it, the body is stored as text. */
  compressed?: PackedBody;
}

/** Compresses the bodies that gain from it. If the plan's CPU time allows only a few, it takes the largest. */
export async function compressBodies(env: Env, bodies: Body[]): Promise<void> {
  const large = bodies.filter(({ size }) => size >= LEAST_COMPRESSED);
  for (const event of large.sort((a, b) => b.size - a.size).slice(0, planOf(env).compressions)) {
    const bytes = await pipeBytes(event.body, new CompressionStream("deflate-raw"));
    if (bytes.length <= MOST_KEPT * event.size) event.compressed = asPacked(bytes.toHex());
  }
}

export function needsExpanding(packed: PackedBody): boolean {
  return /^[0-9a-f]/i.test(asString(packed));
}

/** Returns the body exactly as it was published. A withdrawn event's is empty. */
export async function unpackBody(packed: PackedBody): Promise<string> {
  if (!needsExpanding(packed)) return asString(packed);
  const bytes = Uint8Array.fromHex(asString(packed));
  return decoder.decode(await pipeBytes(bytes, new DecompressionStream("deflate-raw")));
}

/** Gives each row a `body` in place of its `packed`. */
export async function unpackBodies<Row extends { packed: PackedBody }>(
  rows: Row[],
): Promise<(Omit<Row, "packed"> & { body: string })[]> {
  const unpacked = [];
  // Each open stream holds a compressor's memory, so they take turns.
  for (const { packed, ...row } of rows) unpacked.push({ ...row, body: await unpackBody(packed) });
  return unpacked;
}

/* In the SQL below, `event` is an alias of the table `events`. */

export const BODY_COLUMN = "stored_body";
const columnOf = (event: string): SQL => sql.raw(`${event}.${BODY_COLUMN}`);

/** These assignments leave an event with no body, and so mark it as withdrawn. */
export const ERASED_BODY = sql`${sql.raw(BODY_COLUMN)} = '', size = 0`;

export function isCompressed(event: string): SQL {
  return sql`(typeof(${columnOf(event)}) = 'blob')`;
}

export function storedBytes(event: string): SQL {
  return sql`octet_length(${columnOf(event)})`;
}

/** Selects a `PackedBody`. */
export function packedBody(event: string): SQL {
  return sql`iif(${isCompressed(event)}, hex(${columnOf(event)}), ${columnOf(event)})`;
}

/** Turns a packed body into the value of `BODY_COLUMN`. `unhex` gives NULL for a text. */
export function storedForm(packed: SQL | PackedBody): SQL {
  return sql`(SELECT coalesce(unhex(nullif(packed, '')), packed) FROM (SELECT ${packed} AS packed))`;
}

export function packedOf({ body, compressed }: Body): PackedBody {
  return compressed ?? asPacked(body);
}

export function packedBytes({ size, compressed }: Body): number {
  return compressed ? asString(compressed).length : size;
}

/** Selects `length` bytes of a parameter from `start`, which counts from 1. Many texts can so share one. */
function sliceOf(joined: string, start: SQL, length: SQL): SQL {
  return sql`CAST(substr(CAST(${joined} AS BLOB), ${start}, ${length}) AS TEXT)`;
}

/** Binds the packed bodies as one parameter, and selects the stored form of the one at those bytes of it. */
export function storedSlice(bodies: Body[], start: SQL, length: SQL): SQL {
  return storedForm(sliceOf(bodies.map(packedOf).join(""), start, length));
}

export type BodyOfEvent = Body & AccountRef & { id: string };

/**
 * Selects the text of an event's body. SQL can't expand a compressed one, so it must be among `given`, or
 * the query fails as `body_not_given`. Those must add up to less than one D1 value.
 */
export function bodyText(event: string, given: BodyOfEvent[]): SQL {
  let end = 0;
  const spans = given.map(({ tenantId, environment, id, size }) => {
    end += size;
    return [`${tenantId} ${environment} ${id}`, [end - size + 1, size]];
  });
  const row = sql.raw(event);
  const path = sql`printf('$."%s %s %s"', ${row}.tenant_id, ${row}.environment, ${row}.id)`;
  const text = sliceOf(given.map(({ body }) => body).join(""), sql`span ->> 0`, sql`span ->> 1`);
  return sql`iif(${isCompressed(event)},
    (SELECT ${text} FROM (SELECT ${JSON.stringify(Object.fromEntries(spans))} -> ${path} AS span)
      WHERE ${mustHold(sql`span IS NOT NULL`, "body_not_given")}),
    ${columnOf(event)})`;
}
