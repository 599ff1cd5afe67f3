import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const root = mkdtempSync(join(tmpdir(), "recado-bench-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));

/** A new folder that is removed when the process ends. */
export const scratchFolder = () => mkdtempSync(join(root, "run-"));
