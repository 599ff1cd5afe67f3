import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { scratchFolder } from "./scratch.mjs";

/** D1's own counts of rows, from the cost tests run with a long history. */
export async function measureCosts() {
  const outputFile = join(scratchFolder(), "costs.json");
  const vitest = ["node_modules/vitest/vitest.mjs", "run", "test/platform/costs.test.ts"];
  const env = { ...process.env, HISTORIES: "100000,1000000" };
  const args = [...vitest, "--reporter=default", "--reporter=json", `--outputFile=${outputFile}`];
  await promisify(execFile)(process.execPath, args, { env });
  const [stored, perEvent, rowsRead] = JSON.parse(readFileSync(outputFile, "utf8")).testResults[0]
    .assertionResults;
  return { bytes_per_event: stored.meta.bytes, per_event: perEvent.meta, rows_read: rowsRead.meta };
}
