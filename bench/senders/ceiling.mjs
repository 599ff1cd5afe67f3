import { fileURLToPath } from "node:url";
import { Miniflare } from "miniflare";
import { EVENT } from "../publisher.mjs";
import { SECRET } from "../sink.mjs";

export async function start() {
  const miniflare = new Miniflare({
    modules: true,
    scriptPath: fileURLToPath(new URL("ceiling-worker.js", import.meta.url)),
    compatibilityDate: "2026-04-26",
    durableObjects: { SENDERS: { className: "Sender", useSQLite: true } },
    cf: false,
  });
  const url = await miniflare.ready;
  const tenant = (urls) => ({
    inBatches: (count) =>
      fetch(url, {
        method: "POST",
        body: JSON.stringify({ urls, count, secret: SECRET, event: EVENT }),
      }),
  });
  return { tenant, stop: () => miniflare.dispose() };
}
