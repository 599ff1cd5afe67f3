import { hash } from "node:crypto";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { z } from "zod";

/*
 * A backup is a folder with two files. `parts.jsonl` has one part on each line. `backup.json` says
 * how much of that is to be trusted, and is replaced only after the parts are on disk.
 */

/** A mark is a position in `parts.jsonl`, with a digest of every line before it. */
const Mark = z.object({ bytes: z.number(), parts: z.number(), digest: z.string() });
export type Mark = z.infer<typeof Mark>;

export const START: Mark = { bytes: 0, parts: 0, digest: "" };

export const Manifest = z.object({
  format: z.number(),
  backup_id: z.string(),
  deployment_id: z.string(),
  key_tags: z.array(z.string()),
  started_at: z.string(),
  finished_at: z.string().nullable(),
  tenants: z.number(),
  end: Mark,
  /** The checkpoint marks the end of the last complete tenant. */
  checkpoint: Mark,
  cursor: z.record(z.string(), z.unknown()).optional(),
});
export type Manifest = z.infer<typeof Manifest>;

export const manifestPath = (dir: string): string => join(dir, "backup.json");
export const partsPath = (dir: string): string => join(dir, "parts.jsonl");

/** Each digest builds on the one before, so that a resumed backup need not reread its parts. */
export function markAfter({ bytes, parts, digest }: Mark, line: string): Mark {
  return {
    bytes: bytes + Buffer.byteLength(line) + 1,
    parts: parts + 1,
    digest: hash("sha256", digest + line),
  };
}

/** Splits at line feeds alone, since JSON may hold U+2028, and reads no further than is asked for. */
export async function* readParts(dir: string): AsyncGenerator<string> {
  let rest = "";
  for await (const chunk of createReadStream(partsPath(dir), "utf8")) {
    const lines = chunk.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    yield* lines;
  }
  if (rest) yield rest;
}
