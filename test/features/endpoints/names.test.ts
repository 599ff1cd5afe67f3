import { expect, test } from "vitest";
import { DAY, HOUR } from "../../../src/lib/time.js";
import { admin, expectProblem, tenant } from "../../support/api.js";
import { cron, settle, skip } from "../../support/clock.js";
import { d1, resetCounts, rowsIn } from "../../support/d1.js";
import { inAnotherIsolate } from "../../support/isolates.js";
import { receiver } from "../../support/network.js";
import { move, useShards } from "../../support/shards.js";
import { APPS, application, expectError, fresh, platformKey } from "../../support/svix.js";

/* Names that must have one holder: a tenant's id, an application's uid and an endpoint's id. */

const statusesOf = async (calls) => (await Promise.all(calls)).map(({ status }) => status).sort();
const createWithId = (app, id) =>
  app.api.call("POST", `${app.path}/endpoint`, { id, url: receiver().url });

test("of two applications on two shards that create one endpoint id at once, one gets it", async () => {
  useShards(2);
  const apps = [await application({ shard: "SHARD_1" }), await application({ shard: "SHARD_2" })];
  const create = (app) => createWithId(app, "ep_contested");
  expect(await statusesOf(apps.map(create))).toEqual([201, 409]);
  skip(2 * HOUR);
  expect(await statusesOf(apps.map(create))).toEqual([409, 409]);
});

test("so does one of two calls for the same application", async () => {
  useShards(2);
  const app = await application();
  const calls = [createWithId(app, "ep_twice"), createWithId(app, "ep_twice")];
  expect(await statusesOf(calls)).toEqual([201, 409]);
});

test("a call that is refused for its input holds no id", async () => {
  useShards(2);
  const [first, second] = [await application(), await application()];
  const bad = { id: "ep_free", url: "https://10.0.0.7/" };
  expect((await first.api.call("POST", `${first.path}/endpoint`, bad)).status).toBe(422);
  expect((await createWithId(second, "ep_free")).status).toBe(201);
});

test("a deleted endpoint's id stays taken after pruning and moves, until its tenant is erased", async () => {
  useShards(2);
  const app = await application({ shard: "SHARD_1" });
  const { path } = await app.endpoint(200, { id: "ep_imported" });
  await app.api.delete(path);
  await move(app, "SHARD_2");
  skip(100 * DAY);
  await cron();
  expect(await rowsIn("SHARD_2", "SELECT 1 FROM endpoints WHERE id = 'ep_imported'")).toEqual([]);
  expectError(await createWithId(app, "ep_imported"), 409, "conflict");
  await move(app, "DB");
  expectError(await createWithId(app, "ep_imported"), 409, "conflict");

  await app.api.delete(app.path);
  await cron();
  expect((await createWithId(await application(), "ep_imported")).status).toBe(201);
});

test("of two calls that create one application id at once, one gets it", async () => {
  useShards(2);
  const api = await platformKey();
  const create = () => api.call("POST", APPS, { id: "app_contested", name: "Loja" });
  expect(await statusesOf([create(), create()])).toEqual([201, 409]);
  expect((await admin.get("/v1/admin/audit?target_id=app_contested")).data).toHaveLength(1);
});

test("a tenant's id can't become a uid, nor a uid a tenant's id", async () => {
  useShards(2);
  const [shop, app] = [await tenant(), await application({ uid: "padaria" })];
  const taken = { name: "Loja", uid: shop.id };
  for (const [method, path] of [
    ["POST", APPS],
    ["POST", `${APPS}?get_if_exists=true`],
    ["PUT", `${APPS}/${fresh()}`],
    ["PATCH", app.path],
  ])
    expectError(await app.api.call(method, path, taken), 409, "conflict");
  expectProblem(await admin.call("PUT", "/v1/tenants/padaria", {}), 409, "conflict", "uid");
  expect((await admin.get("/v1/admin/audit?target_id=padaria")).data).toEqual([]);
  expect((await app.api.get(`${APPS}/${shop.id}`)).id).toBe(shop.id);
});

test("when a tenant and an application ask for one name at once, one gets it", async () => {
  useShards(2);
  const api = await platformKey();
  const calls = [
    admin.call("PUT", "/v1/tenants/contested", {}),
    api.call("POST", APPS, { name: "Loja", uid: "contested" }),
  ];
  expect((await statusesOf(calls))[1]).toBe(409);
});

test.each(["DB", "SHARD_1"])(
  "a uid that another isolate has passed on reaches its new holder at once, when the old one is in %s",
  async (shard) => {
    useShards(2);
    const uid = fresh();
    const old = await application({ uid, shard: "SHARD_2" });
    await move(old, shard);
    const next = await application({ api: old.api });
    const [before, after] = [await old.endpoint(), await next.endpoint()];
    const publish = () => old.api.post(`${APPS}/${uid}/msg`, { eventType: "a.b", payload: {} });

    const first = await publish();
    await inAnotherIsolate(async () => {
      await old.api.patch(old.path, { uid: null });
      await old.api.patch(next.path, { uid });
    });
    const second = await publish();
    await settle();
    expect([before.received(), after.received()]).toEqual([[first.id], [second.id]]);
  },
);

test("a refused change of uid leaves publishing as cheap as it was", async () => {
  useShards(2);
  const app = await application({ shard: "SHARD_1" });
  const other = await application({ api: app.api });
  const queriesOfAPublish = async () => {
    skip(HOUR);
    await app.publish();
    resetCounts();
    await app.publish();
    return d1.queries;
  };
  const before = await queriesOfAPublish();
  expectError(await app.api.call("PATCH", app.path, { uid: other.uid }), 409, "conflict");
  expect(await queriesOfAPublish()).toBe(before);
});
