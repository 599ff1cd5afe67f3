import { abortAllDurableObjects, runInDurableObject } from "cloudflare:test";
import { describe, expect, test, vi } from "vitest";
import { MINUTE, SECOND } from "../../src/lib/time.js";
import { tenant } from "../support/api.js";
import {
  advance,
  alarmOf,
  deliverWake,
  fireAlarm,
  settle,
  skip,
  stubOf,
  until,
} from "../support/clock.js";
import { d1, resetCounts, rows, seed } from "../support/d1.js";
import { setEnv } from "../support/env.js";

const spyOnStorage = (id, pick) =>
  runInDurableObject(stubOf(id), (_, { storage }) => ({ spy: vi.spyOn(...pick(storage)) }));

test("a lone event is sent from its wake, after one round trip to D1, and sets no alarm", async () => {
  const shop = await tenant();
  let queriesBefore;
  const { id } = await shop.endpoint(() => {
    queriesBefore = d1.queries;
    return 200;
  });
  const { spy: setAlarm } = await spyOnStorage(id, (storage) => [storage, "setAlarm"]);
  await shop.publish();
  resetCounts();
  await deliverWake(id);
  expect([queriesBefore, d1.queries]).toEqual([1, 2]);
  expect(await shop.deliveries()).toMatchObject([{ status: "delivered" }]);
  expect(setAlarm).not.toHaveBeenCalled();
});

test("a wake sends at once beside a waiting retry, and leaves its alarm", async () => {
  const shop = await tenant();
  const { id, host } = await shop.endpoint(({ id }) => (id === "fails" ? 500 : 200));
  await shop.publish({ id: "fails" });
  await settle();
  const retryAt = await alarmOf(id);
  await shop.publish({ id: "next" });
  await deliverWake(id);
  expect(host.ids()).toEqual(["fails", "next"]);
  expect(await alarmOf(id)).toBe(retryAt);
});

test("work that lasts keeps a safety alarm, which finishes it after a crash", async () => {
  const shop = await tenant();
  const timers = vi.spyOn(globalThis, "setTimeout");
  let isCrashed = false;
  const { id, host } = await shop.endpoint(async () => {
    // The invocation's first timer is the one that sets the alarm, after a second.
    if (!isCrashed) await timers.mock.calls.find(([, delay]) => delay === SECOND)[0]();
    await until(() => isCrashed);
    return 200;
  });
  await shop.publish();
  timers.mockClear();
  const work = Promise.allSettled([deliverWake(id)]);
  await until(() => host.open === 1);
  expect(await alarmOf(id)).toBe(Date.now() + 30 * SECOND);
  skip(30 * SECOND);
  await fireAlarm(id);
  expect(await alarmOf(id)).toBe(Date.now() + 30 * SECOND);

  await abortAllDurableObjects();
  isCrashed = true;
  await work;
  await advance(MINUTE);
  expect(await shop.deliveries()).toMatchObject([{ status: "delivered" }]);
});

test("under strict order, an instance that has been replaced sends no more", async () => {
  const shop = await tenant();
  const { id, host } = await shop.endpoint(200, { ordering: "strict" });
  await shop.publish();
  await settle();
  const { spy: exec } = await spyOnStorage(id, (storage) => [storage.sql, "exec"]);
  const sign = crypto.subtle.sign.bind(crypto.subtle);
  vi.spyOn(crypto.subtle, "sign").mockImplementationOnce((...args) => {
    exec.mockImplementationOnce(() => {
      throw new Error("this Durable Object instance is no longer active");
    });
    return sign(...args);
  });
  await shop.publish();
  await deliverWake(id);
  expect(exec.mock.results.map(({ type }) => type)).toContain("throw");
  expect(host.requests).toHaveLength(1);
});

describe.each([
  ["free", 48],
  ["paid", 200],
])("on the %s plan", (PLAN, mostRepeated) => {
  test("two requests that hang hold two of four slots, and the other 298 go on", async () => {
    setEnv({ PLAN });
    const shop = await tenant();
    const { host } = await shop.endpoint(
      async (_, { requests }) => {
        if ([3, 70].includes(requests.length)) await until(() => requests.length === 300);
        return 200;
      },
      { max_in_flight: 4 },
    );
    const ids = [];
    while (ids.length < 300) ids.push(...(await shop.publishMany(100)));
    await settle();
    expect(host.ids()).toEqual(ids);
    expect(host.mostAtOnce).toBeLessThanOrEqual(4);
    expect(await shop.deliveries("status=pending")).toEqual([]);
  });

  test(`a crash could repeat ${mostRepeated} requests at most, however slow D1 is`, async () => {
    setEnv({ PLAN });
    const shop = await tenant();
    const { id, host } = await shop.endpoint(200, { max_in_flight: 6 });
    await seed(shop, id, 700, "queued");
    let [recorded, mostUnrecorded] = [0, 0];
    d1.stall = async (sql) => {
      if (!sql.includes("attempt_stats")) return;
      for (let seen = -1; seen < host.requests.length; await scheduler.wait(0)) {
        seen = host.requests.length;
        [{ recorded }] = await rows(
          "SELECT count(*) AS recorded FROM deliveries WHERE endpoint_id = ? AND state = 'delivered'",
          id,
        );
      }
      mostUnrecorded = Math.max(mostUnrecorded, host.requests.length - recorded);
    };
    await deliverWake(id);
    await settle();
    expect(new Set(host.ids()).size).toBe(700);
    expect(host.requests).toHaveLength(700);
    expect(mostUnrecorded).toBeGreaterThan(mostRepeated * 0.75);
    expect(mostUnrecorded).toBeLessThanOrEqual(mostRepeated);
  });
});
