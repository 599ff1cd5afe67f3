// Compiles the package into dist/, and bundles the Worker as `wrangler deploy` would upload it.
import { spawnSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";

// Wrangler's banner would ask the registry for a newer version.
process.env.WRANGLER_HIDE_BANNER = "true";

rmSync("dist", { recursive: true, force: true });
for (const command of [
  "tsc",
  "tsc -p tsconfig.cli.json",
  "wrangler deploy --dry-run --outdir dist/bundle",
]) {
  const { status, stdout, stderr } = spawnSync(command, { shell: true, encoding: "utf8" });
  if (status !== 0) {
    console.error(`${command} failed:\n${stdout}${stderr}`);
    process.exit(1);
  }
}
chmodSync("dist/cli/main.js", 0o755);
