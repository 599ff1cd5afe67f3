import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { z } from "zod";
import { CliError } from "./output.js";

/** Returns undefined if the file doesn't exist yet. */
export function readState<State>(path: string, schema: z.ZodType<State>): State | undefined {
  if (!existsSync(path)) return undefined;
  try {
    return schema.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch {
    throw new CliError(
      `${path} is not a file that this command wrote. Restore it, or move it away.`,
    );
  }
}

/** Writes the file atomically, and so that only its owner can read it. */
export function writeState(path: string, state: object): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, `${JSON.stringify(state, null, 2)}\n`, { mode: 0o600 });
  renameSync(`${path}.new`, path);
}
