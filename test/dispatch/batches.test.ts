import { abortAllDurableObjects, runInDurableObject } from "cloudflare:test";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";
import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../src/lib/time.js";
import { noticesAbout, tenant } from "../support/api.js";
import { advance, alarmOf, cron, deliverWake, settle, stubOf } from "../support/clock.js";
import { d1, dump, failQueries, resetCounts, seed } from "../support/d1.js";
import { setEnv } from "../support/env.js";
import { inTurn } from "../support/network.js";
import { orderData } from "../support/orders.js";
import { move, tenantIn, useShards } from "../support/shards.js";

const MIB = 1024 * 1024;
const of = (max_events, more) => ({ batch: { max_events, ...more } });
const idsIn = ({ body }) => JSON.parse(body).events.map(({ id }) => id);
const sizesAt = (host) => host.requests.map((request) => idsIn(request).length);

test.each(["standard", "svix"])(
  "under %s a batch holds the envelopes byte for byte, in order, and is signed",
  async (profile) => {
    const shop = await tenant({ profile });
    const { host, secret, batch } = await shop.endpoint(200, of(3));
    expect(batch).toEqual({ max_events: 3, max_wait_seconds: 0 });
    const data = ['{"n":9007199254740993,"p":2.50}', JSON.stringify(orderData(5000, 1)), '"ção"'];
    for (const text of data) await shop.post("/v1/events", `{"type":"a.b","data":{"x":${text}}}`);
    await settle();

    const [{ body, headers }] = host.requests;
    const envelopes = body.slice('{"events":['.length, -2);
    expect((await shop.call("GET", "/v1/events?order=asc")).text).toContain(envelopes);
    for (const text of data) expect(envelopes).toContain(`"data":{"x":${text}}}`);
    const entries = Object.entries(headers).map(([name, value]) => [
      name.replace("svix", "webhook"),
      value,
    ]);
    const standard = Object.fromEntries(entries);
    expect(new Webhook(secret).verify(body, standard).events).toHaveLength(3);
    expect(standard["webhook-id"]).toMatch(/^bat_[0-9a-f]{32}$/);
    const attempt = { status_code: 200, batch_id: standard["webhook-id"], batch_size: 3 };
    expect(await shop.deliveries()).toMatchObject(
      Array(3).fill({ status: "delivered", attempts: [attempt] }),
    );
  },
);

test("under qorvie a batch is signed like any body", async () => {
  const shop = await tenant({ profile: "qorvie" });
  const { host, secret } = await shop.endpoint(200, of(2));
  await shop.publishMany(2, { type: "cobranca.paga" });
  await settle();
  const [{ body, headers }] = host.requests;
  const signature = headers["qorviepay-signature"];
  const provider = Stripe.createSubtleCryptoProvider();
  expect(
    await Stripe.webhooks.signature.verifyHeaderAsync(body, signature, secret, 300, provider),
  ).toBe(true);
  expect(headers).toMatchObject({
    "qorviepay-event-id": expect.stringMatching(/^bat_/),
    "qorviepay-event-type": "batch",
  });
});

describe.each(["none", "strict"])("with ordering %s", (ordering) => {
  test("a backlog leaves in full batches, in order", async () => {
    const shop = await tenant();
    const { host } = await shop.endpoint(200, { ordering, ...of(30) });
    const ids = [];
    while (ids.length < 400) ids.push(...(await shop.publishMany(100)));
    await settle();
    expect(host.requests.flatMap(idsIn)).toEqual(ids);
    expect(sizesAt(host)).toEqual([...Array(13).fill(30), 10]);
  });

  test("a batch is 1 MiB at most, unless it holds one event", async () => {
    const shop = await tenant();
    const { host } = await shop.endpoint(200, { ordering, ...of(100) });
    const ids = [];
    for (const size of [400_000, 400_000, 400_000, MIB - 11, 10, 10])
      ids.push((await shop.publish({ data: { text: "x".repeat(size) } })).id);
    await settle();
    expect(host.requests.flatMap(idsIn)).toEqual(ids);
    expect(sizesAt(host)).toEqual([2, 1, 1, 2]);
    expect(host.requests.map(({ body }) => body.length > MIB)).toEqual([false, false, true, false]);
  });

  test("a failed batch counts once, and its events are retried together under the same id", async () => {
    const shop = await tenant();
    const { host, path } = await shop.endpoint(inTurn(500, 200), { ordering, ...of(10) });
    await shop.publishMany(10);
    await settle();
    expect(await shop.get(`${path}/inspect`)).toMatchObject({ consecutive_failures: 1 });
    await advance(MINUTE);
    const [first, second] = host.requests;
    expect(host.requests).toHaveLength(2);
    expect(second.body).toBe(first.body);
    expect(second.headers).toMatchObject({
      "webhook-id": first.headers["webhook-id"],
      "webhook-attempt": "2",
    });
  });

  test.each([400, 413, 422])("after a %i, one bad event exhausts no other", async (status) => {
    const policy = { retry_schedule: [], disable_after_failures: 2 };
    const shop = await tenant({ policy });
    const answer = (request) => (idsIn(request).includes(ids[10]) ? status : 200);
    const { host } = await shop.endpoint(answer, { ordering, ...of(16) });
    const ids = await shop.publishMany(40);
    await settle();

    expect(sizesAt(host)).toEqual([16, 8, 8, 4, 2, 2, 1, 1, 4, 16, 8]);
    const accepted = host.requests.filter((request) => answer(request) === 200).flatMap(idsIn);
    expect(accepted).toEqual(ids.toSpliced(10, 1));
    const [exhausted, ...others] = await shop.deliveries("status=exhausted");
    expect([exhausted.event_id, others]).toEqual([ids[10], []]);
    expect(exhausted.attempts.map(({ split, resent }) => [split, resent])).toEqual([
      ...Array(4).fill([true, undefined]),
      [undefined, undefined],
    ]);
    expect(await noticesAbout(shop)).toMatchObject([{ type: "delivery.exhausted" }]);
  });

  test("a batch waits until it is full, or its oldest event has waited long enough", async () => {
    const shop = await tenant();
    const { id, host } = await shop.endpoint(200, { ordering, ...of(5, { max_wait_seconds: 90 }) });
    const start = Date.now();
    await shop.publish();
    await advance(MINUTE);
    await shop.publish();
    await cron();
    await settle();
    expect([host.requests, await alarmOf(id)]).toEqual([[], start + 90 * SECOND]);
    await abortAllDurableObjects();
    await advance(30 * SECOND);
    expect(sizesAt(host)).toEqual([2]);

    await shop.publishMany(4);
    await settle();
    await shop.publishMany(3);
    await settle();
    expect(sizesAt(host)).toEqual([2, 5]);
    await advance(90 * SECOND);
    expect(sizesAt(host)).toEqual([2, 5, 2]);
  });
});

test("a split goes on where it was after a restart, and a split that is refused adds to no streak", async () => {
  const shop = await tenant();
  const { host, path } = await shop.endpoint(inTurn(422, 200), { ...of(4), rate_limit: 1 });
  await shop.publishMany(4);
  await settle();
  expect(await shop.get(path)).toMatchObject({ failing_since: null });
  await abortAllDurableObjects();
  await advance(MINUTE);
  expect(sizesAt(host)).toEqual([4, 2, 2]);
});

test("batches and a split carry over a move, and the audit has the setting", async () => {
  useShards();
  const shop = await tenantIn("SHARD_1");
  const { id, host, path } = await shop.endpoint(inTurn(422, 200), { rate_limit: 1 });
  await shop.patch(path, of(4));
  await shop.publishMany(4);
  await settle();
  await move(shop, "SHARD_2");
  await advance(MINUTE);
  expect(sizesAt(host)).toEqual([4, 2, 2]);
  const [{ changes }] = (await shop.get(`/v1/audit?target_id=${id}`)).data;
  expect(changes).toEqual({ batch: { old: null, new: { max_events: 4, max_wait_seconds: 0 } } });
});

test("under svix, abort-message ends only the event that it is said of alone", async () => {
  const shop = await tenant({ profile: "svix" });
  const abort = () =>
    new Response(null, { status: 500, headers: { "webhook-delivery": "abort-message" } });
  await shop.endpoint((request) => (idsIn(request).includes(ids[0]) ? abort() : 200), of(4));
  const ids = await shop.publishMany(4);
  await settle();
  expect(await shop.deliveries("status=exhausted")).toMatchObject([{ event_id: ids[0] }]);
  expect(await shop.deliveries("status=delivered")).toHaveLength(3);
});

test("under strict order, nothing passes a batch that failed", async () => {
  const shop = await tenant();
  const { host } = await shop.endpoint(inTurn(422, 500, 200), { ordering: "strict", ...of(4) });
  const ids = await shop.publishMany(6);
  await settle();
  expect(sizesAt(host)).toEqual([4, 2]);
  await advance(MINUTE);
  expect(host.requests.slice(2).flatMap(idsIn)).toEqual(ids);
});

test("a batch stops waiting at a failing endpoint's deadline, which it may yet avert", async () => {
  const policy = { retry_schedule: [], disable_after_failures: 1, disable_after_seconds: 3600 };
  const shop = await tenant({ policy });
  const { path } = await shop.endpoint(inTurn(500, 200), of(10, { max_wait_seconds: 300 }));
  await shop.publish();
  await advance(5 * MINUTE + HOUR - 2 * MINUTE);
  const { id } = await shop.publish();
  await advance(3 * MINUTE);
  expect(await shop.deliveries("status=delivered")).toMatchObject([{ event_id: id }]);
  expect(await shop.get(path)).toMatchObject({ status: "enabled", failing_since: null });
});

test("rate_limit counts requests", async () => {
  const shop = await tenant();
  const { host } = await shop.endpoint(200, { ...of(10), rate_limit: 1 });
  const start = Date.now();
  await shop.publishMany(30);
  await advance(MINUTE);
  expect(sizesAt(host)).toEqual([10, 10, 10]);
  expect(host.requests.map(({ at }) => Math.floor((at - start) / SECOND))).toEqual([0, 1, 2]);
});

test("a test event goes alone and at once, as a batch, and its response is kept", async () => {
  const shop = await tenant();
  const answer = () => new Response("thanks");
  const { host, path } = await shop.endpoint(answer, of(10, { max_wait_seconds: 300 }));
  await shop.publishMany(3);
  await shop.post(`${path}/test`);
  await settle();
  expect(host.requests.map(({ body }) => JSON.parse(body))).toMatchObject([
    { events: [{ type: "webhook.test" }] },
  ]);
  expect(await shop.deliveries("status=delivered")).toMatchObject([
    { attempts: [{ response_body: "thanks", batch_size: 1 }] },
  ]);
});

test("a withdrawn event is not left in the response that its batch got", async () => {
  const shop = await tenant();
  const { host } = await shop.endpoint(({ body }) => new Response(body), of(2));
  const { id } = await shop.publish({ data: { card: "a-private-number" } });
  await shop.publish();
  await settle();
  expect(sizesAt(host)).toEqual([2]);
  await shop.post(`/v1/events/${id}/withdraw`);
  expect(await dump()).not.toContain("a-private-number");
});

test("turning batches off sends what was waiting, each event by itself", async () => {
  const shop = await tenant();
  const { host, path } = await shop.endpoint(200, of(10, { max_wait_seconds: 300 }));
  const ids = await shop.publishMany(3);
  await settle();
  expect(await shop.patch(path, { batch: null })).toMatchObject({ batch: null });
  await settle();
  expect(host.ids()).toEqual(ids);
});

test.each([
  ["a short URL", ""],
  ["the longest URL", `/${"語".repeat(1900)}`],
])(
  "while D1 is down, the outcomes of batches fit in the dispatcher's row, with %s",
  async (_, tail) => {
    setEnv({ PLAN: "paid" });
    const shop = await tenant({ policy: { retry_schedule: [] } });
    const { id, host, path } = await shop.endpoint(500, { ...of(100), max_in_flight: 64 });
    await shop.patch(path, { url: host.url + tail });
    await settle();
    await seed(shop, id, 1500, "queued");
    const mend = failQueries(/INSERT INTO attempt_stats/, "before");
    await deliverWake(id);
    await advance(MINUTE);
    const { bytes, outcomes } = await runInDurableObject(stubOf(id), (_, { storage }) =>
      storage.sql
        .exec(
          "SELECT octet_length(json) AS bytes, json_array_length(json, '$.unrecorded') AS outcomes FROM memory",
        )
        .one(),
    );
    expect(outcomes).toBe(host.requests.flatMap(idsIn).length);
    expect(outcomes).toBeGreaterThanOrEqual(100);
    expect(outcomes).toBeLessThanOrEqual(1000);
    expect(bytes).toBeLessThan(2_000_000);
    mend();
    await abortAllDurableObjects();
    await advance(HOUR);
    expect(host.requests.flatMap(idsIn)).toHaveLength(1500);
  },
);

test("a batch that waits costs a publish one query and no write", async () => {
  const shop = await tenant();
  const { id } = await shop.endpoint(200, of(100, { max_wait_seconds: 300 }));
  await shop.publishMany(10);
  await settle();
  await shop.publish();
  resetCounts();
  await deliverWake(id);
  expect(d1).toMatchObject({ queries: 1, rowsWritten: 0 });
});
