import { createWriteStream, existsSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { type ArchiveQuery, type Recado, RecadoError } from "../client/index.js";
import { LARGEST_ARCHIVE_PAGE } from "../contract/archive.js";
import { TimeInput } from "../contract/common.js";
import { minify } from "../lib/json-text.js";
import { iso } from "../lib/time.js";
import { CliError, note, printable, type Report, UsageError } from "./output.js";
import { countOf, progressNotes } from "./progress.js";

export interface ExportOptions {
  since?: string;
  until?: string;
  id?: string;
  reference?: string;
  type?: string;
}

function timeOf(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const { data } = TimeInput.safeParse(text);
  if (data) return Date.parse(data);
  throw new UsageError(`${flag} must be a time with a zone, such as 2026-08-15T14:00:00Z.`);
}

/** The flags include their ends, as those of `withdraw` do, and the API's bounds don't. */
function boundBeside(time: number | undefined, step: -1 | 1): string | undefined {
  // A bound outside the years that the API takes would leave nothing out.
  return time === undefined ? undefined : TimeInput.safeParse(iso(time + step)).data;
}

function queryOf({ id, reference, type, ...period }: ExportOptions): ArchiveQuery {
  const [since, until] = [timeOf("--since", period.since), timeOf("--until", period.until)];
  if ((until ?? Infinity) < (since ?? -Infinity))
    throw new UsageError("--until must not be before --since.");
  const bounds = { created_after: boundBeside(since, -1), created_before: boundBeside(until, 1) };
  return { id, reference, type, ...bounds, limit: LARGEST_ARCHIVE_PAGE };
}

/** Rewords the API's errors about filters to name their flags. */
function withFlags(error: unknown): unknown {
  if (!(error instanceof RecadoError) || error.code !== "invalid_request") return error;
  const refused = error.errors.filter(({ field }) => /^(id|reference|type)$/.test(field));
  if (refused.length === 0) return error;
  return new UsageError(refused.map(({ field, detail }) => `--${field} ${detail}`).join("; "));
}

/** Waits for each line to be taken, so that a slow reader holds the export up and a failure cuts no line short. */
async function print(lines: AsyncIterable<string>): Promise<void> {
  const { stdout } = process;
  for await (const line of lines)
    await new Promise((resolve) => stdout.write(stdout.isTTY ? printable(line) : line, resolve));
}

/** The file gets its name only once it is whole. */
async function save(lines: AsyncIterable<string>, file: string): Promise<void> {
  if (existsSync(file)) throw new UsageError(`${file} exists already. Name a new file.`);
  if (!/[^/]$/.test(file)) throw new UsageError(`"${file}" is not a file's name.`);
  if (!statSync(dirname(file), { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError(`${dirname(file)} is not a folder.`);
  const partial = `${file}.${process.pid}.partial`;
  process.on("exit", () => rmSync(partial, { force: true }));
  try {
    await pipeline(lines, createWriteStream(partial, { mode: 0o600, flush: true }));
    renameSync(partial, file);
  } catch (error) {
    const { syscall, code } = error as NodeJS.ErrnoException;
    throw syscall ? new CliError(`${file} can't be written (${code}).`) : error;
  }
}

/** Writes archived events as JSON Lines, newest first, and holds one page of them at a time. */
export async function exportArchive(
  client: Recado,
  file: string,
  options: ExportOptions,
  report: Report,
): Promise<void> {
  const query = queryOf(options);
  const isPrinted = file === "-";
  const show = progressNotes();
  let events = 0;
  async function* lines(): AsyncGenerator<string> {
    for await (const item of client.archive.listRaw(query)) {
      // JSON can have a line break only between its tokens.
      yield `${minify(item)}\n`;
      show(`  ${countOf(++events, "event")}`);
    }
  }

  try {
    await (isPrinted ? print(lines()) : save(lines(), file));
  } catch (error) {
    const result = isPrinted ? "The output is not complete." : `${file} was not written.`;
    if (events > 0) note(`Stopped after ${countOf(events, "event")}. ${result}`);
    throw withFlags(error);
  }
  const exported = `Exported ${countOf(events, "event")}`;
  if (isPrinted) note(`${exported}.`);
  else report({ event: "exported", file, events }, `${exported} to ${file}.`);
}
