import { rmSync } from "node:fs";
import { generateSecrets } from "../../dist/cli/secrets.js";
import { rowsIn } from "../databases.mjs";
import { scratchFolder } from "../scratch.mjs";
import { startBundle } from "./bundle.mjs";
import { move, withDeployment } from "./deployment.mjs";
import { compareSizes, watch } from "./growth.mjs";
import { seedHistory } from "./history.mjs";
import { commandPeak } from "./peaks.mjs";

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
  return steps;
}

export const measureMemory = ({ sink, events }) =>
  compareSizes(events, (size) => measure(sink, size));
