import { setTimeout as pause } from "node:timers/promises";
import { atLeast } from "../figures.mjs";
import { publisher } from "../publisher.mjs";
import { withDeployment } from "./deployment.mjs";
import { startSimulation } from "./simulation.mjs";

const TENANTS = 64;
/**
 * Far above D1's own, so that eight databases together are slower than the one thread that runs
 * them here. Only the ratio of the two sides means anything.
 */
const COSTS = { query_ms: 10, row_written_ms: 4, row_read_ms: 0.04 };
const WARM_UP_MS = 10_000;
const WINDOW_MS = 60_000;
/** One database answers its publishers in waves, seconds apart, and a window must hold several. */
const SHORTEST_WINDOW_MS = 20_000;

/** Each tenant has one endpoint, and one publisher that sends an event as soon as the last is answered. */
function measure(sink, shards, windowMs) {
  return withDeployment({ start: startSimulation, shards }, async ({ worker, newTenant }) => {
    const tenants = [];
    while (tenants.length < TENANTS) tenants.push(await newTenant(sink.urls(1)));
    await worker.setCosts(COSTS);

    let [accepted, isOver] = [0, false];
    async function publish({ key }) {
      const { oneByOne } = publisher(worker.url, key);
      for (; !isOver; accepted++) await oneByOne(1, 1);
    }
    async function readAfter(ms) {
      await pause(ms);
      return {
        at: performance.now(),
        accepted,
        delivered: sink.count(),
        busy: await worker.readBusy(),
      };
    }
    async function watch() {
      const readings = [await readAfter(WARM_UP_MS), await readAfter(windowMs)];
      isOver = true;
      return readings;
    }
    const [[first, last]] = await Promise.all([watch(), ...tenants.map(publish)]);

    const perMs = (read) => (read(last) - read(first)) / (last.at - first.at);
    const homes = [...new Set(tenants.map(({ shard }) => shard))];
    return {
      publishes_per_second: 1000 * perMs(({ accepted }) => accepted),
      deliveries_per_second: 1000 * perMs(({ delivered }) => delivered),
      // Well under 1, it was this machine and not the databases that set the pace.
      least_busy_shard: Math.min(...homes.map((name) => perMs(({ busy }) => busy[name]))),
      directory_busy: perMs(({ busy }) => busy.DB),
    };
  });
}

/** DB alone, against eight shards beside a DB that is only the directory. */
export async function measureShards({ sink, scale }) {
  const windowMs = Math.max(WINDOW_MS * scale, SHORTEST_WINDOW_MS);
  const one = await measure(sink, 0, windowMs);
  const eight = await measure(sink, 8, windowMs);
  const named = (prefix, figures) =>
    Object.fromEntries(
      Object.entries(figures).map(([name, value]) => [`${prefix}_${name}`, value]),
    );
  return {
    figures: { ...named("simulated", COSTS), ...named("one", one), ...named("eight", eight) },
    targets: {
      simulated_eight_shards_vs_one: atLeast(
        6,
        eight.publishes_per_second / one.publishes_per_second,
      ),
    },
  };
}
