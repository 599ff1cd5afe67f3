import { abortAllDurableObjects } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/lib/time.js";
import { admin, expectProblem, noticesAbout, tenant } from "../support/api.js";
import {
  advance,
  alarmOf,
  cron,
  runNext,
  settle,
  skip,
  tablesIn,
  until,
} from "../support/clock.js";
import { d1, failOnce, failQueries, rows } from "../support/d1.js";
import { setEnv } from "../support/env.js";
import { logged } from "../support/logs.js";
import { network } from "../support/network.js";

test("D1 fails right after a 200: it is recorded later, and not sent again, even across a restart", async () => {
  const shop = await tenant();
  const { host, path } = await shop.endpoint(() => {
    failQueries(/./, "before");
    return 200;
  });
  await shop.publish();
  await advance(MINUTE);
  await abortAllDurableObjects();
  await advance(5 * MINUTE);
  d1.fault = null;
  await advance(MINUTE);
  expect(host.requests).toHaveLength(1);
  expect(await shop.deliveries()).toMatchObject([{ status: "delivered", attempt_count: 1 }]);
  expect(await shop.get(`${path}/inspect`)).toMatchObject({
    state: "idle",
    consecutive_failures: 0,
  });
});

test("a record whose answer is lost is counted once, and so is its notice", async () => {
  const shop = await tenant({ policy: { retry_schedule: [] } });
  const { path } = await shop.endpoint(500);
  await shop.publish();
  failOnce(/attempt_stats/, "after");
  await advance(MINUTE);
  expect(logged("dispatcher.fault")).toHaveLength(1);
  expect((await shop.deliveries())[0].attempts).toHaveLength(1);
  expect((await shop.get(`${path}/stats`)).data.at(-1).attempts).toBe(1);
  expect((await shop.get(`${path}/inspect`)).consecutive_failures).toBe(1);
  expect(await noticesAbout(shop)).toHaveLength(1);
});

const OUTAGES = {
  storage: () => failQueries(/bulk_changes/, "before"),
  resolver() {
    network.resolverDown = true;
    return () => Object.assign(network, { resolverDown: false });
  },
  secret: () => setEnv({ SECRETS_KEY: "another-key-of-the-right-length-012345" }),
};

test.each(Object.keys(OUTAGES))(
  "a %s fault costs no attempt, and outlasts the deadline harmlessly",
  async (kind) => {
    const policy = { disable_after_failures: 1, disable_after_seconds: 600, retry_schedule: [120] };
    const shop = await tenant({ policy });
    const { host, path } = await shop.endpoint(500);
    await shop.publish();
    await settle();
    await abortAllDurableObjects();

    const end = OUTAGES[kind]();
    await advance(HOUR / 2);
    end();
    expect(await shop.get(`${path}/inspect`)).toMatchObject({
      waiting_for: kind,
      consecutive_failures: 1,
    });
    expect(host.requests).toHaveLength(1);

    host.answer = 200;
    await advance(MINUTE);
    expect(await shop.get(path)).toMatchObject({ status: "enabled", failing_since: null });
    expect(await shop.deliveries()).toMatchObject([{ status: "delivered", attempt_count: 2 }]);
  },
);

test("a dispatcher keeps re-arming through a long outage", async () => {
  const shop = await tenant();
  const { id } = await shop.endpoint();
  await shop.publish();
  failQueries(/./, "before");
  for (let i = 0; i < 12; i++) {
    skip(DAY);
    await runNext(id);
  }
  expect(await alarmOf(id)).toBe(Date.now() + MINUTE);
});

test.each([
  ["PATCH", "", { description: "new" }],
  ["POST", "/disable"],
  ["POST", "/rotate-secret"],
  ["POST", "/finish-rotation"],
  ["DELETE", ""],
])("%s %s is a 503 until the dispatcher confirms", async (method, action, body) => {
  const shop = await tenant();
  const { path } = await shop.endpoint();
  const real = env.ENDPOINTS;
  let refreshes = 0;
  const refresh = (id, placement) =>
    ++refreshes === 1
      ? Promise.reject(new Error("reset"))
      : real.getByName(id).refresh(id, placement);
  setEnv({ ENDPOINTS: { getByName: () => ({ refresh }) } });
  expectProblem(await shop.call(method, path + action, body), 503, "dispatcher_unavailable");
  expect((await shop.call(method, path + action, body)).status).toBe(200);
  expect(refreshes).toBe(2);
});

test.each(Object.keys(OUTAGES))("the time of a %s fault is added to the deadline", async (kind) => {
  const policy = {
    disable_after_failures: 1,
    disable_after_seconds: 600,
    retry_schedule: [60, 3600],
    jitter: 0,
  };
  const shop = await tenant({ policy });
  const { path } = await shop.endpoint(500);
  await shop.publish();
  await settle();
  await abortAllDurableObjects();
  const end = OUTAGES[kind]();
  await advance(20 * MINUTE);
  end();
  await advance(8 * MINUTE);
  expect((await noticesAbout(shop)).map(({ type }) => type)).toEqual(["endpoint.failing"]);
  await advance(2 * MINUTE);
  expect((await shop.get(path)).status).toBe("disabled");
});

test("an endpoint whose insert lost its answer is returned, so no retry makes a second", async () => {
  const shop = await tenant();
  failOnce(/insert into "endpoints"/, "after");
  const { id } = await shop.endpoint();
  expect((await shop.get("/v1/endpoints")).data).toMatchObject([{ id }]);
});

test("an outcome held across a restore of D1 is not taken for a later event's", async () => {
  const shop = await tenant();
  const { id, host } = await shop.endpoint();
  const before = await shop.publish();
  failOnce(/attempt_stats/, "before");
  await runNext(id);
  await rows("DELETE FROM deliveries WHERE endpoint_id = ?", id);
  await rows("DELETE FROM events WHERE id = ?", before.id);
  await rows("UPDATE sqlite_sequence SET seq = seq - 1 WHERE name = 'events'");
  const after = await shop.publish();
  await advance(MINUTE);
  expect(host.ids()).toEqual([before.id, after.id]);
});

test("a success ends a streak whose record lost its answer", async () => {
  const shop = await tenant({ policy: { retry_schedule: [] } });
  const { path } = await shop.endpoint(
    async ({ id }) => {
      // The failure is recorded along with the fetch that the third event brings about.
      if (id === "fails") return 500;
      await shop.publish({ type: "other" });
      await until(() => d1.faultsFired === 1);
      return 200;
    },
    { max_in_flight: 2 },
  );
  for (const id of ["fails", "succeeds"]) await shop.publish({ id });
  failOnce(/SET failures/, "after");
  await settle();
  await shop.post(`${path}/disable`);
  await advance(MINUTE);
  expect(await shop.get(path)).toMatchObject({ failing_since: null });
});

test("a request that ends after its tenant was erased leaves nothing behind", async () => {
  const shop = await tenant();
  const { id } = await shop.endpoint(async () => {
    await admin.delete(`/v1/tenants/${shop.id}`);
    await cron();
    failQueries(/attempt_stats/, "before");
    return 500;
  });
  await shop.publish();
  await settle();
  expect([await tablesIn(id), await alarmOf(id)]).toEqual([[], null]);
});
