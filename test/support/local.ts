import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Miniflare } from "miniflare";
import { expect, onTestFinished } from "vitest";
import { startReceiver } from "../../dist/cli/local/receiver.js";
import { startWorker } from "../../dist/cli/local/worker.js";
import { generateSecrets } from "../../dist/cli/secrets.js";
import { Recado } from "../../dist/client/index.js";

/* For tests that run in Node, against the built package and real loopback servers. */

export const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 25 });

export function scratch() {
  const dir = mkdtempSync(join(tmpdir(), "recado-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** The real bundle in workerd. */
export async function service(options = {}) {
  const secrets = options.secrets ?? generateSecrets();
  const worker = await startWorker({ ...options, secrets });
  const { url } = worker;
  const admin = new Recado({ url, key: secrets.ADMIN_TOKEN, environment: "live" });
  let tenants = 0;
  const tenant = async (settings) => {
    const { id } = await admin.tenants.put(`shop-${++tenants}`, settings);
    const scopes = ["events:write", "webhooks:write"];
    const { secret: key } = await admin.keys.create({ tenant_id: id, environment: "live", scopes });
    return Object.assign(new Recado({ url, key }), { id, key });
  };
  return { ...worker, secrets, admin, tenant };
}

/** Runs a bundle that a test has built, until the test ends, and gives its URL. */
export async function serveBundle(options) {
  const worker = new Miniflare({
    ...options,
    d1Databases: ["DB"],
    cf: false,
    handleRuntimeStdio: (...streams) => streams.map((stream) => stream.resume()),
  });
  onTestFinished(() => worker.dispose());
  return (await worker.ready).origin;
}

/** A loopback receiver that keeps its requests, until the test ends. */
export async function listener(answer = () => 200) {
  const requests = [];
  const receiver = await startReceiver((request) => {
    requests.push({ ...request, body: String(request.body) });
    return answer(requests.length, request);
  });
  onTestFinished(receiver.stop);
  return { ...receiver, requests, ids: () => requests.map(({ body }) => JSON.parse(body).id) };
}

/** Starts a program, and ends it with the test if it is still running. */
export function start(command, args, { env, input, ...options } = {}) {
  const child = spawn(command, args, { env: { ...process.env, ...env }, ...options });
  const run = { child, stdout: "", stderr: "", code: null };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      run[stream] += text;
    });
  }
  child.stdin.end(input);
  const done = once(child, "close").then(([code]) => Object.assign(run, { code }));
  const stop = (signal) => child.kill(signal) && done;
  onTestFinished(() => stop("SIGTERM"));
  const facts = () =>
    run.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return Object.assign(run, { done, stop, facts });
}

export const recado = (args, options) =>
  start(process.execPath, [resolve("dist/cli/main.js"), ...args], options);
