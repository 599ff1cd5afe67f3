import { execFileSync, spawn } from "node:child_process";
import { atMost } from "../figures.mjs";
import { timeJob, until } from "../scale/deployment.mjs";
import { withExhaustedDeliveries } from "../scale/exhausted.mjs";
import { compareLatency } from "../scale/steady-publisher.mjs";
import { latestWorkerd } from "../workerd.mjs";

/** The busy process ends by itself after this long, in case the benchmark dies without ending it. */
const LONGEST_BUSY_MS = 30 * 60_000;

/** Confines workerd to one core, with a process that never rests. This needs Linux's `taskset`. */
function shareCoreWithBusyProcess() {
  const [core] = /(?<=: )\d+/.exec(execFileSync("taskset", ["-cp", String(process.pid)]));
  execFileSync("taskset", ["-acp", core, String(latestWorkerd().pid)]);
  const spin = `for (const end = Date.now() + ${LONGEST_BUSY_MS}; Date.now() < end; );`;
  const busy = spawn("taskset", ["-c", core, process.execPath, "-e", spin]);
  process.on("exit", () => busy.kill());
  return busy;
}

/** Recovers exhausted deliveries across tenants, and times a neighbour's publishes until the last has arrived. */
export function measureRecovery({ sink, events, sharesCore }) {
  const name = sharesCore ? "recovery_on_a_busy_core" : "recovery";
  const [url] = sink.urls(1, name);
  return withExhaustedDeliveries({ sink, events, url }, async (deployment) => {
    const { worker, admin, neighbour, period, count } = deployment;
    const busy = sharesCore ? shareCoreWithBusyProcess() : null;
    const { result, figures } = await compareLatency(worker, neighbour, async () => {
      const startedAt = performance.now();
      await timeJob(admin, () => admin.admin.recover(period), count);
      await until("the deliveries", () => sink.countAt(name) >= count);
      return (performance.now() - startedAt) / 1000;
    }).finally(() => busy?.kill());
    return {
      figures: { deliveries: count, seconds: result, ...figures },
      targets: {
        [`p50_beside_${name}_vs_alone`]: atMost(3, figures.p50_beside_ms / figures.p50_alone_ms),
        [`publishes_failed_beside_${name}`]: atMost(0, figures.publishes_failed),
      },
    };
  });
}
