import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { Miniflare } from "miniflare";
import { expect, onTestFinished } from "vitest";
import { listenOn } from "../../dist/cli/local/ports.js";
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
  /** Runs a command as the admin, against this Worker or a relay to it. */
  const command = (args, through = url) =>
    recado([...args, "--url", through], { env: { RECADO_KEY: secrets.ADMIN_TOKEN } });
  const move = async (id, shard) => {
    const job = await admin.tenants.move(id, { shard });
    await eventually(async () => (await admin.jobs.get(job.id)).status).toBe("finished");
  };
  return { ...worker, secrets, admin, tenant, command, move };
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

/**
 * A loopback relay to the API at `url`, until the test ends. `onAnswer` gets each call's path, body
 * and answer before the caller does, and may return a `Response` to be sent in its place.
 */
export async function relay(url, onAnswer) {
  const server = createServer(async (incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    const body = method === "GET" ? undefined : await text(incoming);
    const real = await fetch(url + path, {
      method,
      body,
      headers: { authorization: headers.authorization, "content-type": "application/json" },
    });
    const call = { path, sent: body && JSON.parse(body), answer: await real.clone().json() };
    const response = (await onAnswer(call)) ?? real;
    outgoing.writeHead(response.status, { "content-type": response.headers.get("content-type") });
    outgoing.end(await response.text());
  });
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${await listenOn(server, 0)}`;
}

export async function all(listing) {
  const items = [];
  for await (const item of listing) items.push(item);
  return items;
}

/** Starts a program, and ends it with the test if it is still running. */
export function start(command, args, { env, input, ...options } = {}) {
  const child = spawn(command, args, { env: { ...process.env, ...env }, ...options });
  const run = { child, stdout: "", stderr: "", code: null };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (chunk) => {
      run[stream] += chunk;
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

/** Starts `recado dev`, waits for its first verified event, and gives what it printed. */
export async function dev(args, options) {
  const run = recado(["dev", "--json", ...args], options);
  const events = () => run.facts().map(({ event }) => event);
  await eventually(events).toEqual(expect.arrayContaining(["ready", "verified"]));
  return { run, ...run.facts().find(({ event }) => event === "ready") };
}

/** These are the Durable Objects that wrangler.toml binds, for a test that starts Miniflare itself. */
export const durableObjects = {
  ENDPOINTS: { className: "EndpointDispatcher", useSQLite: true },
  KEEPERS: { className: "ShardKeeper", useSQLite: true },
};

/** Returns a text that takes about this many bytes of D1, even when it is compressed. */
export const textTaking = (bytes) => randomBytes(bytes).toString("base64");
