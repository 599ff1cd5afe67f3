import { readFileSync } from "node:fs";
import { brotliDecompressSync } from "node:zlib";
import { expect, test } from "vitest";
import { Recado } from "../../dist/client/index.js";
import { all, eventually, listener, scratch, serveBundle, service } from "../support/local.js";

/** The modules of version 0.1.0's `dist/bundle`, by name, the main one first. */
const BUNDLE = "test/fixtures/format-1/bundle.json.br";

test("the released bundle, on a migrated DB, serves a tenant there and refuses one that lives elsewhere", async () => {
  const dataDir = scratch();
  const receiver = await listener();
  const current = await service({ dataDir, shards: 1 });
  const [home, born, moved] = [
    await current.tenant(),
    await current.tenant(),
    await current.tenant(),
  ];
  try {
    for (const shop of [home, moved]) await current.move(shop.id, "DB");
    await current.move(moved.id, "SHARD_1");
    await home.endpoints.create({ url: receiver.url });
  } finally {
    await current.stop();
  }

  const modules = JSON.parse(String(brotliDecompressSync(readFileSync(BUNDLE))));
  const url = await serveBundle({
    name: "recado",
    modules: Object.entries(modules).map(([path, contents]) => ({
      type: path.endsWith(".js") ? "ESModule" : "Text",
      path,
      contents,
    })),
    compatibilityDate: "2026-04-26",
    durableObjects: { ENDPOINTS: { className: "EndpointDispatcher", useSQLite: true } },
    bindings: { ...current.secrets, ALLOW_LOOPBACK: "true" },
    defaultPersistRoot: dataDir,
  });
  const released = ({ key }) => new Recado({ url, key, retries: 0 });
  const event = { id: "order-2207", type: "order.paid", data: {} };

  await released(home).events.publish(event);
  await eventually(() => all(released(home).deliveries.list())).toMatchObject([
    { status: "delivered" },
  ]);
  expect(receiver.ids()).toEqual([event.id]);

  for (const shop of [born, moved].map(released)) {
    await expect(shop.events.publish(event)).rejects.toMatchObject({ status: 503 });
    await expect(shop.endpoints.create({ url: receiver.url })).rejects.toMatchObject({
      status: 503,
    });
    expect(await all(shop.events.list())).toEqual([]);
  }
});
