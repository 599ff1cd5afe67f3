import type { ArchiveCheck } from "../../contract/archive.js";
import { fieldProblem, say } from "../../contract/problem.js";
import { FIRST_SHARD } from "../../contract/shards.js";
import { iso } from "../../lib/time.js";
import { openShard } from "../../platform/d1/databases.js";
import type { Runtime } from "../../platform/runtime.js";
import { askEveryShard, listShardNamesInUse } from "../../platform/shards.js";
import { hasObject, listKeys } from "./bucket.js";
import { findListed, readSegments } from "./check.sql.js";
import { keyOf, refOf } from "./segment.js";

/*
 * Compares the segments that D1 lists with the objects in the bucket, which differ after a restore. It goes
 * through each shard's rows, with the cursor `<shard>:<rowid>`, and then the bucket, with `bucket:<key>`.
 */

/** Each of these takes a call to R2. */
const SEGMENTS_PER_PAGE = 100;
const OBJECTS_PER_PAGE = 1000;

async function checkRows(
  rt: Runtime,
  [name = "", nextName]: string[],
  afterRowid: number,
): Promise<ArchiveCheck> {
  const rows = await readSegments(await openShard(rt.env, name), afterRowid, SEGMENTS_PER_PAGE);
  const whole = rows.filter(({ needsObject }) => needsObject);
  // With no bucket bound, every segment is missing from it.
  const areThere = await Promise.all(whole.map((row) => rt.env.ARCHIVE && hasObject(rt.env, row)));
  const missing = whole
    .filter((_, index) => !areThere[index])
    .map((segment) => ({
      key: keyOf(segment),
      tenant_id: segment.tenantId,
      environment: segment.environment,
      first_event_at: iso(segment.firstTime),
      last_event_at: iso(segment.lastTime),
      events: segment.events,
    }));
  const last = rows[SEGMENTS_PER_PAGE - 1];
  const afterShard = nextName ? `${nextName}:0` : rt.env.ARCHIVE ? "bucket:" : null;
  const next_cursor = last ? `${name}:${last.rowid}` : afterShard;
  return { checked: whole.length, missing, unlisted: [], next_cursor };
}

async function checkObjects(rt: Runtime, afterKey: string): Promise<ArchiveCheck> {
  const page = { limit: OBJECTS_PER_PAGE, startAfter: afterKey || undefined };
  const { keys, hasMore } = await listKeys(rt.env, page);
  const refs = keys.flatMap((key) => refOf(key) ?? []);
  const rows = await askEveryShard(rt, (shard) => findListed(shard, refs));
  const listed = new Set(rows.flat().map(keyOf));
  return {
    checked: keys.length,
    missing: [],
    unlisted: keys.filter((key) => !listed.has(key)),
    next_cursor: hasMore ? `bucket:${keys.at(-1) ?? afterKey}` : null,
  };
}

/** Takes one step of the comparison, and changes nothing. */
export async function checkArchive(
  rt: Runtime,
  cursor = `${FIRST_SHARD}:0`,
): Promise<ArchiveCheck> {
  const [, part = "", after = ""] = /^(\w+):(.*)$/s.exec(cursor) ?? [];
  if (part === "bucket") return checkObjects(rt, after);
  const names = await listShardNamesInUse(rt);
  if (!names.includes(part) || !/^\d{1,15}$/.test(after)) {
    throw fieldProblem("invalid_request", "cursor", say.badArchiveCursor);
  }
  return checkRows(rt, names.slice(names.indexOf(part)), Number(after));
}
