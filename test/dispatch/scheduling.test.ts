import { abortAllDurableObjects } from "cloudflare:test";
import { describe, expect, test } from "vitest";
import { HOUR, iso, MINUTE, SECOND } from "../../src/lib/time.js";
import { tenant } from "../support/api.js";
import {
  advance,
  alarmOf,
  cron,
  deliverWake,
  fireAlarm,
  heldWakes,
  loseAlarm,
  settle,
  skip,
} from "../support/clock.js";
import { d1, failQueries, rows, seed } from "../support/d1.js";
import { setEnv } from "../support/env.js";
import { inTurn } from "../support/network.js";

const failsFor =
  (...ids) =>
  (request) =>
    ids.includes(request.id) ? 500 : 200;

test("first attempts leave one at a time, in publish order, past one that fails", async () => {
  const shop = await tenant();
  const { host } = await shop.endpoint(inTurn(200, 500, 200));
  const ids = [...(await shop.publishMany(100)), ...(await shop.publishMany(30))];
  await settle();
  expect(host.ids()).toEqual(ids);
  expect(host.mostAtOnce).toBe(1);
});

test("a retry due in a minute fires then, and alone, beside one due in six hours", async () => {
  const shop = await tenant({ policy: { retry_schedule: [60], jitter: 0 } });
  const later = () => new Response(null, { status: 503, headers: { "retry-after": "21600" } });
  const { host } = await shop.endpoint((request) => (request.id === "soon" ? 500 : later()));
  await shop.publish({ id: "soon" });
  await settle();
  await shop.publish({ id: "late" });
  await advance(MINUTE - SECOND);
  expect(host.ids()).toEqual(["soon", "late"]);
  await advance(2 * SECOND);
  expect(host.ids()).toEqual(["soon", "late", "soon"]);
  await advance(6 * HOUR);
  expect(host.ids()).toEqual(["soon", "late", "soon", "late"]);
});

test("an alarm that fires early or twice sends nothing extra", async () => {
  const shop = await tenant();
  const { id, host } = await shop.endpoint(500);
  await shop.publish();
  await settle();
  const due = await alarmOf(id);
  await fireAlarm(id);
  await fireAlarm(id);
  expect(host.requests).toHaveLength(1);
  expect(await alarmOf(id)).toBe(due);
});

test.each([
  ["a quick receiver", 0, {}],
  ["a slow receiver", 15 * SECOND, {}],
  ["a rate limit", 0, { rate_limit: 10 }],
])("due retries and first attempts take turns, with %s", async (_, duration, settings) => {
  const shop = await tenant();
  const { id, host } = await shop.endpoint(() => skip(duration) ?? 200, settings);
  await seed(shop, id, 5, "retry");
  await shop.publishMany(5);
  await advance(HOUR);
  expect(
    host
      .ids()
      .map((id) => id[0])
      .join(""),
  ).toBe("se".repeat(5));
});

test("an event published during a send is not missed", async () => {
  const shop = await tenant();
  const { host } = await shop.endpoint(async ({ id }) => {
    if (id === "first") await shop.publish({ id: "second" });
    return 200;
  });
  await shop.publish({ id: "first" });
  await settle();
  expect(host.ids()).toEqual(["first", "second"]);
});

test("outcomes are recorded every second while a slow receiver works through a page", async () => {
  const shop = await tenant();
  const recorded = [];
  const { id } = await shop.endpoint(async () => {
    recorded.push(
      (await rows("SELECT 1 FROM deliveries WHERE endpoint_id = ? AND state = 'delivered'", id))
        .length,
    );
    skip(600);
    return 200;
  });
  await shop.publishMany(30);
  await settle();
  expect(recorded).toHaveLength(30);
  expect(Math.max(...recorded.map((count, sent) => sent - count))).toBe(1);
});

describe("the sweep", () => {
  test("makes up for a lost wake", async () => {
    const shop = await tenant();
    const { host } = await shop.endpoint();
    const restore = setEnv({
      ENDPOINTS: { getByName: () => ({ wake: () => Promise.reject(new Error("lost")) }) },
    });
    const { id } = await shop.publish();
    restore();
    await advance(MINUTE);
    expect(host.requests).toEqual([]);
    await cron();
    await settle();
    expect(host.ids()).toEqual([id]);
  });

  test("makes up for a lost alarm, and leaves a waiting or disabled endpoint alone", async () => {
    const shop = await tenant({ profile: "loja" });
    const [waiting, disabled] = [await shop.endpoint(inTurn(500, 200)), await shop.endpoint()];
    await shop.post(`${disabled.path}/disable`);
    await shop.publish();
    await settle();
    await loseAlarm(waiting.id);
    await cron();
    expect([heldWakes.has(waiting.id), heldWakes.has(disabled.id)]).toEqual([false, false]);
    skip(MINUTE);
    await cron();
    await settle();
    expect(waiting.host.requests).toHaveLength(2);
  });
});

test("a pending retry survives a restart", async () => {
  const shop = await tenant();
  await shop.endpoint(inTurn(500, 200));
  await shop.publish();
  await settle();
  await abortAllDurableObjects();
  await advance(MINUTE);
  expect(await shop.deliveries()).toMatchObject([{ status: "delivered", attempt_count: 2 }]);
});

describe("strict ordering", () => {
  const policy = { retry_schedule: [60, 60], jitter: 0 };

  test("holds later deliveries until a failing one is exhausted", async () => {
    const shop = await tenant({ policy });
    const { host } = await shop.endpoint(failsFor("b"), { ordering: "strict" });
    for (const id of ["a", "b", "c"]) await shop.publish({ id });
    await settle();
    expect(host.ids()).toEqual(["a", "b"]);
    await advance(HOUR);
    expect(host.ids()).toEqual(["a", "b", "b", "b", "c"]);
  });

  test("goes on when the one in the way is canceled, and lets a test through meanwhile", async () => {
    const shop = await tenant({ policy });
    const { host, path } = await shop.endpoint(failsFor("a"), { ordering: "strict" });
    for (const id of ["a", "b"]) await shop.publish({ id });
    await settle();
    const { event_id } = await shop.post(`${path}/test`);
    await settle();
    await shop.post(`/v1/deliveries/${(await shop.deliveries("event_id=a"))[0].id}/cancel`);
    await settle();
    expect(host.ids()).toEqual(["a", event_id, "b"]);
  });

  test("is left alone by the sweep until the retry in the way is due", async () => {
    const shop = await tenant({ policy });
    const { id, host } = await shop.endpoint(inTurn(500, 200), { ordering: "strict" });
    await shop.publishMany(2);
    await settle();
    await loseAlarm(id);
    await cron();
    expect(heldWakes.has(id)).toBe(false);
    skip(MINUTE);
    await cron();
    await settle();
    expect(host.requests).toHaveLength(3);
  });

  test("sends nothing until the last outcome is recorded", async () => {
    const shop = await tenant();
    const { host } = await shop.endpoint(200, { ordering: "strict" });
    const ids = await shop.publishMany(3);
    failQueries(/attempt_stats/, "before");
    await advance(MINUTE);
    expect(host.ids()).toEqual([ids[0]]);
    d1.fault = null;
    await advance(2 * MINUTE);
    expect(host.ids()).toEqual(ids);
  });
});

describe("max_in_flight", () => {
  test("is reached and never passed", async () => {
    const shop = await tenant();
    const gate = Promise.withResolvers();
    const answer = (_, host) => {
      if (host.open === 4) gate.resolve(200);
      return gate.promise;
    };
    const { host } = await shop.endpoint(answer, { max_in_flight: 4 });
    const ids = await shop.publishMany(60);
    await settle();
    expect(host.ids()).toEqual(ids);
    expect(host.mostAtOnce).toBe(4);
  });

  test("lets a new event pass a request that hangs", async () => {
    const shop = await tenant();
    const gate = Promise.withResolvers();
    const answer = async ({ id }) => {
      if (id === "slow") await shop.publish({ id: "quick" });
      else gate.resolve(200);
      return gate.promise;
    };
    const { host } = await shop.endpoint(answer, { max_in_flight: 2 });
    await shop.publish({ id: "slow" });
    await settle();
    expect(host.ids()).toEqual(["slow", "quick"]);
  });
});

test.each([1, 2.5, 40])("no second holds more than a rate_limit of %d", async (rate_limit) => {
  const shop = await tenant();
  const { host, path } = await shop.endpoint(200, { rate_limit });
  await shop.publishMany(rate_limit * 2 + 3);
  await settle();
  expect(await shop.get(`${path}/inspect`)).toMatchObject({
    state: "throttled",
    waiting_for: "throttle",
  });
  await abortAllDurableObjects();
  await advance(5 * SECOND);
  const times = host.requests.map(({ at }) => at);
  expect(times).toHaveLength(rate_limit * 2 + 3);
  const busiest = Math.max(
    ...times.map((start) => times.filter((at) => at >= start && at < start + SECOND).length),
  );
  expect(busiest).toBeLessThanOrEqual(Math.ceil(rate_limit));
  expect(busiest).toBeGreaterThanOrEqual(rate_limit * 0.9);
});

test("inspect shows what the dispatcher waits for, and changes nothing", async () => {
  const shop = await tenant({ profile: "loja" });
  let during;
  const { id, path } = await shop.endpoint(async () => {
    during = await shop.get(`${path}/inspect`);
    return 500;
  });
  expect(await shop.get(`${path}/inspect`)).toMatchObject({
    state: "idle",
    alarm_at: null,
    pending: 0,
  });
  expect(await alarmOf(id)).toBeNull();
  await shop.publish();
  await settle();
  expect(during).toMatchObject({ state: "sending", in_flight: 1 });
  expect(await shop.get(`${path}/inspect`)).toEqual({
    state: "waiting",
    waiting_for: "delivery",
    alarm_at: iso(Date.now() + MINUTE),
    in_flight: 0,
    pending: 1,
    next_attempt_at: iso(Date.now() + MINUTE),
    consecutive_failures: 1,
    failing_since: iso(Date.now()),
    disable_at: null,
    last_success_at: null,
    last_error: "http_status",
  });
});

test("a throttled endpoint reads no more than it may send, and publishes cost it no alarms", async () => {
  const shop = await tenant();
  const { id, host } = await shop.endpoint(200, { rate_limit: 20 });
  await shop.publishMany(100);
  await advance(2 * SECOND);
  await deliverWake(id);
  const throttleEnds = await alarmOf(id);
  for (let count = 0; count < 3; count++) {
    await shop.publish();
    await deliverWake(id);
    expect(await alarmOf(id)).toBe(throttleEnds);
  }
  const sent = host.requests.length;
  const { event_id } = await shop.post(`/v1/endpoints/${id}/test`);
  await advance(SECOND);
  expect(host.ids().slice(sent, sent + 3)).toContain(event_id);
});
