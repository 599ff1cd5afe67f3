import { setTimeout as pause } from "node:timers/promises";
import { percentile } from "./figures.mjs";
import { scratchFolder } from "./scratch.mjs";
import * as bullmq from "./senders/bullmq.mjs";
import * as ceiling from "./senders/ceiling.mjs";
import * as recado from "./senders/recado.mjs";

const ROUNDS = 3;
const LATENCY_SAMPLES = 200;
const recadoByDefault = { start: (dataDir) => recado.start(dataDir, { PLAN: "" }) };
const SENDERS = { recado, bullmq, ceiling, recado_default_budget: recadoByDefault };

export const WORKLOADS = {
  batch: { endpoints: 1, events: 5000, publish: (tenant, count) => tenant.inBatches(count) },
  fanout: { endpoints: 10, events: 1000, publish: (tenant, count) => tenant.inBatches(count) },
  single: { endpoints: 1, events: 3000, publish: (tenant, count) => tenant.oneByOne(count, 16) },
};

/** Deliveries per second, after a fifth as many to warm up. */
export async function throughput(sink, sender, { endpoints, events, publish, path, settings }) {
  const tenant = await sender.tenant(sink.urls(endpoints, path), settings);
  const run = (count) => sink.time(count * endpoints, () => publish(tenant, count));
  await run(events / 5);
  await pause(200);
  return (events * endpoints * 1000) / (await run(events));
}

/** The same, for a sender that is started for this workload alone. */
export async function throughputAfresh(sink, start, workload) {
  const sender = await start(scratchFolder());
  return throughput(sink, sender, workload).finally(sender.stop);
}

/** Milliseconds from publish to receipt, with the sender at rest before each event. */
async function latency(sink, tenant) {
  const samples = [];
  while (samples.length < LATENCY_SAMPLES) {
    await pause(20);
    samples.push(await sink.time(1, () => tenant.oneByOne(1, 1)));
  }
  return { p50: percentile(samples, 0.5), p99: percentile(samples, 0.99) };
}

async function measure(sink, name, sender) {
  const figures = {};
  for (const [work, workload] of Object.entries(WORKLOADS)) {
    if (name !== "ceiling" || work !== "single")
      figures[work] = await throughput(sink, sender, workload);
  }
  if (name === "ceiling") return figures;
  const healthy = await sender.tenant(sink.urls(1));
  const alone = await latency(sink, healthy);
  await (await sender.tenant(sink.urls(20, "hang"))).inBatches(100);
  const beside = await latency(sink, healthy);
  return { ...figures, p50_ms: alone.p50, p99_ms: alone.p99, p50_beside_hanging_ms: beside.p50 };
}

/** Each sender's median figures. They take turns, and each starts afresh in each round. */
export async function measureSpeed(sink, progress) {
  const rounds = Object.fromEntries(Object.keys(SENDERS).map((name) => [name, []]));
  for (let round = 1; round <= ROUNDS; round++) {
    for (const [name, { start }] of Object.entries(SENDERS)) {
      const sender = await start(scratchFolder());
      rounds[name].push(await measure(sink, name, sender).finally(sender.stop));
      progress(`Round ${round} of ${ROUNDS}, ${name}`, rounds[name].at(-1));
    }
  }
  const medians = (runs) =>
    Object.fromEntries(
      Object.keys(runs[0]).map((figure) => [
        figure,
        percentile(
          runs.map((run) => run[figure]),
          0.5,
        ),
      ]),
    );
  return Object.fromEntries(Object.entries(rounds).map(([name, runs]) => [name, medians(runs)]));
}
