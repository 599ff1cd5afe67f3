import { rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readState, writeState } from "./files.js";
import { CliError } from "./output.js";

function isRunning(pid: number): boolean {
  try {
    // Signal 0 only asks whether the process exists.
    return pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Two processes on one folder would write over each other, so the second is refused. */
export function lockFolder(dir: string): void {
  const path = join(dir, "lock.json");
  const holder = readState(path, z.object({ pid: z.number().int().positive() }));
  if (holder && isRunning(holder.pid)) {
    throw new CliError(
      `Process ${holder.pid} is using ${dir}. Stop it or name another folder. If it isn't Recado, delete ${path}.`,
    );
  }
  writeState(path, { pid: process.pid });
  process.on("exit", () => rmSync(path, { force: true }));
}
