import { z } from "zod";
import {
  BACKUP_FORMAT,
  type BackupAnswer,
  type BackupRequest,
  type BackupStart,
} from "../../contract/backups.js";
import { TenantId } from "../../contract/ids.js";
import { parse } from "../../contract/parse.js";
import { Problem, say } from "../../contract/problem.js";
import { OPERATOR } from "../../contract/tenants.js";
import { MINUTE } from "../../lib/time.js";
import { openShard } from "../../platform/d1/databases.js";
import { failedGuard } from "../../platform/d1/guards.js";
import { listShardRows } from "../../platform/d1/shard-rows.js";
import type { Runtime } from "../../platform/runtime.js";
import { tagOf } from "../../platform/security/vault.js";
import { askEveryShard } from "../../platform/shards.js";
import type { TenantRow } from "../../platform/tables/index.js";
import { countArchivedEvents } from "../archive/status.sql.js";
import { entryFor } from "../audit/audit.js";
import { recordEntry } from "../audit/audit.sql.js";
import { encryptionStatus } from "../endpoints/resealing.js";
import {
  COPY_START,
  CopyCursor,
  endCopy,
  hasScanned,
  readCopyPage,
  renewCopy,
} from "../sharding/copying/read.sql.js";
import {
  DIRECTORY_TABLES,
  findNextTenant,
  isHalfRestored,
  readDirectoryRows,
} from "./directory.sql.js";
import type { Part } from "./parts.js";

/*
 * A backup reads one tenant after another the way a move does, and so gets each as it was at one
 * instant. The caller holds the cursor, and the Worker only a lease on the tenant being read.
 */

/** A tenant is not pruned or erased while a backup has a lease on it. An abandoned lease lasts this long. */
const LEASE = 15 * MINUTE;

const Cursor = z.object({
  /** `lastSeq` is the seq of the last tenant that was read in full, and `tenants` counts those tenants. */
  lastSeq: z.number().default(0),
  tenants: z.number().default(0),
  reading: z
    .object({ id: TenantId, seq: z.number(), shard: z.string(), epoch: z.number(), at: CopyCursor })
    .optional(),
  /** After the tenants, this holds an index into `DIRECTORY_TABLES` and the position of the last row read. */
  directory: z.object({ table: z.number().int().min(0), after: z.number() }).optional(),
});
type Cursor = z.infer<typeof Cursor>;

export async function startBackup(rt: Runtime): Promise<BackupStart> {
  const { SECRETS_KEY, SECRETS_KEY_PREVIOUS } = rt.env;
  const isRotating = SECRETS_KEY_PREVIOUS && (await encryptionStatus(rt)).remaining > 0;
  const keys = isRotating ? [SECRETS_KEY, SECRETS_KEY_PREVIOUS] : [SECRETS_KEY];
  const shards = await listShardRows(rt.directory);
  const archived = (await askEveryShard(rt, countArchivedEvents)).reduce((sum, n) => sum + n, 0);
  return {
    format: BACKUP_FORMAT,
    deployment_id: rt.directory.deploymentId,
    key_tags: await Promise.all(keys.map(tagOf)),
    tenants: shards.reduce((sum, shard) => sum + shard.tenants, 0),
    ...(archived > 0 && { archived_events: archived }),
  };
}

function answer(cursor: Cursor, parts: Part[], rewind = false): BackupAnswer {
  return { rewind, parts, checkpoint: !cursor.reading, tenants: cursor.tenants, cursor };
}

async function readDirectory(rt: Runtime, cursor: Cursor): Promise<BackupAnswer> {
  const { table: index, after } = cursor.directory ?? { table: 0, after: 0 };
  const table = DIRECTORY_TABLES[index];
  if (!table) return { ...answer(cursor, []), cursor: undefined };
  const rows = await readDirectoryRows(rt.directory, table, after);
  const last = rows.at(-1);
  if (!last) return readDirectory(rt, { ...cursor, directory: { table: index + 1, after: 0 } });
  const directory = { table: index, after: Number(last.position) };
  return answer({ ...cursor, directory }, [{ kind: "directory", table, rows }]);
}

function openingPart({ id, createdAt, environment, uid, metadata, updatedAt }: TenantRow): Part {
  const confinement = environment ? { environment, uid, metadata, updatedAt } : undefined;
  return { kind: "tenant", id, created_at: createdAt, confinement };
}

async function readTenant(
  rt: Runtime,
  cursor: Cursor,
  tenant: TenantRow,
  backupId: string,
): Promise<BackupAnswer> {
  const shard = await openShard(rt.env, tenant.shard);
  const { id, seq, placementEpoch: epoch } = tenant;
  if (tenant.isFenced && (await isHalfRestored(rt.directory, id))) {
    throw new Problem("conflict", say.tenantBeingRestored(id));
  }
  const copy = { id: backupId, tenantId: id };
  await renewCopy(shard, copy, Date.now() + LEASE, !cursor.reading);

  const parts: Part[] = cursor.reading ? [] : [openingPart(tenant)];
  const read = async (from: CopyCursor): ReturnType<typeof readCopyPage> => {
    const page = await readCopyPage(shard, copy, from);
    const { next, ...content } = page;
    const lists = [...Object.values(page.rows), ...Object.values(page.deleted ?? {})];
    if (page.tenant || lists.some((rows) => rows.length > 0))
      parts.push({ kind: "page", id, ...content });
    return page;
  };
  let page = await read(cursor.reading?.at ?? COPY_START);
  // Reading on into the change log lets one request back up a small tenant.
  if (!page.tenant && hasScanned(page.next)) page = await read(page.next);
  if (!page.tenant) {
    const reading = { id, seq, shard: shard.name, epoch, at: page.next };
    return answer({ ...cursor, reading }, parts);
  }

  await shard.all(endCopy(copy));
  return answer({ lastSeq: seq, tenants: cursor.tenants + Number(id !== OPERATOR) }, parts);
}

/** Drops what was read of a tenant, and ends its lease, which would hold up its erasure. */
async function startOver(rt: Runtime, cursor: Cursor, backupId: string): Promise<BackupAnswer> {
  const { reading, ...whole } = cursor;
  if (reading) {
    // The shard that the tenant left may be down by now, and the lease then just runs out.
    await openShard(rt.env, reading.shard)
      .then((shard) => shard.all(endCopy({ id: backupId, tenantId: reading.id })))
      .catch(() => {});
  }
  return answer(whole, [], true);
}

export async function continueBackup(rt: Runtime, request: BackupRequest): Promise<BackupAnswer> {
  const cursor = parse(Cursor, request.cursor ?? {});
  if (!request.cursor)
    await recordEntry(rt.directory, entryFor(rt, "backup.started", request.backup_id));
  const { reading, directory } = cursor;
  if (directory) return readDirectory(rt, cursor);

  // A tenant that was moved or deleted, or whose lease ran out, is dropped or read from its start.
  const tenant = await findNextTenant(rt.directory, cursor.lastSeq);
  if (reading && (reading.seq !== tenant?.seq || reading.epoch !== tenant.placementEpoch))
    return startOver(rt, cursor, request.backup_id);
  if (!tenant) return readDirectory(rt, cursor);
  return readTenant(rt, cursor, tenant, request.backup_id).catch((error) => {
    if (failedGuard(error, "superseded")) return startOver(rt, cursor, request.backup_id);
    throw error;
  });
}
