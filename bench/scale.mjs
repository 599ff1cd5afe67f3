// Measures shards, pruning, moves, jobs and backups, and holds each figure against its target.
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { measureIncidents } from "./scale/incidents.mjs";
import { measureMemory } from "./scale/memory.mjs";
import { measureBesideMove, measurePause } from "./scale/moving.mjs";
import { measurePruning } from "./scale/pruning.mjs";
import { measureShards } from "./scale/shards.mjs";
import { startSink } from "./sink.mjs";

const SCENARIOS = {
  shards: measureShards,
  prune: measurePruning,
  "beside-move": measureBesideMove,
  pause: measurePause,
  incidents: measureIncidents,
  memory: measureMemory,
};
const EVENTS = 100_000;

const { values } = parseArgs({
  options: {
    json: { type: "boolean" },
    only: { type: "string", default: Object.keys(SCENARIOS).join(",") },
    scale: { type: "string", default: "1" },
  },
});
const [chosen, scale] = [values.only.split(","), Number(values.scale)];
if (!chosen.every((name) => Object.hasOwn(SCENARIOS, name)))
  throw new Error(`--only takes some of ${Object.keys(SCENARIOS).join(",")}.`);
if (!(scale >= 0.01 && scale <= 1)) throw new Error("--scale is a number from 0.01 to 1.");

const rounded = (_, part) =>
  typeof part === "number" && !Number.isInteger(part) ? +part.toPrecision(4) : part;
const sink = await startSink();
const measured = { figures: {}, targets: {} };
for (const name of chosen) {
  const startedAt = Date.now();
  const { figures, targets } = await SCENARIOS[name]({
    sink,
    scale,
    events: Math.round(EVENTS * scale),
  });
  measured.figures[name] = { ...figures, scenario_seconds: (Date.now() - startedAt) / 1000 };
  Object.assign(measured.targets, targets);
  console.error(`${name}: ${JSON.stringify({ ...measured.figures[name], ...targets }, rounded)}`);
}
sink.stop();

const machine = `${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}`;
const result = JSON.parse(JSON.stringify({ machine, scale, ...measured }, rounded));
if (values.json) console.log(JSON.stringify(result, null, 2));
else {
  const title = `Targets, at ${scale} of their size, on ${machine}`;
  for (const [name, table] of Object.entries({ ...result.figures, [title]: result.targets })) {
    console.log(`\n${name}`);
    console.table(table);
  }
}
