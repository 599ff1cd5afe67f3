import { existsSync } from "node:fs";
import type { Recado } from "../client/index.js";
import { Manifest, manifestPath, markAfter, partsPath, readParts, START } from "./backup-folder.js";
import { readState } from "./files.js";
import { CliError, note, type Report } from "./output.js";
import { count, countOf, megabytes, offerToGoOn, progressNotes } from "./progress.js";

/** Reads the whole backup, and throws unless it is finished and exactly as it was written. */
async function check(dir: string): Promise<Manifest> {
  const manifest = readState(manifestPath(dir), Manifest);
  if (!manifest) throw new CliError(`${dir} holds no backup: there is no ${manifestPath(dir)}.`);
  if (!manifest.finished_at) {
    throw new CliError(
      `The backup in ${dir} is unfinished. Run "recado backup" on that folder to finish it.`,
    );
  }
  const show = progressNotes();
  let mark = START;
  for await (const line of existsSync(partsPath(dir)) ? readParts(dir) : []) {
    mark = markAfter(mark, line);
    show(`Checked ${megabytes(mark.bytes)} of ${megabytes(manifest.end.bytes)}`);
  }
  if (mark.digest !== manifest.end.digest || mark.parts !== manifest.end.parts) {
    throw new CliError(
      `The backup is damaged: ${partsPath(dir)} is not as it was written. Nothing was restored.`,
    );
  }
  return manifest;
}

/** The deployment remembers how far it has come, so running this again goes on from there. */
export async function restore(client: Recado, dir: string, report: Report): Promise<void> {
  const { backup_id, format, key_tags, end, tenants, started_at } = await check(dir);
  let { next_part: next } = await client.backups.startRestore({
    backup_id,
    format,
    key_tags,
    parts: end.parts,
  });
  if (next > 0) note(`Going on from part ${count(next)} of ${count(end.parts)}.`);

  const show = progressNotes();
  let [number, bytes] = [0, 0];
  for await (const line of readParts(dir)) {
    if (number === next) {
      const input = { backup_id, number, part: JSON.parse(line) };
      next = (await client.backups.restorePart(input).catch(offerToGoOn)).next_part;
    }
    number++;
    bytes += Buffer.byteLength(line) + 1;
    show(`Restored ${megabytes(bytes)} of ${megabytes(end.bytes)}`);
  }
  if (next !== end.parts)
    throw new CliError("The deployment lost its place in the restore. Run this again.");
  report(
    { event: "restored", dir, tenants },
    `Restored ${countOf(tenants, "tenant")} from the backup of ${started_at}.`,
  );
}
