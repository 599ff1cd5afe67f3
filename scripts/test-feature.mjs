// Runs what `npm test` runs of one feature, such as `npm run test:feature withdrawal`.
// Further arguments go to Vitest, as in `npm run test:feature -- withdrawal -t erased`.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";

const files = readdirSync("test", { recursive: true })
  .filter((file) => file.endsWith(".test.ts"))
  .map((file) => join("test", file));

/** Each folder on the way to a test names a feature, but for those that only group others. */
const featuresOf = (file) =>
  dirname(file)
    .split(sep)
    .filter((folder) => !["test", "features"].includes(folder));

/** The project of vitest.config.ts that runs a file. */
const projectOf = (file) => /\.(\w+)\.test\.ts$/.exec(basename(file))?.[1] ?? "worker";

function run(...args) {
  const { status } = spawnSync(process.execPath, args, { stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

const [name, ...vitestArgs] = process.argv.slice(2);
const names = [...new Set(files.flatMap(featuresOf))].sort();
if (!names.includes(name)) {
  console.error(name ? `No feature is called "${name}".` : "Name a feature.");
  console.error(`Usage: npm run test:feature <name>\nThe names: ${names.join(", ")}`);
  process.exit(2);
}

const own = files.filter((file) => featuresOf(file).includes(name));
const chosen = own.filter((file) => ["worker", "node"].includes(projectOf(file)));
const others = own.filter((file) => !chosen.includes(file));
if (others.length > 0)
  console.error(`Left out, since they need more than Node:\n  ${others.join("\n  ")}`);
// Given no file, Vitest would run them all.
if (chosen.length === 0) process.exit(2);

// Worker tests read src/ itself, so only the others wait for a build.
if (chosen.some((file) => projectOf(file) === "node")) run("scripts/build.mjs");
run("node_modules/vitest/vitest.mjs", "run", ...chosen, ...vitestArgs);
