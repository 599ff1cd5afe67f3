/*
 * The keeper would take a quarter of an hour or more over a million events, since they must pass
 * through D1 and it rests between steps. So it archives only the first few thousand. Every other
 * segment has the lines of its first one, with new ids, times and references, and is compressed,
 * summed up, put and listed by the keeper's own functions.
 */
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { startBundle } from "../scale/bundle.mjs";
import { withDeployment } from "../scale/deployment.mjs";
import {
  APART_MS,
  addExpiredOrders,
  archiveAll,
  checkedTotals,
  FIRST_REFERENCE,
} from "./expired-orders.mjs";

const BY_THE_KEEPER = 4000;

async function startCopying(options) {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL("copying-worker.js", import.meta.url))],
    bundle: true,
    format: "esm",
    write: false,
    external: ["./index.js"],
  });
  return startBundle({ ...options, entry: outputFiles[0].text });
}

/** Leaves a tenant with `events` archived orders in `dataDir`. Returns it, and its count of segments. */
export function makeLongArchive({ secrets, dataDir }, sink, kb, events) {
  return withDeployment({ start: startCopying, secrets, dataDir }, async (deployment) => {
    const { worker } = deployment;
    const tenant = await addExpiredOrders(deployment, sink, kb, BY_THE_KEEPER);
    await archiveAll(deployment, tenant);
    const fixed = { shardName: tenant.shard, apartMs: APART_MS, firstReference: FIRST_REFERENCE };
    for (let made = BY_THE_KEEPER; made < events; ) {
      const body = JSON.stringify({ ...fixed, made, left: events - made });
      const response = await fetch(`${worker.url}/segments`, { method: "POST", body });
      if (!response.ok) throw new Error(`A segment was not copied: ${await response.text()}`);
      made += await response.json();
    }
    return { tenant, segments: (await checkedTotals(worker, tenant, events)).segments };
  });
}
