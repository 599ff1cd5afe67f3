import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { startSink } from "./sink.mjs";

const EVENTS = 100_000;

const rounded = (_, part) =>
  typeof part === "number" && !Number.isInteger(part) ? +part.toPrecision(4) : part;

/**
 * Runs the scenarios that the command line picks, and prints their figures and targets. Each one
 * is also given the values of `furtherOptions`.
 */
export async function runScenarios(scenarios, furtherOptions) {
  const { values } = parseArgs({
    options: {
      json: { type: "boolean" },
      only: { type: "string", default: Object.keys(scenarios).join(",") },
      scale: { type: "string", default: "1" },
      ...furtherOptions,
    },
  });
  const [chosen, scale] = [values.only.split(","), Number(values.scale)];
  if (!chosen.every((name) => Object.hasOwn(scenarios, name)))
    throw new Error(`--only takes some of ${Object.keys(scenarios).join(",")}.`);
  if (!(scale >= 0.01 && scale <= 1)) throw new Error("--scale is a number from 0.01 to 1.");

  const sink = await startSink();
  const measured = { figures: {}, targets: {} };
  for (const name of chosen) {
    const startedAt = Date.now();
    const { figures, targets } = await scenarios[name]({
      ...values,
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
  if (values.json) return console.log(JSON.stringify(result, null, 2));
  const title = `Targets, at ${scale} of their size, on ${machine}`;
  for (const [name, table] of Object.entries({ ...result.figures, [title]: result.targets })) {
    console.log(`\n${name}`);
    console.table(table);
  }
}
