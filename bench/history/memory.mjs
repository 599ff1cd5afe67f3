import { createReadStream } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { generateSecrets } from "../../dist/cli/secrets.js";
import { startBundle } from "../scale/bundle.mjs";
import { timeJob, withDeployment } from "../scale/deployment.mjs";
import { compareSizes, watch } from "../scale/growth.mjs";
import { commandPeak } from "../scale/peaks.mjs";
import { scratchFolder } from "../scratch.mjs";
import { addExpiredOrders, archiveAll, checkedTotals } from "./expired-orders.mjs";
import { scaled } from "./order-publisher.mjs";

/** Even the smaller size has several full segments, so that both sizes take the largest step. */
const EVENTS = 3000;
const KB = 5;

/** Exports the whole archive with the command, and returns the command's peak memory. */
async function exportArchive(worker, secrets, tenant, events) {
  const file = join(scratchFolder(), "events.jsonl");
  const args = ["archive", "export", file, "--tenant", tenant.id, "--environment", "live"];
  const peak = await commandPeak(args, { RECADO_URL: worker.url, RECADO_KEY: secrets.ADMIN_TOKEN });
  let count = 0;
  for await (const _ of createInterface(createReadStream(file))) count++;
  if (count !== events) throw new Error(`The export had ${count} of ${events} events.`);
  return peak;
}

/** Each step has a workerd of its own, so that its peak is not an earlier step's. */
async function measure(sink, events, sampling) {
  const [secrets, dataDir] = [generateSecrets(), scratchFolder()];
  const on = (work) =>
    withDeployment({ start: startBundle, inspectorPort: 0, secrets, dataDir }, work);
  const watched = (work) =>
    on((deployment) => watch(deployment.worker, (figures) => work(deployment, figures), sampling));

  const tenant = await on((deployment) => addExpiredOrders(deployment, sink, KB, events));
  const archiving = await watched((deployment) => archiveAll(deployment, tenant));
  const exporting = await watched(async ({ worker }, figures) => {
    figures.command_rss_mib = await exportArchive(worker, secrets, tenant, events);
  });
  const withdrawing = await watched(async ({ worker, admin }) => {
    const period = { since: "2000-01-01T00:00:00Z", until: new Date().toISOString() };
    const account = admin.forTenant(tenant.id, "live");
    const start = () => account.events.withdrawMany({ type: "order.paid", ...period });
    await timeJob(admin, start, events);
    await checkedTotals(worker, tenant, 0);
  });
  return { archiving, exporting, withdrawing };
}

export const measureMemory = ({ sink, scale, "collect-garbage": collectsGarbage }) =>
  compareSizes(scaled(EVENTS, scale), (events) => measure(sink, events, { collectsGarbage }));
