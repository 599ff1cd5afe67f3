import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DAY, MINUTE } from "../../../src/lib/time.js";
import { account, admin, expectProblem, keyFor, tenant } from "../../support/api.js";
import { advance, cron, settle } from "../../support/clock.js";
import { d1, failOnce, failQueries } from "../../support/d1.js";
import { inTurn } from "../../support/network.js";

const withData = (data) => `{"type":"a.b","data":${data}}`;
const event = { type: "a.b", data: {} };
const MIB = 1024 * 1024;

test("data keeps its text on the first send, a retry, a resend and polling", async () => {
  const data = '{"y":1,"20":2,"3":3,"id":9007199254740993123,"p":2.50}';
  const shop = await tenant();
  const { host } = await shop.endpoint(inTurn(500, 200));
  const { id } = await shop.post("/v1/events", withData(data.replaceAll(",", " ,\r\n\t")));
  await advance(MINUTE);
  await shop.post(`/v1/deliveries/${(await shop.deliveries())[0].id}/resend`);
  await settle();

  const { text } = await shop.call("GET", `/v1/events/${id}`);
  expect(text.endsWith(`"data":${data}}`)).toBe(true);
  expect(host.requests.map((request) => request.body)).toEqual([text, text, text]);
  expect((await shop.call("GET", "/v1/events")).text).toBe(`{"data":[${text}],"has_more":false}`);
});

test.each([
  "2026-08-15 14:02:55Z",
  "2026-08-15 14:02:55.000000+00",
  "2026-08-15 11:02:55 -0300",
  " 2026-08-15T19:32:55+05:30 ",
])("the time %j is read as databases write it", async (created_at) => {
  const shop = await tenant();
  const published = await shop.post("/v1/events", { ...event, created_at });
  expect(published.created_at).toBe("2026-08-15T14:02:55.000Z");
  const since = new URLSearchParams({ created_after: created_at.replace("2026", "2000") });
  expect((await shop.get(`/v1/events?${since}`)).data).toHaveLength(1);
});

test("any JSON keeps its tokens", async () => {
  const shop = await tenant();
  const odd = [
    '"\\u00e9\\/"',
    '"\\ud800"',
    '"a\\u0000b"',
    '" \\\\"',
    '"}{\\"]["',
    "1E+400",
    "-0.0",
    '{"a":1,"a":2}',
    '{"__proto__":[]}',
    '"\u2028\u007f"',
  ];
  const value = fc.oneof(fc.constantFrom(...odd), fc.json({ stringUnit: "binary", maxDepth: 3 }));
  const property = fc.asyncProperty(fc.array(value, { maxLength: 8 }), async (values) => {
    const item = `{ "d\\u0061ta" : { "v" : [ ${values.join(" ,\n")} ] } , "type":"a.b" }`;
    const { data } = await shop.post("/v1/events/batch", `\ufeff{ "events" : [ ${item} ] }\r\n`);
    const { text } = await shop.call("GET", `/v1/events/${data[0].id}`);
    expect(text.slice(text.indexOf('"data":'))).toBe(`"data":{"v":[${values.join(",")}]}}`);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("patterns choose the endpoints", async () => {
  const shop = await tenant();
  const long = "a".repeat(80);
  const filters = [
    ["*"],
    ["order.*"],
    ["order.paid", "order.*"],
    ["order"],
    ["order_x.*", `${long}.*`],
  ];
  const hosts = [];
  for (const event_types of filters) hosts.push((await shop.endpoint(200, { event_types })).host);
  const types = [
    "order",
    "order.paid",
    "order.item.added",
    "orders.x",
    "Order.paid",
    "orderZx.a",
    `${long}.b`,
  ];
  const counts = [];
  for (const type of types) counts.push((await shop.publish({ type })).deliveries);
  await settle();
  const orders = ["order.paid", "order.item.added"];
  expect(hosts.map((host) => host.requests.map(({ body }) => JSON.parse(body).type))).toEqual([
    types,
    orders,
    orders,
    ["order"],
    [`${long}.b`],
  ]);
  expect(counts).toEqual([2, 3, 3, 1, 1, 1, 2]);
});

test("an endpoint gets the events published after it, and none from before", async () => {
  const shop = await tenant();
  await shop.publish();
  const { host } = await shop.endpoint();
  const { id } = await shop.publish();
  await settle();
  expect(host.ids()).toEqual([id]);
});

describe("idempotency", () => {
  const key = { "idempotency-key": "order-2207" };

  test("20 parallel publishes make one event", async () => {
    const shop = await tenant();
    await shop.endpoint();
    const answers = await Promise.all(
      Array.from({ length: 20 }, () => shop.call("POST", "/v1/events", event, key)),
    );
    expect(
      new Set(answers.map(({ status, body }) => `${status} ${body.id} ${body.deliveries}`)).size,
    ).toBe(1);
    expect(answers.filter(({ body }) => body.replayed)).toHaveLength(19);
    expect(
      answers.filter(({ headers }) => headers.get("idempotent-replayed") === "true"),
    ).toHaveLength(19);
    expect(await shop.deliveries()).toHaveLength(1);
  });

  test.each([
    { type: "a.c" },
    { data: { n: 1 } },
    { reference: "r" },
    { id: "other" },
    { created_at: "2026-01-01T00:00:00Z" },
  ])("the same key with %o is a conflict", async (change) => {
    const shop = await tenant();
    await shop.post("/v1/events", event, key);
    const response = await shop.call("POST", "/v1/events", { ...event, ...change }, key);
    expectProblem(response, 409, "idempotency_conflict", "Idempotency-Key");
  });

  test("a key or id belongs to one tenant and environment", async () => {
    const shop = await tenant();
    for (const api of [shop, await account(shop.id, "test"), await tenant()]) {
      expect(await api.publish({ id: "same" }, key)).toMatchObject({ id: "same", replayed: false });
    }
  });

  test("an own id replays the first answer", async () => {
    const shop = await tenant();
    const first = await shop.publish({ id: "out-1" });
    await advance(MINUTE);
    expect(await shop.publish({ id: "out-1" })).toEqual({ ...first, replayed: true });
    expectProblem(
      await shop.call("POST", "/v1/events", { ...event, id: "out-1" }),
      409,
      "idempotency_conflict",
    );
  });

  test.each(["before", "after"])(
    "a connection lost %s the commit still gives one event",
    async (when) => {
      const shop = await tenant();
      const { host } = await shop.endpoint();
      failOnce(/INSERT INTO events/, when);
      const published = await shop.publish();
      await settle();
      expect(published).toMatchObject({ deliveries: 1, replayed: false });
      expect(host.ids()).toEqual([published.id]);
    },
  );

  test("an own id whose first answer from D1 was lost is no replay, but its repeat in the batch is", async () => {
    const shop = await tenant();
    await shop.publish({ id: "earlier" });
    failOnce(/INSERT INTO events/, "after");
    expect(await shop.publish({ id: "own" }, key)).toMatchObject({ replayed: false });
    failOnce(/INSERT INTO events/, "after");
    const events = ["new", "new"].map((id) => ({ ...event, id }));
    const { data } = await shop.post("/v1/events/batch", { events });
    expect(data.map(({ replayed }) => replayed)).toEqual([false, true]);
    failOnce(/INSERT INTO events/, "before");
    expect(await shop.publish({ id: "earlier" })).toMatchObject({ replayed: true });
  });

  test.each([
    "D1_ERROR: Network connection lost.",
    "D1 DB reset because its code was updated.",
    "Internal error in D1 DB storage caused object to be reset.",
    "Cannot resolve D1 DB due to transient issue on remote node.",
    "Can't read from request stream because client disconnected.",
  ])("300 ms of '%s' are waited out, key look-up and all", async (message) => {
    const shop = await tenant();
    const platform = await keyFor({ kind: "platform", scopes: ["events:write"] });
    for (const [api, pattern] of [
      [shop, /./],
      [shop, /./],
      [platform, /from "tenants"/],
    ]) {
      const endsAt = Date.now() + 300;
      Object.assign(d1, { message, faultsFired: 0 });
      d1.fault = (sql) => Date.now() < endsAt && pattern.test(sql) && "before";
      await api.post("/v1/events", event, { "recado-tenant": shop.id });
      expect(d1.faultsFired).toBeGreaterThan(2);
    }
    expect(await shop.all("/v1/events")).toHaveLength(3);
  });

  test("a longer outage is a 503, after a few tries within three seconds", async () => {
    const shop = await tenant();
    const startedAt = Date.now();
    failQueries(/INSERT INTO events/, "before");
    expectProblem(await shop.call("POST", "/v1/events", event), 503, "storage_unavailable");
    expect(d1.faultsFired).toBeLessThan(10);
    expect(Date.now() - startedAt).toBeLessThanOrEqual(3000);
  });

  test("a key that is first seen on a replay by id stands for that event, until it is pruned", async () => {
    const shop = await tenant({ policy: { retention_days: 1 } });
    const keys = ["first", "second", "third"].map((name) => ({ "idempotency-key": name }));
    const first = await shop.publish({ id: "own" }, keys[0]);
    await shop.publish({ id: "own" }, keys[1]);
    const events = ["own", "twice", "twice"].map((id, index) => ({
      ...(id === "own" ? { type: "order.paid", data: { order: 2207 } } : event),
      id,
      idempotency_key: ["third", "a", "b"][index],
    }));
    await shop.post("/v1/events/batch", { events });
    for (const key of keys) {
      expect(await shop.publish({}, key)).toEqual({ ...first, replayed: true });
      expectProblem(await shop.call("POST", "/v1/events", event, key), 409, "idempotency_conflict");
    }
    expect(await shop.post("/v1/events", event, { "idempotency-key": "b" })).toMatchObject({
      id: "twice",
    });

    await advance(2 * DAY);
    await cron();
    expect(await shop.post("/v1/events", event, keys[1])).toMatchObject({ replayed: false });
  });

  test("an overloaded database is not retried, and the answer is a 503", async () => {
    const shop = await tenant();
    d1.message = "D1 DB is overloaded. Too many requests queued.";
    failOnce(/INSERT INTO events/, "before");
    const response = await shop.call("POST", "/v1/events", event);
    expectProblem(response, 503, "storage_unavailable");
    expect(response.headers.get("retry-after")).toBe("2");
    expect(await shop.all("/v1/events")).toEqual([]);
  });
});

describe("a batch", () => {
  test("mixes new events, replays and repeats of its own items", async () => {
    const shop = await tenant();
    const first = await shop.post("/v1/events", event, { "idempotency-key": "a" });
    const events = ["b", "a", "b"].map((idempotency_key) => ({ ...event, idempotency_key }));
    const { data } = await shop.post("/v1/events/batch", { events });
    expect(data.map(({ id, replayed }) => [id, replayed])).toEqual([
      [data[0].id, false],
      [first.id, true],
      [data[0].id, true],
    ]);
  });

  test("is replayed whole under one Idempotency-Key", async () => {
    const shop = await tenant();
    const send = (count) =>
      shop.call(
        "POST",
        "/v1/events/batch",
        { events: Array(count).fill(event) },
        { "idempotency-key": "k" },
      );
    const first = await send(3);
    expect((await send(3)).body.data).toEqual(
      first.body.data.map((item) => ({ ...item, replayed: true })),
    );
    expectProblem(await send(4), 409, "idempotency_conflict");
    expect(await shop.all("/v1/events")).toHaveLength(3);
  });

  test("stores nothing if any item is bad, and lists each one", async () => {
    const [shop, platform] = [
      await tenant(),
      await keyFor({ kind: "platform", scopes: ["events:write"] }),
    ];
    const good = { ...event, tenant_id: shop.id };
    const events = [
      good,
      { ...good, type: "a b" },
      { ...good, data: "text" },
      { ...good, tenant_id: "nobody" },
      null,
      event,
      good,
    ];
    const response = await platform.call("POST", "/v1/events/batch", { events });
    expectProblem(response, 400, "invalid_request", "events[1].type");
    expect(response.body.errors.map(({ index }) => index)).toEqual([1, 2, 3, 4, 5]);

    const clash = [{ ...good, id: "x" }, good, { ...good, id: "x", type: "c.d" }];
    expectProblem(
      await platform.call("POST", "/v1/events/batch", { events: clash }),
      409,
      "idempotency_conflict",
      "events[2].id",
    );
    expect(await shop.all("/v1/events")).toEqual([]);
  });

  test("reaches several tenants, each in its own profile", async () => {
    const shops = [await tenant(), await tenant({ profile: "qorvie" })];
    const events = shops.map(({ id }) => ({ ...event, tenant_id: id }));
    await admin.post("/v1/events/batch", { events }, { "recado-environment": "live" });
    expect(await shops[0].all("/v1/events")).toMatchObject([{ type: "a.b" }]);
    expect(await shops[1].all("/v1/events")).toMatchObject([{ tipo: "a.b" }]);
    expectProblem(
      await shops[0].call("POST", "/v1/events/batch", { events }),
      403,
      "forbidden",
      "events[1].tenant_id",
    );
  });

  test.each([0, 101])("of %i events is refused", async (count) => {
    const response = await (await tenant()).call("POST", "/v1/events/batch", {
      events: Array(count).fill(event),
    });
    expectProblem(response, 400, "invalid_request", "events");
  });
});

describe("limits", () => {
  const chunked = (text) => new Blob([text]).stream().pipeThrough(new TransformStream());

  test.each([
    ["ASCII", "x", (text) => text],
    ["multibyte", "ç", (text) => text],
    ["chunked", "ç", chunked],
  ])("data at the size limit, then one byte over: %s", async (_, character, wrap) => {
    const shop = await tenant();
    const filler = character.repeat((MIB - '{"t":""}'.length) / new Blob([character]).size);
    expect(
      (await shop.call("POST", "/v1/events", wrap(withData(`{"t":"${filler}"}`)))).status,
    ).toBe(202);
    const over = await shop.call("POST", "/v1/events", wrap(withData(`{"t":"${filler}x"}`)));
    expectProblem(over, 413, "payload_too_large", "limit of 1048576");
  });

  test("a full request of escapes stays within D1's limit on a value", async () => {
    const shop = await tenant();
    expect(await shop.publishMany(5, { data: { t: '"'.repeat(524_000) } })).toHaveLength(5);
  });

  test.each([
    ["size", " ", 413, "payload_too_large"],
    ["depth", "[", 400, "invalid_request"],
  ])("an endless body is refused for its %s, unread", async (_, character, status, code) => {
    let pulled = 0;
    const pull = (controller) => {
      pulled += 4096;
      controller.enqueue(new TextEncoder().encode(character.repeat(4096)));
    };
    expectProblem(
      await (await tenant()).call("POST", "/v1/events", new ReadableStream({ pull })),
      status,
      code,
    );
    expect(pulled).toBeLessThan(status === 413 ? 5 * MIB + 20_000 : 20_000);
  });

  test("data may have 100 levels, alone or in a batch", async () => {
    const shop = await tenant();
    const nested = (levels) => withData(`${'{"[":'.repeat(levels)}1${"}".repeat(levels)}`);
    for (const [path, wrap] of [
      ["/v1/events", String],
      ["/v1/events/batch", (item) => `{"events":[${item}]}`],
    ]) {
      await shop.post(path, wrap(nested(100)));
      expectProblem(
        await shop.call("POST", path, wrap(nested(101))),
        400,
        "invalid_request",
        "100 levels",
      );
    }
  });
});

test.each([
  ['{"type":"a.b","data":"x","data":{}}', "invalid_request", "data: appears twice"],
  ['{"type":"a.b","t\\u0079pe":"c","data":{}}', "invalid_request", "type: appears twice"],
  ['{"type":"a.b","data":[]}', "invalid_request", "data: must be a JSON object"],
  ['{"type":"a..b","data":{}}', "invalid_request", "type: must be dot-separated"],
  ['{"data":{}}', "invalid_request", "type: is required"],
  ['{"type":"a","data":{},"extra":1}', "invalid_request", "extra: unknown field"],
  ['{"type":"a","data":{},"created_at":"2026-02-30T00:00:00Z"}', "invalid_request", "created_at"],
  ['{"type":"a","data":{},"created_at":"2026-02-03 00:00:00"}', "invalid_request", "created_at"],
  ['{"type":"a","data":{},"created_at":"2026-02-03"}', "invalid_request", "created_at"],
  ['{"type":"a","data":{"n":1 2}}', "invalid_json", "not valid JSON"],
  [new Uint8Array([0x22, 0xe7, 0x22]), "invalid_json", "UTF-8"],
])("%s is a 400", async (body, code, detail) => {
  expectProblem(await (await tenant()).call("POST", "/v1/events", body), 400, code, detail);
});

test("a body that is not declared as JSON is a 415", async () => {
  const shop = await tenant();
  const response = await shop.call("POST", "/v1/events", event, { "content-type": "text/plain" });
  expectProblem(response, 415, "unsupported_media_type");
  await shop.post("/v1/events", event, { "content-type": "Application/JSON; charset=utf-8" });
});

test("an outbox may send a row again in any batch, with nulls for what it lacks", async () => {
  const shop = await tenant();
  const row = (id) => ({ id, type: "a.b", data: {}, reference: null, created_at: null });
  const replays = async (key, ...ids) => {
    const { data } = await shop.post(
      "/v1/events/batch",
      { events: ids.map(row) },
      { "idempotency-key": key },
    );
    return data.map(({ replayed }) => replayed);
  };
  expect(await replays("first", "a", "b")).toEqual([false, false]);
  expect(await replays("second", "a", "b", "c", null)).toEqual([true, true, false, false]);
  expect(await shop.post("/v1/events", row("a"))).toMatchObject({ replayed: true });
});

test("an over-nested item of a batch is named by its index", async () => {
  const item = (depth) => `{"type":"a","data":${'{"a":'.repeat(depth)}[1,2]${"}".repeat(depth)}}`;
  const { body } = await (await tenant()).call(
    "POST",
    "/v1/events/batch",
    `{"events":[${[1, 99, 100].map(item)}]}`,
  );
  expect(body.errors).toMatchObject([{ field: "events[2].data", index: 2 }]);
});
