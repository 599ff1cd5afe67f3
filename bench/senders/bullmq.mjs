import { fork, spawn } from "node:child_process";
import { on, once } from "node:events";
import { freePort } from "../../dist/cli/local/ports.js";
import { publisher } from "../publisher.mjs";
import { SECRET } from "../sink.mjs";

async function startRedis(dir, port) {
  const settings = {
    port,
    dir,
    bind: "127.0.0.1",
    appendonly: "yes",
    appendfsync: "everysec",
    save: "",
  };
  const redis = spawn(
    "redis-server",
    Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]),
  );
  await once(redis, "spawn").catch(() => {
    throw new Error("The benchmark needs redis-server. On Debian: apt-get install redis-server");
  });
  for await (const [text] of on(redis.stdout, "data", { signal: AbortSignal.timeout(20_000) })) {
    if (text.includes("Ready to accept")) return redis;
  }
}

export async function start(dataDir) {
  const redisPort = await freePort(0);
  const redis = await startRedis(dataDir, redisPort);
  const service = fork(new URL("bullmq-service.mjs", import.meta.url), [redisPort]);
  process.on("exit", () => redis.kill());
  const url = `http://127.0.0.1:${(await once(service, "message"))[0]}`;
  return {
    async tenant(urls, settings) {
      const response = await fetch(`${url}/tenants`, {
        method: "POST",
        body: JSON.stringify({ urls, secret: SECRET, concurrency: settings?.max_in_flight ?? 1 }),
      });
      return publisher(url, await response.text());
    },
    async stop() {
      for (const child of [service, redis]) if (child.kill()) await once(child, "exit");
    },
  };
}
