import type { Recado } from "../client/index.js";
import { checkRestoredArchive } from "./archive-check.js";
import { Manifest, manifestPath } from "./backup-folder.js";
import { checkParts, partsToRestore } from "./backup-parts.js";
import { readState } from "./files.js";
import { CliError, note, type Report } from "./output.js";
import { count, countOf, megabytes, offerToGoOn, progressNotes } from "./progress.js";

function readManifest(dir: string): Manifest {
  const manifest = readState(manifestPath(dir), Manifest);
  if (!manifest) throw new CliError(`${dir} holds no backup: there is no ${manifestPath(dir)}.`);
  if (manifest.finished_at) return manifest;
  throw new CliError(
    `The backup in ${dir} is unfinished. Run "recado backup" on that folder to finish it.`,
  );
}

const WHAT_NEXT = `Sending is paused in both environments, because the backup knows nothing of what came after it.
First repeat what was done since then: withdrawals, deleted or disabled endpoints, changed URLs and
secrets, revoked keys and deleted tenants. Then run:
  recado resume --environment live
  recado resume --environment test`;

/** The deployment remembers which part is next, so running this again resumes the restore. */
export async function restore(client: Recado, dir: string, report: Report): Promise<void> {
  const manifest = readManifest(dir);
  const contents = await checkParts(dir, manifest);
  const { backup_id, format, key_tags, end, started_at } = manifest;
  const { parts, tenants } = contents;
  let next = (await client.backups.startRestore({ backup_id, format, key_tags, parts })).next_part;
  if (next > 0) note(`Going on from part ${count(next)} of ${count(parts)}.`);

  const show = progressNotes();
  let [number, bytes] = [0, 0];
  for await (const text of partsToRestore(dir, contents)) {
    if (number === next) {
      const input = { backup_id, number, part: JSON.parse(text) };
      next = (await client.backups.restorePart(input).catch(offerToGoOn)).next_part;
    }
    number++;
    bytes += Buffer.byteLength(text) + 1;
    show(`Restored ${megabytes(bytes)} of ${megabytes(end.bytes)}`);
  }
  if (next !== parts)
    throw new CliError("The deployment lost its place in the restore. Run this again.");
  report(
    { event: "restored", dir, tenants, paused: true },
    `Restored ${countOf(tenants, "tenant")} from the backup of ${started_at}.\n${WHAT_NEXT}`,
  );
  await checkRestoredArchive(client, report);
}
