import { chmodSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { BackupAnswer, BackupStart, Recado } from "../client/index.js";
import { Manifest, manifestPath, markAfter, partsPath, START } from "./backup-folder.js";
import { checkParts } from "./backup-parts.js";
import { readState, writeState } from "./files.js";
import { lockFolder } from "./lock.js";
import { CliError, note, type Report } from "./output.js";
import { count, countOf, megabytes, offerToGoOn, progressNotes } from "./progress.js";

const WAIT_MS = 200;

/** Returns the manifest of the unfinished backup in `dir`, or starts a new one. */
function openManifest(dir: string, { format, deployment_id, key_tags }: BackupStart): Manifest {
  if (dir === "" || statSync(dir, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new CliError(`"${dir}" is not a folder.`);
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const saved = readState(manifestPath(dir), Manifest);
  if (saved?.finished_at)
    throw new CliError(`${dir} holds a finished backup. Name another folder.`);
  if (saved && (saved.deployment_id !== deployment_id || saved.format !== format)) {
    throw new CliError(
      `${dir} holds an unfinished backup of another deployment or version. Name another folder.`,
    );
  }
  if (saved) return saved;
  if (readdirSync(dir).length > 0) throw new CliError(`${dir} is not empty. Name a new folder.`);

  chmodSync(dir, 0o700);
  const times = { started_at: new Date().toISOString(), finished_at: null };
  const identity = { format, backup_id: crypto.randomUUID(), deployment_id, key_tags };
  const manifest = { ...identity, ...times, tenants: 0, end: START, checkpoint: START };
  writeState(manifestPath(dir), manifest);
  return manifest;
}

async function append(
  file: FileHandle,
  manifest: Manifest,
  answer: BackupAnswer,
): Promise<Manifest> {
  const from = answer.rewind ? manifest.checkpoint : manifest.end;
  const lines = answer.parts.map((part) => JSON.stringify(part));
  if (lines.length > 0) {
    // Whatever an interrupted run or a rewind left beyond the manifest's end is written over.
    await file.truncate(from.bytes);
    await file.appendFile(`${lines.join("\n")}\n`);
    await file.sync();
  }
  const end = lines.reduce(markAfter, from);
  const checkpoint = answer.checkpoint ? end : manifest.checkpoint;
  return { ...manifest, end, checkpoint, tenants: answer.tenants, cursor: answer.cursor };
}

export async function backup(client: Recado, dir: string, report: Report): Promise<void> {
  const start = await client.backups.describe();
  let manifest = openManifest(dir, start);
  lockFolder(dir);
  const file = await open(partsPath(dir), "a", 0o600);
  if ((await file.stat()).size < manifest.end.bytes) {
    throw new CliError(
      `${partsPath(dir)} is shorter than it was left. Start again in another folder.`,
    );
  }
  if (manifest.cursor) note(`Going on with the backup of ${manifest.started_at}.`);

  const show = progressNotes();
  for (;;) {
    const { backup_id, cursor } = manifest;
    const answer = await client.backups.read({ backup_id, cursor }).catch(offerToGoOn);
    manifest = await append(file, manifest, answer);
    if (!answer.cursor) break;
    writeState(manifestPath(dir), manifest);
    show(
      `${count(manifest.tenants)} of ${countOf(start.tenants, "tenant")}, ${megabytes(manifest.end.bytes)}`,
    );
    if (answer.parts.length === 0) await sleep(WAIT_MS);
  }
  await file.truncate(manifest.end.bytes);
  await file.close();
  const { tenants } = await checkParts(dir, manifest);
  // SECRETS_KEY may have been rotated meanwhile, and the backup then needs both keys.
  const { key_tags: latestTags, archived_events = start.archived_events } =
    await client.backups.describe();
  const tags = [...manifest.key_tags, ...start.key_tags, ...latestTags];
  writeState(manifestPath(dir), {
    ...manifest,
    tenants,
    key_tags: [...new Set(tags)],
    finished_at: new Date().toISOString(),
  });

  const { end } = manifest;
  const aboutArchive = archived_events
    ? `\nThe archive's bucket, with ${countOf(archived_events, "event")}, is not in the backup. Keep the bucket, or copy it too.`
    : "";
  report(
    { event: "backed_up", dir, tenants, bytes: end.bytes, archived_events },
    `Backed up ${countOf(tenants, "tenant")} to ${dir}, in ${megabytes(end.bytes)}. It holds payloads in the clear, and needs SECRETS_KEY to be restored.${aboutArchive}`,
  );
}
