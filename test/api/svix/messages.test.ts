import { beforeEach, describe, expect, test } from "vitest";
import { HOUR } from "../../../src/lib/time.js";
import { advance, settle, skip } from "../../support/clock.js";
import { failOnce, failQueries } from "../../support/d1.js";
import { receiver } from "../../support/network.js";
import { createdIn, everythingStored, useShards } from "../../support/shards.js";
import {
  APPS,
  application,
  expectError,
  expectInvalid,
  fresh,
  platformKey,
} from "../../support/svix.js";

beforeEach(() => useShards());

const keyed = (key = "k") => ({ "idempotency-key": key });
const atOnce = (call) => Promise.all([0, 1, 2, 3].map(call));
const distinct = (items) => [...new Set(items.map(({ id }) => id))];

describe.each([[null], ["order-7"]])(
  "a message's idempotency key, with the eventId %j",
  (eventId) => {
    test("repeats the first answer, whatever the body, in that application only", async () => {
      const app = await application();
      const endpoint = await app.endpoint();
      const first = await app.publish({ eventId }, keyed());
      skip(11 * HOUR);
      expect(await app.publish({ eventId }, keyed())).toEqual(first);
      expect(await app.publish({ eventId: "other", payload: {} }, keyed())).toEqual(first);
      expectError(await app.api.call("GET", `${app.path}/msg/other`), 404, "not_found");
      await settle();
      expect(endpoint.received()).toEqual([first.id]);
      const neighbour = await application({ api: app.api });
      expect((await neighbour.publish({ eventId }, keyed())).id).not.toBe(first.id);
    });

    test("makes one message of concurrent calls", async () => {
      const app = await application();
      const answers = await atOnce(() => app.publish({ eventId }, keyed()));
      expect(distinct(answers)).toEqual((await app.list("/msg")).map(({ id }) => id));
    });

    test.each(["before", "after"])("makes one message when D1 fails %s the write", async (when) => {
      const app = await application();
      failOnce(/INSERT INTO events/, when);
      const first = await app.publish({ eventId }, keyed());
      const heal = failQueries(/INSERT INTO events/, when);
      const second = { eventId: eventId && "order-8" };
      await app.send(second, keyed("second"));
      heal();
      const { id } = await app.publish(second, keyed("second"));
      expect(await app.list("/msg")).toMatchObject([
        { id, ...second },
        { id: first.id, eventId },
      ]);
    });

    test("is free after 12 hours, and then stands for the new message", async () => {
      const app = await application();
      const first = await app.publish({ eventId }, keyed());
      skip(12 * HOUR);
      if (eventId) expectError(await app.send({ eventId }, keyed()), 409, "conflict");
      const again = await atOnce(() => app.publish({ eventId: eventId && "order-8" }, keyed()));
      expect([...distinct(again), first.id]).toEqual((await app.list("/msg")).map(({ id }) => id));
    });

    test("outlasts the expunging of its message, and is apart from the keys of /v1", async () => {
      const app = await application();
      const { id, path } = await app.publish({ eventId }, keyed());
      await app.api.delete(`${path}/content`);
      expectError(await app.send({ eventId }, keyed()), 409, "event_withdrawn");
      const headers = { ...keyed(), "recado-tenant": app.id };
      expect((await app.api.post("/v1/events", { type: "a", data: {} }, headers)).id).not.toBe(id);
    });
  },
);

describe("any other idempotency key", () => {
  test("repeats a success for 12 hours, to the same token at the same URL", async () => {
    const api = await platformKey();
    const create = (name, caller = api) => caller.call("POST", APPS, { name }, keyed());
    expect((await create("")).status).toBe(422);
    const first = await create("A");
    skip(11 * HOUR);
    expect(await create("B")).toMatchObject({ status: 201, text: first.text });
    expect((await create("B", await platformKey())).body.name).toBe("B");
    const url = receiver().url;
    expect(await api.post(`${APPS}/${first.body.id}/endpoint`, { url }, keyed())).toMatchObject({
      url,
    });
    skip(HOUR);
    expect((await create("C")).body.name).toBe("C");
  });

  test("makes one change of concurrent calls, and keeps its answer sealed", async () => {
    const app = await application();
    const body = { url: receiver().url };
    const answers = await atOnce(() => app.api.post(`${app.path}/endpoint`, body, keyed()));
    expect(await app.list("/endpoint")).toMatchObject(distinct(answers).map((id) => ({ id })));
    const secret = `${app.path}/endpoint/${answers[0].id}/secret`;
    const headers = { ...keyed(), "user-agent": "svix-libs/2.8.0/javascript" };
    const rotated = await app.api.post(`${secret}/rotate`, {}, headers);
    expect(await app.api.post(`${secret}/rotate`, {}, headers)).toEqual(rotated);
    expect(await app.api.get(secret)).toEqual(rotated);
    expect(await everythingStored()).not.toContain(rotated.key.slice(6));
  });

  test("finishes an application or an endpoint that failed half-way", async () => {
    const { api } = await application({ shard: "SHARD_1" });
    const create = () => api.call("POST", APPS, { name: "A", uid: "half-way" }, keyed());
    const { id } = await createdIn("SHARD_1", async () => {
      const heal = failQueries(/insert into "tenants".*do update/is, "before");
      expect((await create()).status).toBe(503);
      heal();
      const { status, body } = await create();
      expect(status).toBe(201);
      return body;
    });
    const [path, body] = [`${APPS}/${id}/endpoint`, { url: receiver().url }];
    // The look-up by which the insert would notice that it did commit fails as well.
    const heal = failQueries(/insert into "endpoints"|from "endpoints" where id =/i, "after");
    expect((await api.call("POST", path, body, keyed())).status).toBe(503);
    heal();
    const endpoint = await api.post(path, body, keyed());
    expect((await api.get(path)).data).toEqual([endpoint]);
  });
});

test("an eventId is taken once, and names its message after it is expunged", async () => {
  const app = await application();
  const endpoint = await app.endpoint(() => new Response("answer-marker", { status: 500 }));
  const message = { eventId: "order-7", payload: { card: "payload-marker" } };
  const answers = await atOnce((n) => app.send(message, n % 2 ? keyed(fresh()) : {}));
  expect(answers.map(({ status }) => status).sort()).toEqual([202, 409, 409, 409]);
  const [{ id }, ...others] = await app.list("/msg");
  expect(others).toEqual([]);
  await settle();

  const path = `${app.path}/msg/order-7`;
  for (const _ of [1, 2])
    expect((await app.api.call("DELETE", `${path}/content`)).status).toBe(204);
  const expunged = { id, eventId: null, payload: { expired: true } };
  expect([await app.api.get(path), ...(await app.list("/msg"))]).toMatchObject([
    expunged,
    expunged,
  ]);
  expectError(await app.send(message), 409, "event_withdrawn");
  expect(await app.list("/attempt/msg/order-7")).toMatchObject([{ response: "EXPUNGED" }]);
  for (const target of [endpoint, await app.endpoint()]) {
    const resent = await app.api.call("POST", `${path}/endpoint/${target.id}/resend`);
    expectError(resent, 400, "missing_payload");
  }
  await advance(HOUR);
  expect(endpoint.received()).toEqual([id]);
  expect(await everythingStored()).not.toContain("-marker");
  const statusWith = async (query) =>
    (await app.list(`/msg/${id}/endpoint?${query}`))[0].statusText;
  expect([await statusWith(""), await statusWith("expanded_statuses=true")]).toEqual([
    "fail",
    "canceled",
  ]);
});

test("a resend reaches an endpoint that never had the message, past its filters", async () => {
  const app = await application();
  const message = await app.publish();
  const endpoint = await app.endpoint(200, { channels: ["eu"] });
  const later = await app.publish({ channels: ["eu"] });
  await settle();
  const resend = () => app.api.post(`${message.path}/endpoint/${endpoint.id}/resend`);
  expect(await atOnce(resend)).toEqual([{}, {}, {}, {}]);
  await advance(1000);
  expect(endpoint.received()).toEqual([later.id, message.id]);
  await resend();
  await settle();
  const attempts = await app.list(`/attempt/msg/${message.id}`);
  expect(attempts).toMatchObject([{ triggerType: 1, status: 0 }, { status: 0 }]);
});

test("expunging an attempt erases its response and nothing else", async () => {
  const app = await application();
  await app.endpoint((_, host) => new Response(`answer-${host.requests.length}`, { status: 500 }));
  const message = await app.publish();
  await advance(10_000);
  const attempts = () => app.list(`/attempt/msg/${message.id}`);
  const [second, first] = await attempts();
  const path = `${message.path}/attempt/${first.id}`;
  expect(await app.api.get(path)).toMatchObject({ response: "answer-1", responseStatusCode: 500 });
  await app.api.delete(`${path}/content`);
  await advance(HOUR / 4);
  expect(await attempts()).toMatchObject([
    { response: "answer-3" },
    second,
    { ...first, response: "EXPUNGED" },
  ]);
  expect(await everythingStored()).not.toContain("answer-1");
  expect((await app.api.get(message.path)).payload).toEqual(message.payload);
});

test("a raw payload is sent as it is, or refused", async () => {
  const app = await application();
  const { host } = await app.endpoint();
  const raw = (rawPayload) => ({ payload: {}, transformationsParams: { rawPayload } });
  for (const text of ["<xml/>", '{"a": 1', "7"])
    expectInvalid(await app.send(raw(text)), "body.transformationsParams.rawPayload");
  await app.publish(raw("[1.0,2]"));
  await settle();
  expect(host.requests).toMatchObject([{ body: "[1.0,2]" }]);
});

test("a bad message gets Svix's error, and is not stored", async () => {
  const app = await application();
  expectInvalid(await app.send({ payload: [] }), "body.payload");
  expectInvalid(await app.send({ eventId: "msg_1" }), "body.eventId");
  expectError(await app.send({ payload: { a: "x".repeat(1_100_000) } }), 413, "payload_too_large");
  const { body } = await app.api.call("POST", `${app.path}/msg`, "{");
  expect(body.detail).toMatchObject([{ loc: ["body"], type: "value_error.jsondecode" }]);
  expect(await app.list("/msg")).toEqual([]);
});
