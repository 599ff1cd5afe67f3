import { beforeEach, describe, expect, test } from "vitest";
import { account, admin, expectProblem, send, tenant } from "../../support/api.js";
import { cron, settle, skip } from "../../support/clock.js";
import { failQueries } from "../../support/d1.js";
import { createdIn, move, shardsHolding, useShards } from "../../support/shards.js";
import {
  APPS,
  application,
  asApplication,
  expectError,
  expectInvalid,
  fresh,
  platformKey,
} from "../../support/svix.js";

beforeEach(() => useShards());

const statusesOf = (responses) => responses.map(({ status }) => status).sort();
const message = { eventType: "order.paid", payload: {} };

test("PATCH keeps what it leaves out, PUT clears it, and a deletion frees the uid", async () => {
  const app = await application({ metadata: { plan: "pro" } });
  const { api, id, uid } = app;
  const byUid = `${APPS}/${uid}`;
  expect(id).toMatch(/^app_[0-9A-Za-z]{27}$/);
  expect(await admin.get(`/v1/tenants/${id}`)).toMatchObject({ name: "Loja", profile: "svix" });
  skip(1000);
  const patched = await api.patch(byUid, { name: "New" });
  expect(patched).toMatchObject({ id, uid, name: "New", metadata: { plan: "pro" } });
  expect(Date.parse(patched.updatedAt) - Date.parse(patched.createdAt)).toBe(1000);
  skip(1000);
  expect(await api.put(byUid, { name: "Bare" })).toEqual({
    ...patched,
    updatedAt: new Date().toISOString(),
    name: "Bare",
    uid: undefined,
    metadata: {},
  });
  expectError(await api.call("GET", byUid), 404, "not_found");

  expect((await api.call("PUT", byUid, { name: "Second", uid })).status).toBe(201);
  await api.post(`${byUid}/msg`, message);
  const second = await api.get(byUid);
  expect((await api.call("DELETE", byUid)).status).toBe(204);
  expectError(await api.call("POST", `${byUid}/msg`, message), 404, "not_found");
  const third = await application({ api, uid });
  const { id: messageId } = await api.post(`${byUid}/msg`, message);
  expect(await third.list("/msg")).toMatchObject([{ id: messageId }]);
  await cron();
  expect(await shardsHolding(second)).toEqual([]);
});

describe("a uid", () => {
  test("is unique in its environment only", async () => {
    const { api, id, uid } = await application();
    const other = await application({ api });
    const body = { name: "Again", uid };
    for (const [method, path] of [
      ["POST", APPS],
      ["PUT", `${APPS}/nobody`],
      ["PUT", other.path],
      ["PATCH", other.path],
    ])
      expectError(await api.call(method, path, body), 409, "conflict");
    expect(await api.get(other.path)).toMatchObject({ name: "Loja", uid: other.uid });
    expect(await api.call("POST", `${APPS}?get_if_exists=true`, body)).toMatchObject({
      status: 200,
      body: { id, name: "Loja" },
    });
    expect((await application({ environment: "test", uid })).id).not.toBe(id);
    expectInvalid(await api.call("POST", APPS, { name: "A", uid: "app_1" }), "body.uid");
  });

  test("goes to one of the calls that race for it", async () => {
    const api = await platformKey();
    const race = (call, uid = fresh()) => Promise.all([0, 1, 2, 3].map((n) => call(uid, n)));
    const created = await race((uid) => api.call("POST", APPS, { name: "A", uid }));
    expect(statusesOf(created)).toEqual([201, 409, 409, 409]);

    const found = await race((uid) =>
      api.call("POST", `${APPS}?get_if_exists=true`, { name: "A", uid }),
    );
    expect(statusesOf(found)).toEqual([200, 200, 200, 201]);
    expect(new Set(found.map(({ body }) => body.id)).size).toBe(1);

    const apps = await race(() => application({ api }));
    const renamed = await race((uid, n) => api.call("PATCH", apps[n].path, { uid }));
    expect(statusesOf(renamed)).toEqual([200, 409, 409, 409]);

    const uid = fresh();
    const first = { ...message, application: { name: "A", uid } };
    await race(() => api.post(`${APPS}/${uid}/msg`, first));
    expect((await api.get(`${APPS}/${uid}/msg`)).data).toHaveLength(4);
  });

  test("is not drawn off by a test key that asks for it as a tenant's id", async () => {
    const app = await application();
    const taking = await (await platformKey("test")).call("PUT", `/v1/tenants/${app.uid}`, {});
    expect(taking.status).toBe(409);
    const { id } = await app.api.post(`${APPS}/${app.uid}/msg`, message);
    expect(await app.list("/msg")).toMatchObject([{ id }]);
  });
});

test("a message creates its application only with its own uid, and with tenants:write", async () => {
  const [api, uid] = [await platformKey(), fresh()];
  const path = `${APPS}/${uid}/msg`;
  const naming = (uid) => ({ ...message, application: { name: "A", uid } });
  expectInvalid(await api.call("POST", path, naming("other")), "body.application.uid");
  const publisher = await platformKey("live", ["events:write"]);
  expectError(await publisher.call("POST", path, naming(uid)), 403, "insufficient access");
  await api.post(path, naming(uid));
  await publisher.post(path, naming(uid));
});

test("an application that its shard never heard of works on the next try", async () => {
  const [api, uid] = [await platformKey(), fresh()];
  const publish = () =>
    api.call("POST", `${APPS}/${uid}/msg`, { ...message, application: { name: "A", uid } });
  await application({ api, shard: "SHARD_1" });
  await createdIn("SHARD_1", async () => {
    const heal = failQueries(/insert into "tenants".*do update/is, "before");
    expect((await publish()).status).toBe(503);
    heal();
    return (await admin.get("/v1/tenants?limit=1")).data[0];
  });
  expect((await publish()).status).toBe(202);
  expect((await api.get(`${APPS}/${uid}/msg`)).data).toHaveLength(1);
});

test("an imported id is kept, and can't be one that is in use anywhere", async () => {
  const app = await application({ id: "app_imported" });
  expect(app.id).toBe("app_imported");
  await admin.put("/v1/tenants/app_ordinary", {});
  for (const api of [app.api, await platformKey("test")])
    for (const id of [app.id, "app_ordinary"])
      expectError(await api.call("POST", APPS, { name: "A", id }), 409, "conflict");
});

test("through /v1 an application exists in its own environment only", async () => {
  const app = await application();
  const stranger = await platformKey("test");
  const named = { "recado-tenant": app.id };
  const event = { type: "a", data: {} };
  for (const request of [
    ["GET", `/v1/tenants/${app.id}`],
    ["PUT", `/v1/tenants/${app.id}`, { name: "Taken" }],
    ["POST", "/v1/keys", { tenant_id: app.id, environment: "test" }],
    ["POST", "/v1/events", event, named],
    ["POST", "/v1/events/batch", { events: [{ ...event, tenant_id: app.id }] }],
    ["POST", "/v1/endpoints", { url: "https://example.com/" }, named],
    ["POST", "/v1/portal-links", {}, named],
    ["GET", "/v1/audit", undefined, named],
  ])
    expectProblem(await stranger.call(...request), 404, "not_found");
  const inTest = { ...named, "recado-environment": "test" };
  expectProblem(await admin.call("POST", "/v1/events", event, inTest), 404, "not_found");
  const key = { tenant_id: app.id, environment: "test" };
  expectProblem(await admin.call("POST", "/v1/keys", key), 404, "not_found");

  const lists = async (api, query) =>
    (await api.get(`/v1/tenants?${query}`)).data.some(({ id }) => id === app.id);
  for (const query of ["limit=100", `q=${app.id}`])
    expect(await Promise.all([stranger, app.api, admin].map((api) => lists(api, query)))).toEqual([
      false,
      true,
      true,
    ]);
  const { id } = await app.api.post("/v1/events", event, named);
  expect(await app.list("/msg")).toMatchObject([{ id }]);
});

test.each(["standard", "svix"])(
  "an ordinary %s tenant is used by id, but not changed or deleted, and its secrets stay hidden",
  async (profile) => {
    const shop = await tenant({ profile, name: "Ours" });
    const app = asApplication(await platformKey(), shop);
    const { api, path } = app;
    const endpoint = await app.endpoint(200, { headers: { "x-shop": "7" } });
    await app.publish();
    await settle();
    expect(endpoint.host.requests).toHaveLength(1);

    for (const request of [
      ["PUT", path, { name: "Theirs" }],
      ["PATCH", path, { uid: fresh() }],
      ["DELETE", path],
      ["GET", `${endpoint.path}/secret`],
    ])
      expectError(await api.call(...request), 403, "insufficient access");
    expect(await api.get(`${endpoint.path}/headers`)).toEqual({
      headers: {},
      sensitive: ["x-shop"],
    });
    expect(await api.get(path)).toMatchObject({ id: shop.id, name: "Ours" });
    expect(JSON.stringify(await api.get(`${APPS}?limit=250`))).not.toContain(`"${shop.id}"`);
    const inTest = asApplication(await platformKey("test"), shop);
    expect([await inTest.list("/endpoint"), await inTest.list("/msg")]).toEqual([[], []]);
    expectError(await inTest.api.call("GET", endpoint.path), 404, "not_found");
  },
);

test("an application keeps its uid, its mark and its keys through moves and a new profile", async () => {
  const app = await application({ shard: "SHARD_1", metadata: { plan: "pro" } });
  const { api } = app;
  const endpoint = await app.endpoint();
  const keyed = { "idempotency-key": "k" };
  const { id } = await app.publish({ eventId: "first" }, keyed);
  await settle();
  const read = () =>
    Promise.all([`${APPS}/${app.uid}`, `${endpoint.path}/secret`].map((path) => api.get(path)));
  const before = await read();
  const stranger = await platformKey("test");
  for (const shard of ["DB", "SHARD_2"]) {
    await move(app, shard);
    expect(await read()).toEqual(before);
    expect((await api.get(`${app.path}/msg/first`)).id).toBe(id);
    expect((await app.publish({}, keyed)).id).toBe(id);
    expectError(await app.send({ eventId: "first" }), 409, "conflict");
    expectError(await stranger.call("GET", app.path), 404, "not_found");
  }
  await admin.put(`/v1/tenants/${app.id}`, { profile: "standard" });
  expect(await read()).toEqual(before);
  const ownKey = await account(app.id);
  expect(JSON.stringify(await ownKey.get(`/v1/endpoints/${endpoint.id}`))).not.toContain(
    before[1].key,
  );
});

test("health needs no key, and a route that isn't served says so", async () => {
  expect((await send("/api/v1/health")).status).toBe(204);
  expect((await send("/api/v1/health", { method: "HEAD" })).status).toBe(200);
  expect((await send("/api/v1/health/ping")).status).toBe(204);
  const { api, path } = await application();
  for (const unserved of [`${path}/integration`, "/api/v1/stream", "/ingest/api/v1/source"])
    expectError(await api.call("GET", unserved), 501, "not_implemented");
});
