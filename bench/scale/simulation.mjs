import { readFileSync } from "node:fs";
import { startBundle } from "./bundle.mjs";

/** The bundle inside simulated-worker.js. */
export async function startSimulation(options) {
  const entry = readFileSync(new URL("simulated-worker.js", import.meta.url), "utf8");
  const worker = await startBundle({ ...options, entry });
  const call = async (init) => (await fetch(`${worker.url}/simulation`, init)).json();
  return {
    ...worker,
    setCosts: (costs) => call({ method: "POST", body: JSON.stringify(costs) }),
    /** The milliseconds that each database has worked so far. */
    readBusy: () => call(),
  };
}
