import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/lib/time.js";
import { account, admin, expectProblem, keyFor, noticesAbout, tenant } from "../../support/api.js";
import { advance, cron, settle, skip } from "../../support/clock.js";
import { d1, dump, failShard, rowsIn, seed } from "../../support/d1.js";
import { setEnv } from "../../support/env.js";
import { shardOf, tenantIn, useShards } from "../../support/shards.js";

const event = { type: "a.b", data: {} };
const listShards = async () => (await admin.get("/v1/admin/shards")).data;
const platformKey = () => keyFor({ kind: "platform", scopes: ["events:write"] });

beforeEach(() => useShards());

test("new tenants spread over the shards beside DB, and their data is there alone", async () => {
  const shops = [];
  for (let count = 0; count < 6; count++) shops.push(await tenant());
  expect(await listShards()).toMatchObject([
    { name: "DB", status: "ok", tenants: 0, limit_bytes: 10e9 },
    ...[1, 2, 3].map((n) => ({ name: `SHARD_${n}`, status: "ok", tenants: 2 })),
  ]);
  const { host } = await shops[0].endpoint();
  const { id } = await shops[0].publish();
  await settle();
  expect(host.ids()).toEqual([id]);
  expect(await dump(await shardOf(shops[0]))).toContain(id);
  expect(await dump("DB")).not.toContain(id);
});

test("a publish usually asks only its shard", async () => {
  const [shop, platform] = [await tenant(), await platformKey()];
  await platform.post("/v1/events", event, { "recado-tenant": shop.id });
  const end = failShard("DB");
  await platform.post("/v1/events", event, { "recado-tenant": shop.id });
  skip(5000);
  expectProblem(
    await platform.call("POST", "/v1/events", event, { "recado-tenant": shop.id }),
    503,
    "storage_unavailable",
  );
  end();
});

test("a shard that is down costs other shards' tenants nothing, and gets no new one", async () => {
  const [down, up] = [await tenantIn("SHARD_1"), await tenantIn("SHARD_2")];
  const [waiting, working] = [await down.endpoint(), await up.endpoint()];
  await down.publish();
  const end = failShard("SHARD_1");
  expectProblem(await down.call("POST", "/v1/events", event), 503, "storage_unavailable");
  await up.publish();
  await cron();
  await settle();
  expect([waiting.host.requests.length, working.host.requests.length]).toEqual([0, 1]);
  for (let count = 0; count < 4; count++) expect(await shardOf(await tenant())).not.toBe("SHARD_1");
  expect((await listShards())[1]).toMatchObject({ name: "SHARD_1", status: "unreachable" });
  expectProblem(await admin.call("GET", "/v1/admin/endpoints"), 503, "storage_unavailable");
  end();
  await advance(MINUTE);
  expect(waiting.host.requests).toHaveLength(1);
});

test.each([
  ["missing", () => delete env.SHARD_1, "no binding named SHARD_1"],
  ["swapped", () => setEnv({ SHARD_1: env.SPARE_2 }), "database of SHARD_2"],
  ["the directory's", () => setEnv({ SHARD_1: env.DB }), "database of DB"],
  ["empty", () => setEnv({ SHARD_1: env.SPARE_4 }), "empty database"],
])("a binding that is %s is a 503, and never an empty history", async (_, rebind, detail) => {
  const shop = await tenantIn("SHARD_1");
  await tenantIn("SHARD_2");
  await shop.publish();
  rebind();
  for (const [method, body] of [["GET"], ["POST", event]]) {
    expectProblem(await shop.call(method, "/v1/events", body), 503, "storage_unavailable");
  }
  const listed = (await listShards()).find(({ name }) => name === "SHARD_1");
  expect(listed).toMatchObject({ status: "unreachable", detail: expect.stringContaining(detail) });
  useShards();
  expect(await shop.all("/v1/events")).toHaveLength(1);
});

test("a shard that has lost a tenant's row is a 503 for it", async () => {
  const shop = await tenantIn("SHARD_1");
  await rowsIn("SHARD_1", "DELETE FROM tenants WHERE id = ?", shop.id);
  expect((await admin.call("PUT", `/v1/tenants/${shop.id}`, { name: "New" })).status).toBe(503);
  expect((await shop.call("GET", "/v1/events")).status).toBe(503);
  expect((await shop.call("POST", "/v1/events", event)).status).toBe(503);
});

describe("a change that reaches one of a tenant's two databases", () => {
  const failOnceIn = (binding, pattern) => {
    d1.fault = (sql, name) => {
      if (name !== binding || !pattern.test(sql)) return null;
      d1.fault = null;
      return "before";
    };
  };

  test("is a 503, and the keeper completes its settings", async () => {
    const shop = await tenantIn("SHARD_1");
    failOnceIn("DB", /UPDATE tenants SET name/);
    expect((await admin.call("PUT", `/v1/tenants/${shop.id}`, { profile: "qorvie" })).status).toBe(
      503,
    );
    expect((await shop.call("POST", "/v1/events", event)).status).toBe(503);
    await cron();
    expect(await shop.get(`/v1/events/${(await shop.publish()).id}`)).toHaveProperty("dados");
  });

  test("or its creation", async () => {
    for (const name of ["SHARD_2", "SHARD_3"]) delete env[name];
    failOnceIn("SHARD_1", /insert into "tenants"/);
    expect((await admin.call("PUT", "/v1/tenants/half", { name: "Half" })).status).toBe(503);
    await cron();
    expect(await (await account("half")).publish()).toMatchObject({ replayed: false });
  });

  test("or its deletion, down to the last row but the audit's entry of it", async () => {
    const shop = await tenantIn("SHARD_1", { name: "Erased Ltda" });
    const { id } = await shop.endpoint();
    await shop.publish();
    await settle();
    failOnceIn("SHARD_1", /SET status = 'deleting'/);
    expect((await admin.call("DELETE", `/v1/tenants/${shop.id}`)).status).toBe(503);
    await cron();
    const entries = "DELETE FROM directory_audit WHERE target_id = ? RETURNING action, changes";
    expect(await rowsIn("DB", entries, shop.id)).toEqual([
      { action: "tenant.deleted", changes: "{}" },
    ]);
    const everything = (await dump("DB")) + (await dump("SHARD_1"));
    for (const trace of [`"${shop.id}"`, id, "Erased Ltda"])
      expect(everything).not.toContain(trace);
  });
});

describe("a batch over several shards", () => {
  async function twoShards() {
    const shops = [await tenantIn("SHARD_1"), await tenantIn("SHARD_2")];
    const platform = await platformKey();
    const events = shops.map(({ id }) => ({ ...event, tenant_id: id, id: "same" }));
    const counts = async () =>
      Promise.all(shops.map(async (shop) => (await shop.all("/v1/events")).length));
    return { shops, counts, send: () => platform.call("POST", "/v1/events/batch", { events }) };
  }

  test("stores nothing if an item conflicts", async () => {
    const { shops, counts, send } = await twoShards();
    await shops[1].publish({ id: "same" });
    expectProblem(await send(), 409, "idempotency_conflict", "events[1].id");
    expect(await counts()).toEqual([0, 1]);
  });

  test("is completed by a retry after a 503", async () => {
    const { counts, send } = await twoShards();
    d1.message = "D1 DB is overloaded.";
    d1.fault = (sql, name) => name === "SHARD_2" && /INSERT INTO events/.test(sql) && "before";
    expect((await send()).status).toBe(503);
    d1.fault = null;
    expect((await send()).body.data.map(({ replayed }) => replayed)).toEqual([true, false]);
    expect(await counts()).toEqual([1, 1]);
  });

  test("lists what was stored, if a conflict arises after the check", async () => {
    const { shops, send } = await twoShards();
    d1.stall = async (sql, name) => {
      if (name !== "SHARD_2" || !/INSERT INTO events/.test(sql)) return;
      d1.stall = null;
      await shops[1].publish({ id: "same" });
    };
    const response = await send();
    expectProblem(response, 409, "idempotency_conflict", "events[1].id");
    expect(response.body.stored).toEqual([{ index: 0, id: "same" }]);
  });
});

test("a notice is written in its shard, and reaches the operator once, even while DB is down", async () => {
  const shop = await tenantIn("SHARD_3");
  const { path } = await shop.endpoint(410);
  await shop.publish();
  const end = failShard("DB");
  await settle();
  end();
  expect(await shop.get(path)).toMatchObject({ status: "disabled" });
  const [{ id }] = await rowsIn("SHARD_3", "SELECT id FROM notice_outbox");
  const faults = d1.faultsFired;
  d1.fault = (sql) =>
    /DELETE FROM notice_outbox WHERE id/.test(sql) && d1.faultsFired === faults && "before";
  await cron();
  await advance(MINUTE);
  expect(d1.faultsFired).toBe(faults + 1);
  expect(await noticesAbout(shop)).toMatchObject([{ id, type: "endpoint.disabled" }]);
  expect(await rowsIn("SHARD_3", "SELECT id FROM notice_outbox")).toEqual([]);
});

test("the list of endpoints spans the shards, and its pages lose none", async () => {
  const made = [];
  for (const shard of ["DB", "SHARD_1", "SHARD_2", "SHARD_1", "DB"]) {
    skip(1);
    made.unshift((await (await tenantIn(shard)).endpoint()).id);
  }
  const listed = [];
  for (let page = { has_more: true }; page.has_more; ) {
    const cursor = listed.length > 0 ? `&starting_after=${listed.at(-1)}` : "";
    page = await admin.get(`/v1/admin/endpoints?limit=2${cursor}`);
    listed.push(...page.data.map(({ id }) => id));
  }
  expect(listed.slice(0, 5)).toEqual(made);
  expect(new Set(listed).size).toBe(listed.length);
});

test("q finds part of a name or an id, whatever its case and accents", async () => {
  const names = {
    "q-1": "Loja da CONCEIÇÃO",
    "q-2": "Conceicao 100%",
    "Q-Café": null,
    "q-3": "Outra ação",
  };
  for (const [id, name] of Object.entries(names))
    await admin.put(`/v1/tenants/${id.replace("é", "e")}`, { name });
  const found = async (q, more = "") =>
    (await admin.get(`/v1/tenants?q=${encodeURIComponent(q)}${more}`)).data.map(({ id }) => id);
  expect(await found(" conceiÇao ")).toEqual(["q-2", "q-1"]);
  expect(await found("conceicao", "&starting_after=q-2")).toEqual(["q-1"]);
  expect(await found("café")).toEqual(["Q-Cafe"]);
  expect(await found("%")).toEqual(["q-2"]);
});

test("a shard warns at 70%, refuses publishes at 95%, goes on delivering, and recovers by pruning", async () => {
  const [shop, other] = [
    await tenantIn("SHARD_3", { policy: { retention_days: 1 } }),
    await tenantIn("SHARD_2"),
  ];
  const { id, host } = await shop.endpoint();
  await seed(shop, id, 20_000, "delivered");
  const sizeMb = (await listShards())[3].size_bytes / 1e6;
  const warnings = async () =>
    (await (await account("_operator")).get("/v1/events?type=storage.filling")).data;

  setEnv({ SHARD_LIMIT_MB: sizeMb / 0.75 });
  const first = await shop.publish({ id: "before" });
  for (let hour = 0; hour < 2; hour++, skip(HOUR)) await cron();
  expect(await warnings()).toMatchObject([
    { data: { shard: "SHARD_3", limit_bytes: Math.round((sizeMb / 0.75) * 1e6) } },
  ]);

  setEnv({ SHARD_LIMIT_MB: sizeMb / 0.96 });
  expect((await listShards())[3].status).toBe("full");
  expectProblem(await shop.call("POST", "/v1/events", event), 503, "storage_full", "SHARD_3");
  expect(await shop.publish({ id: "before" })).toEqual({ ...first, replayed: true });
  await other.publish();
  await settle();
  expect(host.ids()).toEqual(["before"]);

  skip(DAY);
  await cron();
  expect(await warnings()).toHaveLength(2);
  expect(await shop.publish()).toMatchObject({ replayed: false });
});

test.each([
  [{ PLAN: "enterprise" }, "PLAN"],
  [{ SHARD_LIMIT_MB: "10 GB" }, "SHARD_LIMIT_MB"],
  [{ LOCATION_HINT: "brazil" }, "LOCATION_HINT"],
])("%o is reported by name", async (values, name) => {
  setEnv(values);
  expectProblem(await admin.call("GET", "/v1/tenants"), 503, "not_configured", name);
});

test("LOCATION_HINT is passed on for dispatchers and keepers", async () => {
  const shop = await tenant();
  await shop.endpoint();
  const hints = [];
  const watch = (namespace) => ({
    getByName: (name, options) => hints.push(options.locationHint) && namespace.getByName(name),
  });
  setEnv({ LOCATION_HINT: "enam", ENDPOINTS: watch(env.ENDPOINTS), KEEPERS: watch(env.KEEPERS) });
  await shop.publish();
  expect(hints).toEqual(["enam"]);
  await cron();
  expect(new Set(hints)).toEqual(new Set(["enam"]));
  expect(hints.length).toBeGreaterThan(4);
});
