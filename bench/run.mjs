// Measures speed and cost, and holds each figure against its target. docs/internals/performance.md has the method.
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { measureCosts } from "./costs.mjs";
import { atLeast, atMost } from "./figures.mjs";
import { startSink } from "./sink.mjs";
import { measureSpeed } from "./speed.mjs";

const { json } = parseArgs({ options: { json: { type: "boolean" } } }).values;
const rounded = (value) =>
  JSON.stringify(value, (_, part) => (typeof part === "number" ? +part.toPrecision(4) : part));

const sink = await startSink();
const progress = (step, figures) => console.error(`${step}: ${rounded(figures)}`);
const speed = await measureSpeed(sink, progress).finally(sink.stop);
console.error("Counting rows, with up to a million stored deliveries");
const costs = await measureCosts();

const { recado, bullmq, ceiling } = speed;
const growth = Object.values(costs.rows_read).map((reads) => reads[1_000_000] / reads[100_000]);
// These swing too far between machines to have a target.
const toBullmq = {
  batch_vs_bullmq: recado.batch / bullmq.batch,
  fanout_vs_bullmq: recado.fanout / bullmq.fanout,
  single_vs_bullmq: recado.single / bullmq.single,
};
const ratios = {
  batch_vs_ceiling: atLeast(0.7, recado.batch / ceiling.batch),
  fanout_vs_ceiling: atLeast(0.65, recado.fanout / ceiling.fanout),
  p50_vs_bullmq: atMost(2.2, recado.p50_ms / bullmq.p50_ms),
  p50_beside_hanging_vs_alone: atMost(1.5, recado.p50_beside_hanging_ms / recado.p50_ms),
};
const targets = {
  ...ratios,
  rows_written: atMost(12, costs.per_event.alone_with_key_and_reference.rows_written),
  growth_of_rows_read: atMost(1.1, Math.max(...growth)),
};

const result = JSON.parse(
  rounded({
    machine: `${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}`,
    ratios: {
      ...toBullmq,
      ...Object.fromEntries(Object.entries(ratios).map(([name, { value }]) => [name, value])),
    },
    targets,
    speed,
    costs,
  }),
);
if (json) console.log(JSON.stringify(result, null, 2));
else {
  const tables = {
    "Deliveries per second, and milliseconds from publish to receipt": result.speed,
    [`Per event with one delivery, which takes ${result.costs.bytes_per_event} bytes of D1`]:
      result.costs.per_event,
    Ratios: result.ratios,
    "Rows read, by stored deliveries": result.costs.rows_read,
    [`Targets, on ${result.machine}`]: result.targets,
  };
  for (const [title, table] of Object.entries(tables)) {
    console.log(`\n${title}`);
    console.table(table);
  }
}
