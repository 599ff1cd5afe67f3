import { Webhook } from "standardwebhooks";
import { beforeEach, describe, expect, test } from "vitest";
import { DAY, HOUR, iso, MINUTE, SECOND } from "../../../src/lib/time.js";
import { admin, expectProblem, tenant } from "../../support/api.js";
import { advance, settle, skip } from "../../support/clock.js";
import { failQueries } from "../../support/d1.js";
import { inTurn, network, receiver } from "../../support/network.js";
import { everythingStored, useShards } from "../../support/shards.js";
import {
  application,
  expectError,
  expectInvalid,
  fresh,
  platformKey,
  TYPES,
} from "../../support/svix.js";

beforeEach(() => useShards());

function verify(secret, { body, headers }) {
  const names = ["id", "timestamp", "signature"];
  const standard = names.map((name) => [`webhook-${name}`, headers[`svix-${name}`]]);
  return new Webhook(secret).verify(body, Object.fromEntries(standard));
}

describe("the svix profile", () => {
  test("sends the bare payload as written, under svix headers and a msg_ id", async () => {
    const app = await application();
    const { path, host } = await app.endpoint();
    const payload = '{"big":12345678901234567890,"name":"Conceição"}';
    const { text, body } = await app.api.call(
      "POST",
      `${app.path}/msg`,
      `{"eventType":"a", "payload": ${payload}}`,
    );
    await settle();
    const [request] = host.requests;
    expect(text).toContain(payload);
    expect(request).toMatchObject({ body: payload, headers: { "svix-id": body.id } });
    expect(body.id).toMatch(/^msg_[0-9A-Za-z]{27}$/);
    expect(Object.keys(request.headers).filter((name) => /^webhook-/.test(name))).toEqual([]);
    verify((await app.api.get(`${path}/secret`)).key, request);

    const shop = await tenant({ profile: "svix" });
    expect((await shop.publish()).id).toMatch(/^msg_/);
  });

  test("tries eight times on Svix's schedule, and takes a 410 for an ordinary failure", async () => {
    const app = await application();
    const { path, host } = await app.endpoint(410);
    await app.publish();
    await advance(2 * DAY);
    const waits = [5 * SECOND, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 5 * HOUR, 10 * HOUR, 10 * HOUR];
    expect(host.requests).toHaveLength(waits.length + 1);
    waits.forEach((wait, n) => {
      const waited = host.requests[n + 1].at - host.requests[n].at;
      expect(Math.abs(waited / wait - 1), `wait ${n}`).toBeLessThanOrEqual(0.201);
    });
    expect((await app.api.get(path)).disabled).toBe(false);
    expect(await app.api.get(`${path}/stats`)).toMatchObject({ fail: 1, sending: 0 });
  });

  test("owns the header svix-id only in its own tenants", async () => {
    const headers = { "svix-id": "ours" };
    const shop = await tenant();
    const { host } = await shop.endpoint(200, { headers });
    await shop.publish();
    await settle();
    expect(host.requests).toMatchObject([{ headers }]);
    const app = await application();
    const { path } = await app.endpoint();
    expectError(await app.api.call("PUT", `${path}/headers`, { headers }), 422, undefined);
  });
});

test("both generations of names are taken and returned, and PUT clears what PATCH keeps", async () => {
  const app = await application();
  const { api } = app;
  const types = [(await api.post(TYPES, { name: fresh(), description: "" })).name];
  const settings = { uid: "hook", channels: ["eu"], metadata: { a: "b" }, description: "Ours" };
  const { id, url } = await app.endpoint(200, { ...settings, filterTypes: types, throttleRate: 5 });
  const path = `${app.path}/endpoint/hook`;
  const both = (types, rate) => ({
    filterTypes: types,
    eventTypes: types,
    rateLimit: rate,
    throttleRate: rate,
  });
  expect(await api.patch(path, { rateLimit: 9 })).toMatchObject({ ...settings, ...both(types, 9) });
  expect(await api.patch(path, { eventTypes: null })).toMatchObject(both(null, 9));
  expectInvalid(
    await api.call("PATCH", path, { rateLimit: 1, throttleRate: 2 }),
    "body.throttleRate",
  );
  expectInvalid(await api.call("PATCH", path, { filterTypes: ["no.such"] }), "body.filterTypes");
  expectError(
    await api.call("POST", `${app.path}/endpoint`, { url, uid: "hook" }),
    409,
    "conflict",
  );
  expect(await api.put(path, { url, eventTypes: types })).toMatchObject({
    ...both(types, null),
    id,
    uid: null,
    channels: null,
    description: "",
  });
});

test("a disabled endpoint collects messages, and enabling sends them", async () => {
  const app = await application();
  const endpoint = await app.endpoint(200, { disabled: true });
  const { id } = await app.publish();
  await settle();
  expect([endpoint.disabled, endpoint.received()]).toEqual([true, []]);
  await app.api.patch(endpoint.path, { disabled: false });
  await settle();
  expect(endpoint.received()).toEqual([id]);
});

test("the address check holds on every way to set a URL", async () => {
  const app = await application();
  const { path, url } = await app.endpoint();
  const inside = receiver();
  network.zones.set(inside.hostname, { A: ["10.0.0.7"] });
  for (const [method, target] of [
    ["POST", `${app.path}/endpoint`],
    ["PUT", `${app.path}/endpoint/new`],
    ["PUT", path],
    ["PATCH", path],
  ])
    expectInvalid(await app.api.call(method, target, { url: inside.url }), "body.url");
  expect(await app.list("/endpoint")).toMatchObject([{ url }]);
});

test("an imported id needs tenants:write, and is never given twice in any shard", async () => {
  const [one, other] = [
    await application({ shard: "SHARD_1" }),
    await application({ shard: "SHARD_2" }),
  ];
  const { path, id, url } = await one.endpoint(200, { id: "ep_imported" });
  await one.api.delete(path);
  const create = (api, id) => api.call("POST", `${other.path}/endpoint`, { url, id });
  expectError(await create(other.api, id), 409, "conflict");
  const lesser = await platformKey("live", ["webhooks:write"]);
  expectError(await create(lesser, "ep_new"), 403, "insufficient access");
});

describe("a field that Recado can't honour", () => {
  test("is refused by name, and nothing is stored", async () => {
    const app = await application();
    const { path, url } = await app.endpoint();
    const message = { eventType: "a", payload: {} };
    const before = await everythingStored();
    for (const [method, target, body, place] of [
      ["PATCH", app.path, { rateLimit: 5 }, "body.rateLimit"],
      ["PUT", path, { url, version: 2 }, "body.version"],
      ["PATCH", path, { secret: "whsec_c2VjcmV0" }, "body.secret"],
      ["POST", `${app.path}/msg`, { ...message, tags: ["a"] }, "body.tags"],
      ["POST", `${app.path}/msg`, { ...message, deliverAt: iso(Date.now()) }, "body.deliverAt"],
      [
        "POST",
        `${app.path}/msg`,
        { ...message, payloadRetentionPeriod: 5 },
        "body.payloadRetentionPeriod",
      ],
      ["POST", TYPES, { name: "a", description: "", featureFlag: "beta" }, "body.featureFlag"],
      ["GET", `${app.path}/msg?tag=a`, undefined, "query.tag"],
    ])
      expectInvalid(await app.api.call(method, target, body), place, "not supported");
    expect(await everythingStored()).toBe(before);
  });

  test.each([[null], [false], [""], ["false"], [[]], [{}]])(
    "is ignored when it is %j, also where another route has a field of that name",
    async (unset) => {
      const app = await application({ rateLimit: unset });
      await app.publish({ tags: unset, payloadRetentionPeriod: 90 });
      const body = { url: receiver().url, version: 1, id: unset, secret: unset };
      const { id } = await app.api.put(`${app.path}/endpoint/new`, body);
      expect(id).toMatch(/^ep_/);
      expect((await app.api.get(`${app.path}/endpoint/${id}/secret`)).key).toMatch(/^whsec_/);
    },
  );
});

test("a rotation signs with both secrets, and only a client that reads it is told the new one", async () => {
  const app = await application();
  const { path, host } = await app.endpoint();
  const read = async () => (await app.api.get(`${path}/secret`)).key;
  const rotate = (client) =>
    app.api.call("POST", `${path}/secret/rotate`, {}, { "user-agent": `svix-libs/${client}` });
  for (const client of ["1.99.1/javascript", "2.0.0/java", "2.5.0/javascript"])
    expect(await rotate(client), client).toMatchObject({ status: 204, text: "" });
  const old = await read();
  const { status, body } = await rotate("2.8.0/javascript");
  expect([status, body]).toEqual([200, { key: await read() }]);
  expect(body.key).not.toBe(old);
  await app.publish();
  await settle();
  for (const secret of [old, body.key]) verify(secret, host.requests[0]);
});

test("a secret is not shown unless the audit takes its entry", async () => {
  const app = await application();
  const { path } = await app.endpoint();
  failQueries(/INTO audit/, "before");
  const response = await app.api.call("GET", `${path}/secret`);
  expect(response.status).toBe(503);
  expect(response.text).not.toContain("whsec_");
});

test("PATCH merges headers, and sensitive values are sent but never shown", async () => {
  const app = await application();
  const headers = { Authorization: "Bearer token", "X-A": "1", "X-B": "2", "X-C": "3", "X-D": "4" };
  const { path, host } = await app.endpoint(200, { headers });
  await app.api.patch(`${path}/headers`, {
    headers: { "x-a": "one", "X-B": null },
    deleteHeaders: ["x-c"],
  });
  expect(await app.api.get(`${path}/headers`)).toEqual({
    headers: { "x-a": "one", "X-D": "4" },
    sensitive: ["Authorization"],
  });
  const reader = await platformKey("live", ["webhooks:read"]);
  expect((await reader.get(`${path}/headers`)).headers).toEqual({});
  await app.publish();
  await settle();
  expect(host.requests).toMatchObject([
    { headers: { authorization: "Bearer token", "x-a": "one", "x-d": "4" } },
  ]);
});

test("a header that carries a credential is hidden, and reading the others is audited", async () => {
  const app = await application();
  const credentials = { "X-API-Key": "k1", "Api-Key": "k2", Cookie: "k3", "X-Goog-Api-Key": "k4" };
  const { id, path } = await app.endpoint(200, { headers: credentials });
  const reads = async () =>
    (await admin.get(`/v1/admin/audit?target_id=${id}&action=endpoint.headers_read`)).data;
  const sensitive = Object.keys(credentials);
  expect(await app.api.get(`${path}/headers`)).toEqual({ headers: {}, sensitive });
  expect(await reads()).toEqual([]);

  await app.api.patch(`${path}/headers`, { headers: { "X-Shop": "shop-7" } });
  expect((await app.api.get(`${path}/headers`)).headers).toEqual({ "X-Shop": "shop-7" });
  expect(await reads()).toMatchObject([{ actor: { key_id: app.api.keyId }, changes: {} }]);

  failQueries(/INTO audit/, "before");
  const refused = await app.api.call("GET", `${path}/headers`);
  expect(refused.status).toBe(503);
  expect(refused.text).not.toContain("shop-7");
});

test("recover sends the period's failures, and replay-missing what the endpoint never had", async () => {
  const app = await application();
  await admin.put(`/v1/tenants/${app.id}`, { policy: { retry_schedule: [] } });
  const missed = await app.publish();
  const endpoint = await app.endpoint(inTurn(500, 200, 500, 200));
  const publishAndWait = async () => {
    const message = await app.publish();
    await advance(MINUTE);
    return message;
  };
  await publishAndWait();
  await publishAndWait();
  const failed = await publishAndWait();
  const run = async (action, since) => {
    endpoint.host.answer = 200;
    endpoint.host.requests.length = 0;
    const { status, body } = await app.api.call("POST", `${endpoint.path}/${action}`, { since });
    expect(status).toBe(202);
    await advance(MINUTE);
    return [endpoint.received(), await app.api.get(`/api/v1/background-task/${body.id}`)];
  };
  const finished = (task) => ({ status: "finished", task, data: { messagesSent: 1 } });
  expect(await run("recover", failed.timestamp)).toMatchObject([
    [failed.id],
    finished("endpoint.recover"),
  ]);
  expect(await run("replay-missing", iso(0))).toMatchObject([
    [missed.id],
    finished("endpoint.replay"),
  ]);
  expect(await app.api.get(`${endpoint.path}/stats`)).toMatchObject({ success: 3, fail: 1 });
});

describe("event types", () => {
  test("an example goes to one test endpoint, and a live one gets svix.ping only", async () => {
    const [live, app] = [await application(), await application({ environment: "test" })];
    const eventType = fresh();
    const schemas = { 1: { examples: [{ n: 0 }, { n: 1 }] } };
    await app.api.post(TYPES, { name: eventType, description: "", schemas });
    const [chosen, other, real] = [
      await app.endpoint(),
      await app.endpoint(),
      await live.endpoint(),
    ];
    const send = ({ api }, { path }, body) => api.call("POST", `${path}/send-example`, body);
    expect((await send(app, chosen, { eventType, exampleIndex: 1 })).status).toBe(200);
    expectError(await send(app, chosen, { eventType, exampleIndex: 2 }), 400, "invalid_scheme");
    expectError(await send(live, real, { eventType }), 403, "insufficient access");
    expect((await send(live, real, { eventType: "svix.ping" })).status).toBe(200);
    await settle();
    expect([chosen, other, real].map(({ host }) => host.requests.map(({ body }) => body))).toEqual([
      ['{"n":1}'],
      [],
      ['{"success":true}'],
    ]);
  });

  test("a deletion archives, and a POST brings the type back", async () => {
    const app = await application();
    const { api } = app;
    const type = { name: fresh(), description: "Paid" };
    const path = `${TYPES}/${type.name}`;
    const { createdAt } = await api.post(TYPES, { ...type, schemas: { 2: { type: "object" } } });
    const { path: endpoint } = await app.endpoint(200, { filterTypes: [type.name] });
    expectError(await api.call("POST", TYPES, type), 409, "event_type_exists");
    await api.delete(path);
    expect(await api.get(path)).toMatchObject({
      archived: true,
      schemas: { 2: { type: "object" } },
    });
    const subscription = { url: receiver().url, filterTypes: [type.name] };
    expectInvalid(await api.call("POST", `${app.path}/endpoint`, subscription), "body.filterTypes");
    await api.put(endpoint, subscription);
    skip(SECOND);
    expect(await api.post(TYPES, type)).toMatchObject({
      archived: false,
      schemas: null,
      createdAt,
    });
    await api.delete(`${path}?expunge=true`);
    expectError(await api.call("GET", path), 404, "not_found");
  });

  test("an enforced type refuses a bad payload, and a test key can't touch it", async () => {
    const app = await application();
    const eventType = fresh();
    const schema = { type: "object", required: ["total"] };
    await admin.put(`/v1/event-types/${eventType}`, { description: "", schema, enforce: true });
    const path = `${TYPES}/${eventType}`;
    const tester = await platformKey("test");
    for (const request of [
      ["PUT", path, { description: "" }],
      ["PATCH", path, { schemas: { 1: {} } }],
      ["PATCH", path, { archived: true }],
      ["DELETE", path],
      ["DELETE", `${path}?expunge=true`],
    ])
      expectError(await tester.call(...request), 403, "insufficient access");
    await app.api.patch(path, { description: "Still enforced" });
    const refused = await app.send({ eventType });
    expectError(refused, 422, undefined);
    expect(refused.body.detail[0].loc.slice(0, 2)).toEqual(["body", "payload"]);
    const named = { "recado-tenant": app.id };
    const event = { type: eventType, data: {} };
    expectProblem(await app.api.call("POST", "/v1/events", event, named), 422, "schema_mismatch");
    await app.api.delete(path);
    await app.publish({ eventType });
  });
});
