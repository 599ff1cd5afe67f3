import { readFileSync } from "node:fs";
import { brotliDecompressSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { generateSecrets } from "../../dist/cli/secrets.js";
import { Recado } from "../../dist/client/index.js";
import {
  all,
  durableObjects,
  eventually,
  listener,
  scratch,
  serveBundle,
  service,
} from "../support/local.js";

/** Runs a release's `dist/bundle`, whose modules the fixture has by name, the main one first. */
function serveReleased(format, options) {
  const file = readFileSync(`test/fixtures/${format}/bundle.json.br`);
  const modules = Object.entries(JSON.parse(String(brotliDecompressSync(file))));
  return serveBundle({
    name: "recado",
    modules: modules.map(([path, contents]) => ({
      type: path.endsWith(".js") ? "ESModule" : "Text",
      path,
      contents,
    })),
    compatibilityDate: "2026-04-26",
    durableObjects,
    ...options,
  });
}

test("the bundle of format 2, on a migrated DB, publishes, delivers and withdraws", async () => {
  const dataDir = scratch();
  const receiver = await listener();
  const current = await service({ dataDir });
  const { key } = await current.tenant().finally(current.stop);
  const url = await serveReleased("format-2", {
    bindings: { ...current.secrets, ALLOW_LOOPBACK: "true" },
    defaultPersistRoot: dataDir,
  });
  const shop = new Recado({ url, key, retries: 0 });
  await shop.endpoints.create({ url: receiver.url, idempotency_key: "hook-1" });

  const event = { id: "order-2207", type: "order.paid", data: {} };
  await shop.events.publish(event);
  await eventually(() => all(shop.deliveries.list())).toMatchObject([{ status: "delivered" }]);
  await shop.events.withdraw(event.id);
  await shop.events.publish(event).catch(() => {});
  expect(await all(shop.deliveries.list())).toHaveLength(1);
  expect(receiver.ids()).toEqual([event.id]);
});

test("the command restores a backup's folder of format 2", async () => {
  const { secrets_key } = JSON.parse(readFileSync("test/fixtures/format-2/stored.json", "utf8"));
  const secrets = { ...generateSecrets(), SECRETS_KEY: secrets_key };
  const { admin, command, stop } = await service({ secrets });
  onTestFinished(stop);
  const { code, stderr } = await command(["restore", "test/fixtures/format-2/backup"]).done;
  expect(code, stderr).toBe(0);
  expect(await all(admin.tenants.list())).toHaveLength(4);
});
