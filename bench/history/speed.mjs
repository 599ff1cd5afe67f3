import { startWorker } from "../../dist/cli/local/worker.js";
import { atLeast } from "../figures.mjs";
import { withDeployment } from "../scale/deployment.mjs";
import { starterOf } from "../senders/recado.mjs";
import { throughput, WORKLOADS } from "../speed.mjs";
import { inTurns, spreadOf } from "../turns.mjs";
import { orderPublisher, scaled } from "./order-publisher.mjs";

/** This is the share of the other checkout's speed that each size must reach. */
const LEAST_SHARE_BY_KB = { 1: 1, 5: 0.7 };
/** The workloads run at half their usual size, since each runs four times in a round. */
const SIZE = 0.5;

function measure(sink, start, kb, workload) {
  return withDeployment({ start, shards: 0 }, ({ worker, newTenant }) => {
    const tenant = async (urls) => orderPublisher(worker.url, (await newTenant(urls)).key, kb);
    return throughput(sink, { tenant }, workload);
  });
}

/** Deliveries a second, and with `against` the median of each round's ratio to that checkout. */
export async function measureSpeed({ sink, scale, against }) {
  const starters = { here: startWorker, ...(against && { there: await starterOf(against) }) };
  const [figures, targets] = [{}, {}];
  for (const [kb, leastShare] of Object.entries(LEAST_SHARE_BY_KB)) {
    for (const [work, workload] of Object.entries(WORKLOADS)) {
      // A fifth as many warm up, and they too must be whole batches.
      const events = 5 * scaled(workload.events / 5, SIZE * scale);
      const rounds = await inTurns(starters, (start) =>
        measure(sink, start, Number(kb), { ...workload, events }),
      );
      const median = (read) => spreadOf(rounds, read).median;
      const name = `${work}_${kb}_kb`;
      figures[name] = { events, here: median(({ here }) => here) };
      if (!against) continue;
      const ratio = spreadOf(rounds, ({ here, there }) => here / there);
      Object.assign(figures[name], {
        there: median(({ there }) => there),
        lowest_ratio: ratio.lowest,
        highest_ratio: ratio.highest,
      });
      targets[`${name}_vs_other_checkout`] = atLeast(leastShare, ratio.median);
    }
  }
  return { figures, targets };
}
