import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { fetch } from "miniflare";
import { packagePath } from "../../dist/cli/paths.js";
import { latestWorkerd } from "../workerd.mjs";

const SAMPLE_MS = 50;
/** A collection stops the Worker, so these samples are further apart. */
const COLLECTED_SAMPLE_MS = 300;
/** The inspector's answers carry these ids, which tell what each one is for. */
const REQUEST_IDS = { "Runtime.getHeapUsage": 1, "HeapProfiler.collectGarbage": 2 };

/**
 * Runs `work`, and returns the most that the Worker's isolate was seen to hold meanwhile, in MiB:
 * its heap, garbage included, and its buffers. The Durable Objects are in that isolate too.
 * With `collectsGarbage` each sample follows a collection, and so shows what is in use.
 */
export async function heapPeak(worker, work, { collectsGarbage } = {}) {
  const { host } = await worker.miniflare.getInspectorURL();
  const { webSocket } = await fetch(`http://${host}/core:user:recado`, {
    headers: { upgrade: "websocket" },
  });
  let [peak, isOver] = [0, false];
  const ask = (method) => webSocket.send(JSON.stringify({ id: REQUEST_IDS[method], method }));
  webSocket.accept();
  webSocket.addEventListener("message", ({ data }) => {
    const { id, result } = JSON.parse(data);
    if (id === REQUEST_IDS["HeapProfiler.collectGarbage"] && !isOver) ask("Runtime.getHeapUsage");
    const { usedSize = 0, backingStorageSize = 0 } = result ?? {};
    peak = Math.max(peak, usedSize + backingStorageSize);
  });
  const timer = collectsGarbage
    ? setInterval(ask, COLLECTED_SAMPLE_MS, "HeapProfiler.collectGarbage")
    : setInterval(ask, SAMPLE_MS, "Runtime.getHeapUsage");
  await work().finally(() => clearInterval(timer));
  isOver = true;
  webSocket.close();
  if (peak === 0) throw new Error("The inspector gave no heap size.");
  return peak / 2 ** 20;
}

/** The highest RSS of the running workerd since it started, in MiB. It needs Linux. */
export function workerdPeak() {
  const status = readFileSync(`/proc/${latestWorkerd().pid}/status`, "utf8");
  return Number(/VmHWM:\s*(\d+)/.exec(status)[1]) / 1024;
}

/** Runs `recado`, and returns its highest RSS in MiB. */
export async function commandPeak(args, env) {
  const reporter = new URL("report-peak.mjs", import.meta.url).href;
  const command = spawn(
    process.execPath,
    ["--import", reporter, packagePath("dist/cli/main.js"), ...args],
    { env: { ...process.env, ...env }, stdio: ["ignore", "ignore", "pipe", "pipe"] },
  );
  const [[code], errors, peak] = await Promise.all([
    once(command, "exit"),
    text(command.stderr),
    text(command.stdio[3]),
  ]);
  if (code !== 0) throw new Error(`recado ${args[0]} failed: ${errors.slice(-1000)}`);
  return Number(peak) / 1024;
}
