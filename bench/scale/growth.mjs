import { atMost } from "../figures.mjs";
import { heapPeak, workerdPeak } from "./peaks.mjs";

/** What counts as the same, since a peak depends on when garbage is collected. */
const SAME = 1.25;

/** The time and the peaks of `work`, which may add figures of its own. */
export async function watch(worker, work, sampling) {
  const figures = {};
  const startedAt = performance.now();
  const worker_heap_mib = await heapPeak(worker, () => work(figures), sampling);
  const seconds = (performance.now() - startedAt) / 1000;
  return { seconds, worker_heap_mib, workerd_rss_mib: workerdPeak(), ...figures };
}

/**
 * Compares peaks at one size and at ten times that. `measure` returns what `watch` found in each of
 * its steps. Locally workerd's RSS holds the databases too.
 */
export async function compareSizes(events, measure) {
  const flat = (steps) =>
    Object.fromEntries(
      Object.entries(steps).flatMap(([step, figures]) =>
        Object.entries(figures).map(([name, value]) => [`${step}_${name}`, value]),
      ),
    );
  const small = flat(await measure(events));
  const large = flat(await measure(10 * events));
  const names = Object.keys(small);
  const bySize = (name) => [name, { [events]: small[name], [10 * events]: large[name] }];
  const growth = (name) => [`growth_of_${name}`, atMost(SAME, large[name] / small[name])];
  return {
    figures: Object.fromEntries(names.map(bySize)),
    targets: Object.fromEntries(names.filter((name) => name.endsWith("_mib")).map(growth)),
  };
}
