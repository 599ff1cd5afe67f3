import { rmSync } from "node:fs";
import { generateSecrets } from "../../dist/cli/secrets.js";
import { rowsIn } from "../databases.mjs";
import { atMost } from "../figures.mjs";
import { scratchFolder } from "../scratch.mjs";
import { startBundle } from "./bundle.mjs";
import { move, withDeployment } from "./deployment.mjs";
import { seedHistory } from "./history.mjs";
import { commandPeak, heapPeak, workerdPeak } from "./peaks.mjs";

/** What counts as the same, since a peak depends on when garbage is collected. */
const SAME = 1.25;

/** The time and the peaks of `work`, which may add figures of its own. */
async function watch(worker, work) {
  const figures = {};
  const startedAt = performance.now();
  const worker_heap_mib = await heapPeak(worker, () => work(figures));
  const seconds = (performance.now() - startedAt) / 1000;
  return { seconds, worker_heap_mib, workerd_rss_mib: workerdPeak(), ...figures };
}

/** Each step has a workerd of its own, so that its peak is not an earlier step's. */
async function measure(sink, events) {
  const secrets = generateSecrets();
  const [original, backup, restored] = [scratchFolder(), scratchFolder(), scratchFolder()];
  const on = (dataDir, work) =>
    withDeployment({ start: startBundle, inspectorPort: 0, secrets, dataDir }, work);
  const run = (command, worker) =>
    watch(worker, async (figures) => {
      const env = { RECADO_URL: worker.url, RECADO_KEY: secrets.ADMIN_TOKEN };
      figures.command_rss_mib = await commandPeak([command, backup], env);
    });

  const tenant = await on(original, async ({ worker, newTenant }) => {
    const created = await newTenant(sink.urls(1));
    await seedHistory(worker, created, events);
    return created;
  });
  const steps = {
    backup: await on(original, ({ worker }) => run("backup", worker)),
    restore: await on(restored, async ({ worker, admin }) => {
      const figures = await run("restore", worker);
      const { shard } = await admin.tenants.get(tenant.id);
      const [{ count }] = await rowsIn(worker, shard, "SELECT count(*) AS count FROM deliveries");
      if (count !== events) throw new Error(`The restore brought back ${count} of ${events}.`);
      return figures;
    }),
    move: await on(original, ({ worker, admin }) =>
      watch(worker, () => move(admin, tenant, events)),
    ),
  };
  for (const folder of [original, backup, restored]) rmSync(folder, { recursive: true });
  return Object.entries(steps).flatMap(([step, figures]) =>
    Object.entries(figures).map(([name, value]) => [`${step}_${name}`, value]),
  );
}

/** Peaks at one size and at ten times that. Locally workerd's RSS holds the databases too. */
export async function measureMemory({ sink, events }) {
  const small = Object.fromEntries(await measure(sink, events));
  const large = Object.fromEntries(await measure(sink, 10 * events));
  const names = Object.keys(small);
  const bySize = (name) => [name, { [events]: small[name], [10 * events]: large[name] }];
  const growth = (name) => [`growth_of_${name}`, atMost(SAME, large[name] / small[name])];
  return {
    figures: Object.fromEntries(names.map(bySize)),
    targets: Object.fromEntries(names.filter((name) => name.endsWith("_mib")).map(growth)),
  };
}
