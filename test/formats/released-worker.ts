import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { brotliDecompressSync } from "node:zlib";
import { Miniflare } from "miniflare";
import { onTestFinished } from "vitest";
import { durableObjects, scratch, service } from "../support/local.js";

/** Gives a running Worker the same few calls, whichever code it runs, and stops it with the test at the latest. */
function handle(url, miniflare, adminKey) {
  let stopping;
  const stop = () => (stopping ??= miniflare.dispose());
  onTestFinished(stop);
  return {
    url,
    stop,
    async call(method, path, { key = adminKey, body, headers } = {}) {
      const response = await fetch(url + path, {
        method,
        body: body && JSON.stringify(body),
        headers: { authorization: `Bearer ${key}`, "content-type": "application/json", ...headers },
      });
      const text = await response.text();
      const isJson = response.headers.get("content-type")?.includes("json");
      return { status: response.status, text, body: isJson ? JSON.parse(text) : undefined };
    },
    async query(shard, sql, ...params) {
      const statement = (await miniflare.getD1Database(shard)).prepare(sql);
      return (await statement.bind(...params).all()).results;
    },
  };
}

/** Runs a release's `dist/bundle`, whose modules the fixture has by name, the main one first. */
async function startReleased(format, dataDir, secrets) {
  const file = readFileSync(`test/fixtures/${format}/bundle.json.br`);
  const modules = Object.entries(JSON.parse(String(brotliDecompressSync(file))));
  const logs = [];
  const miniflare = new Miniflare({
    name: "recado",
    modules: modules.map(([path, contents]) => ({
      type: path.endsWith(".js") ? "ESModule" : "Text",
      path,
      contents,
    })),
    compatibilityDate: "2026-04-26",
    // Without keepers, format 2's cron takes their steps itself, and so returns only once it has taken them.
    durableObjects: { ENDPOINTS: durableObjects.ENDPOINTS },
    d1Databases: ["DB", "SHARD_1"],
    bindings: { ...secrets, PLAN: "paid", ALLOW_LOOPBACK: "true" },
    defaultPersistRoot: dataDir,
    cf: false,
    unsafeTriggerHandlers: true,
    handleRuntimeStdio(...streams) {
      for (const input of streams) createInterface({ input }).on("line", (line) => logs.push(line));
    },
  });
  const { origin } = await miniflare.ready;
  const runCron = async () => (await fetch(`${origin}/cdn-cgi/handler/scheduled`)).text();
  return { ...handle(origin, miniflare, secrets.ADMIN_TOKEN), logs, runCron };
}

/** Returns ways to run the present code and a release on the same storage. Each stops the one before it. */
export function deployment(format) {
  const dataDir = scratch();
  let running;
  let secrets;
  return {
    async present() {
      await running?.stop();
      const worker = await service({ dataDir, secrets, shards: 1 });
      secrets = worker.secrets;
      running = { ...worker, ...handle(worker.url, worker.miniflare, secrets.ADMIN_TOKEN) };
      return running;
    },
    async released() {
      await running.stop();
      running = await startReleased(format, dataDir, secrets);
      return running;
    },
  };
}
