import {
  BACKUP_FORMAT,
  type RestoreInput,
  type RestorePart,
  type RestoreProgress,
} from "../../contract/backups.js";
import { Environment } from "../../contract/common.js";
import type { ErrorMessage } from "../../contract/messages/message.js";
import { parse } from "../../contract/parse.js";
import { fieldProblem, Problem, say } from "../../contract/problem.js";
import { OPERATOR } from "../../contract/tenants.js";
import { statusAt } from "../../platform/d1/capacity.js";
import { openShard } from "../../platform/d1/databases.js";
import { failedGuard } from "../../platform/d1/guards.js";
import { placementOf } from "../../platform/d1/placement.js";
import { saveShardSize } from "../../platform/d1/shard-rows.js";
import { findTenant } from "../../platform/d1/tenants.js";
import type { Runtime } from "../../platform/runtime.js";
import { knownTags } from "../../platform/security/vault.js";
import { askEveryShard } from "../../platform/shards.js";
import { auditedDirectory } from "../audit/audit.js";
import { startScrub } from "../erasure/scrubbing.sql.js";
import { pause } from "../pausing/pausing.js";
import {
  closeArrival,
  finishArrival,
  isArriving,
  startRestoring,
  writePage,
} from "../sharding/copying/transits.sql.js";
import { chooseShard } from "../tenants/choose-shard.js";
import { syncTenant } from "../tenants/sync.js";
import * as store from "./directory.sql.js";
import { Part } from "./parts.js";

/* A restore writes each tenant's pages as a move does, to whichever shard is emptiest now. */

function whyOccupied(earlier: store.RestoreRow | undefined, backupId: string): ErrorMessage {
  if (earlier?.backupId === backupId) return say.alreadyRestored;
  return earlier && earlier.nextPart < earlier.parts
    ? say.otherRestoreUnfinished
    : say.deploymentNotEmpty;
}

/**
 * Starts a restore, or says where an interrupted one of the same backup goes on. Both environments
 * are paused, since the backup knows nothing of what was withdrawn or deleted after it was made.
 */
export async function startRestore(rt: Runtime, input: RestoreInput): Promise<RestoreProgress> {
  if (input.format > BACKUP_FORMAT) {
    throw fieldProblem("invalid_request", "format", say.backupTooNew);
  }
  const known = await knownTags(rt.env);
  if (!input.key_tags.every((tag) => known.includes(tag))) {
    throw new Problem("conflict", say.backupOfOtherKey);
  }
  const isUnfinished = (restore?: store.RestoreRow): boolean =>
    restore?.backupId === input.backup_id && restore.nextPart < restore.parts;

  let restore = await store.findRestore(rt.directory);
  if (isUnfinished(restore)) await store.recountRestore(rt.directory, input);
  else {
    await store.insertRestore(auditedDirectory(rt, "restore.started", input.backup_id), input);
    restore = await store.findRestore(rt.directory);
  }
  if (!restore || !isUnfinished(restore))
    throw new Problem("conflict", whyOccupied(restore, input.backup_id));
  for (const environment of Environment.options) await pause(rt, environment);
  return { next_part: restore.nextPart };
}

async function restoreTenant(
  rt: Runtime,
  copyId: string,
  part: Part & { kind: "tenant" },
): Promise<void> {
  const { id, created_at: createdAt } = part;
  const shard = await chooseShard(rt);
  await store.insertRestoredTenant(rt.directory, { id, createdAt, shard, ...part.confinement });
  const tenant = await findTenant(rt.directory, id);
  if (!tenant || (id !== OPERATOR && tenant.createdAt !== createdAt)) {
    throw new Problem("conflict", say.createdDuringRestore(id));
  }
  await startRestoring(await openShard(rt.env, tenant.shard), { id: copyId, tenantId: id }, tenant);
}

async function restorePage(
  rt: Runtime,
  { backup_id, number }: RestorePart,
  part: Part & { kind: "page" },
): Promise<void> {
  const tenant = await findTenant(rt.directory, part.id);
  if (!tenant) throw fieldProblem("invalid_request", "part", say.partOutOfOrder);
  const shard = await openShard(rt.env, tenant.shard);
  const copy = { id: backup_id, tenantId: tenant.id };
  await shard.measure();
  if (statusAt(rt.env, shard.sizeBytes) === "full") {
    // The code is not `storage_full`, which a client would wait out: nothing frees room during a restore.
    throw new Problem("conflict", say.fullDuringRestore(shard.name, tenant.id));
  }
  // A last page may come again after the tenant has arrived, if its answer was lost.
  if (!part.tenant || (await isArriving(shard, copy))) {
    await writePage(shard, copy, number, part).catch((error) => {
      if (!failedGuard(error, "name_taken")) throw error;
      throw new Problem("conflict", say.endpointIdClash(tenant.id, shard.name));
    });
  }
  if (!part.tenant) return;
  await finishArrival(shard, copy, placementOf(tenant));
  await syncTenant(rt.directory, shard, tenant);
  await store.lowerFence(rt.directory, tenant.id);
  await closeArrival(shard, copy);
  // The next tenant is placed by these sizes, which a keeper saves only once a minute.
  await saveShardSize(rt.directory, shard.name, shard.sizeBytes);
}

/** Restores one part of a backup. Parts are taken in order, and a repeated part changes nothing. */
export async function restorePart(rt: Runtime, input: RestorePart): Promise<RestoreProgress> {
  const restore = await store.findRestore(rt.directory);
  if (restore?.backupId !== input.backup_id) {
    throw fieldProblem("conflict", "backup_id", say.restoreNotStarted);
  }
  if (input.number !== restore.nextPart || restore.nextPart === restore.parts) {
    return { next_part: restore.nextPart };
  }
  const part = parse(Part, input.part);
  if (part.kind === "tenant") await restoreTenant(rt, input.backup_id, part);
  else if (part.kind === "page") await restorePage(rt, input, part);
  else await store.writeDirectoryRows(rt.directory, part.table, part.rows);
  const isLast = input.number + 1 === restore.parts;
  if (isLast) await askEveryShard(rt, startScrub);
  const directory = isLast
    ? auditedDirectory(rt, "restore.finished", input.backup_id)
    : rt.directory;
  await store.advanceRestore(directory, input);
  return { next_part: input.number + 1 };
}
