import type { Recado } from "../client/index.js";
import { note, type Report } from "./output.js";
import { count, countOf, progressNotes } from "./progress.js";

const SHOWN_AFTER_RESTORE = 10;

interface Totals {
  checked: number;
  missing: number;
  unlisted: number;
}

/** Reports the first `limit` findings of each kind as they come, and counts them all. */
async function compare(client: Recado, report: Report, limit: number): Promise<Totals> {
  const totals = { checked: 0, missing: 0, unlisted: 0 };
  const show = progressNotes();
  for await (const { checked, missing, unlisted } of client.admin.checkArchive()) {
    for (const segment of missing) {
      const { key, events, first_event_at, last_event_at } = segment;
      const text = `Missing: ${key}, with ${countOf(events, "event")} from ${first_event_at} to ${last_event_at}`;
      if (++totals.missing <= limit) report({ event: "segment_missing", ...segment }, text);
    }
    for (const key of unlisted) {
      if (++totals.unlisted <= limit) report({ event: "object_unlisted", key }, `Unlisted: ${key}`);
    }
    totals.checked += checked;
    if (checked > 0) show(`  ${count(totals.checked)} checked`);
  }
  return totals;
}

function summaryOf({ checked, missing, unlisted }: Totals): string {
  if (checked === 0) return "Nothing is archived.";
  return [
    `The archive has ${countOf(missing, "missing segment")} and ${countOf(unlisted, "unlisted object")}.`,
    missing > 0 &&
      "A search or a withdrawal that reaches a missing segment fails. Bind the bucket that has it as ARCHIVE, or copy it back.",
    unlisted > 0 && "Recado doesn't search, erase or delete an unlisted object.",
  ]
    .filter(Boolean)
    .join("\n");
}

/** Exits with 1 if a segment is missing. Unlisted objects are shown, but don't count as a failure. */
export async function checkArchive(client: Recado, report: Report): Promise<void> {
  const totals = await compare(client, report, Infinity);
  report({ event: "archive_checked", ...totals }, summaryOf(totals));
  if (totals.missing > 0) process.exitCode = 1;
}

/** Says nothing if there is no archive. It never fails, since the restore is done and can't be run again. */
export async function checkRestoredArchive(client: Recado, report: Report): Promise<void> {
  try {
    const totals = await compare(client, report, SHOWN_AFTER_RESTORE);
    const isCut = Math.max(totals.missing, totals.unlisted) > SHOWN_AFTER_RESTORE;
    const rest = isCut ? '\nRun "recado archive check" to list them all.' : "";
    if (totals.checked > 0)
      report({ event: "archive_checked", ...totals }, summaryOf(totals) + rest);
  } catch (error) {
    const { message } = error as Error;
    note(`The archive could not be checked. Run "recado archive check" later. ${message}`);
  }
}
