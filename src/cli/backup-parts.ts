import { existsSync } from "node:fs";
import { MAX_PART_BYTES } from "../contract/limits.js";
import { OPERATOR } from "../contract/tenants.js";
import { type Manifest, markAfter, partsPath, readParts, START } from "./backup-folder.js";
import { CliError } from "./output.js";
import { megabytes, progressNotes } from "./progress.js";

/* This file turns a backup's lines into the parts that a restore sends. */

/** This limit leaves room for the rest of the request. */
const LARGEST_PART = MAX_PART_BYTES - 1024;
const PIECE_BYTES = 1024 * 1024;

function inPieces(rows: unknown[]): unknown[][] {
  const pieces: unknown[][] = [];
  let bytes = Infinity;
  for (const row of rows) {
    if (bytes >= PIECE_BYTES) {
      pieces.push([]);
      bytes = 0;
    }
    pieces.at(-1)?.push(row);
    bytes += Buffer.byteLength(JSON.stringify(row));
  }
  return pieces;
}

/** Splits a part that is too large to send, which version 0.1.0 could write, into smaller parts. */
function split(line: string): string[] {
  if (Buffer.byteLength(line) <= LARGEST_PART) return [line];
  const part = JSON.parse(line);
  if (part.kind === "directory")
    return inPieces(part.rows).map((rows) => JSON.stringify({ ...part, rows }));
  const { retention, ...tables } = part.rows as Record<string, unknown[]>;
  const pages = Object.entries(tables).flatMap(([name, rows]) =>
    inPieces(rows).map((piece) => ({ kind: "page", id: part.id, rows: { [name]: piece } })),
  );
  return [...pages, { ...part, rows: { retention } }].map((page) => JSON.stringify(page));
}

/** Stands in for a skipped part, so that a restore begun by an earlier version keeps its part numbers. */
const EMPTY_PART = JSON.stringify({ kind: "directory", table: "event_types", rows: [] });

export interface Contents {
  parts: number;
  tenants: number;
  /** Holds the first line's number for each tenant that was deleted and made again, and so appears later too. */
  superseded: Set<number>;
}

const startsTenant = (line: string): boolean => line.startsWith('{"kind":"tenant"');
const startsSection = (line: string): boolean => !line.startsWith('{"kind":"page"');

/** Reads the whole backup, and throws unless it is as it was written and each part can be sent. */
export async function checkParts(dir: string, { end }: Manifest): Promise<Contents> {
  const damaged = (): CliError =>
    new CliError(`The backup is damaged: ${partsPath(dir)} is not as it was written.`);
  const show = progressNotes();
  const firstLines = new Map<string, number>();
  const contents: Contents = { parts: 0, tenants: 0, superseded: new Set() };
  let mark = START;
  for await (const line of existsSync(partsPath(dir)) ? readParts(dir) : []) {
    if (startsTenant(line)) {
      const id = /"id":"([^"]*)"/.exec(line)?.[1] ?? "";
      const earlier = firstLines.get(id);
      if (earlier !== undefined) contents.superseded.add(earlier);
      firstLines.set(id, mark.parts);
    }
    let pieces: string[];
    try {
      pieces = split(line);
    } catch {
      throw damaged();
    }
    if (pieces.some((piece) => Buffer.byteLength(piece) > LARGEST_PART))
      throw new CliError(
        `Line ${mark.parts + 1} of ${partsPath(dir)} is too large to be restored.`,
      );
    contents.parts += pieces.length;
    mark = markAfter(mark, line);
    show(`Checked ${megabytes(mark.bytes)} of ${megabytes(end.bytes)}`);
  }
  if (mark.digest !== end.digest || mark.parts !== end.parts) throw damaged();
  firstLines.delete(OPERATOR);
  return { ...contents, tenants: firstLines.size };
}

/** Yields the JSON text of each part to send, in order. */
export async function* partsToRestore(
  dir: string,
  { superseded }: Contents,
): AsyncGenerator<string> {
  let [number, isWanted] = [0, true];
  for await (const line of readParts(dir)) {
    if (startsSection(line)) isWanted = !superseded.has(number);
    yield* split(line).map((part) => (isWanted ? part : EMPTY_PART));
    number++;
  }
}
