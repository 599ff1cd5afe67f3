import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, test } from "vitest";
import { DAY, HOUR } from "../../src/lib/time.js";
import { admin, keyFor, tenant } from "../support/api.js";
import {
  alarmOf,
  deliverWake,
  fireAlarm,
  runKeepers,
  settle,
  skip,
  triggerCron,
} from "../support/clock.js";
import { watchCouriers } from "../support/couriers.js";
import { d1, resetCounts, rows, seed } from "../support/d1.js";
import { mailbox, setEnv } from "../support/env.js";
import { network } from "../support/network.js";
import { oauthEndpoint, tokenServer } from "../support/oauth.js";

/* Local workerd doesn't enforce a plan's limits on one invocation, so these tests count. */

const MIB = 1024 * 1024;
const LIMITS = { free: { fetches: 50, queries: 50 }, paid: { fetches: 10_000, queries: 1000 } };

let couriers;
beforeEach(() => {
  couriers = watchCouriers();
});

async function withinLimits(invoke) {
  resetCounts();
  network.fetches = 0;
  const callsBefore = couriers.calls;
  const result = await invoke();
  expect(network.fetches, "fetches").toBeLessThanOrEqual(LIMITS[env.PLAN].fetches);
  expect(couriers.calls - callsBefore, "calls to couriers").toBeLessThanOrEqual(
    LIMITS[env.PLAN].fetches,
  );
  expect(Math.max(0, ...Object.values(couriers.mostByObject)), "open requests").toBeLessThanOrEqual(
    6,
  );
  expect(d1.queries, "D1 queries").toBeLessThanOrEqual(LIMITS[env.PLAN].queries);
  expect(d1.largestBytes, "bytes from D1").toBeLessThan(3 * MIB);
  return result;
}

/** Runs an endpoint's wake, and then each of its alarms in turn, for an hour at most. */
async function drain(id) {
  const until = Date.now() + HOUR;
  await withinLimits(() => deliverWake(id));
  for (let at = await alarmOf(id); at !== null && at < until; at = await alarmOf(id)) {
    skip(Math.max(0, at - Date.now()));
    await withinLimits(() => fireAlarm(id));
  }
}

describe.each(Object.keys(LIMITS))("on the %s plan", (PLAN) => {
  beforeEach(() => void setEnv({ PLAN }));

  test("the largest batch, to the most endpoints, and its replay", async () => {
    const shop = await tenant({ policy: { max_endpoints: 100 } });
    for (let count = 0; count < 100; count++) await shop.endpoint();
    const events = Array.from({ length: 100 }, (_, id) => ({
      id: `e${id}`,
      type: "a.b",
      data: { text: "é".repeat(5000) },
    }));
    for (const replayed of [false, true]) {
      const { data } = await withinLimits(() => shop.post("/v1/events/batch", { events }));
      expect(data.at(-1)).toMatchObject({ deliveries: 100, replayed });
    }
    await withinLimits(() => shop.get("/v1/deliveries?limit=100"));
    await withinLimits(() => admin.put(`/v1/tenants/${shop.id}`, { policy: { jitter: 0 } }));
    await withinLimits(() => admin.delete(`/v1/tenants/${shop.id}`));
  });

  test("a batch across 100 tenants", async () => {
    const events = [];
    for (let count = 0; count < 100; count++) {
      events.push({
        type: "a.b",
        data: {},
        tenant_id: (await admin.put(`/v1/tenants/${PLAN}-${count}`, {})).id,
      });
    }
    const platform = await keyFor({ kind: "platform", scopes: ["events:write"] });
    expect(
      (await withinLimits(() => platform.post("/v1/events/batch", { events }))).data,
    ).toHaveLength(100);
  });

  test.each([
    ["a healthy receiver", 200, {}, 300],
    ["a name that is looked up for every send", 200, {}, 0],
    ["strict order", 200, { ordering: "strict" }, 300],
    ["six at once", 200, { max_in_flight: 6 }, 0],
    ["48 at once", () => scheduler.wait(0).then(() => 200), { max_in_flight: 48 }, 0],
    ["batches", 200, { batch: { max_events: 2 } }, 0],
    ["batches in strict order", 200, { batch: { max_events: 3 }, ordering: "strict" }, 300],
    ["batches that are all refused", 422, { batch: { max_events: 50 }, max_in_flight: 48 }, 300],
    ["a rate limit", 200, { rate_limit: 100 }, 300],
    ["a slow receiver", () => skip(1100) ?? 200, {}, 300],
    ["failures that each raise a notice", 500, { ordering: "strict" }, 300],
  ])("a backlog, with %s", async (_, answer, settings, ttl) => {
    mailbox();
    const policy = { retry_schedule: [], disable_after_seconds: 60 };
    const shop = await tenant({ policy, contact_email: "loja@example.com" });
    const { id, host } = await shop.endpoint(answer, settings);
    network.zones.set(host.hostname, { A: ["93.184.216.34"], ttl });
    skip(HOUR);
    await seed(shop, id, 200, "queued");
    await shop.publish();
    await drain(id);
    const sent = host.requests.flatMap(({ body }) => JSON.parse(body).events ?? JSON.parse(body));
    expect(new Set(sent.map((event) => event.id)).size).toBe(201);
  });

  test("a backlog that takes more queries than an invocation may make", async () => {
    const shop = await tenant();
    const { id, host } = await shop.endpoint(200, { ordering: "strict" });
    await seed(shop, id, LIMITS[PLAN].queries + 10, "queued");
    await drain(id);
    expect(host.requests).toHaveLength(LIMITS[PLAN].queries + 10);
  });

  test("a backlog for a name that needs the longest look-up each time", async () => {
    const shop = await tenant({ policy: { retry_schedule: [] } });
    const { id, host } = await shop.endpoint();
    network.zones.set(host.hostname, { status: 2 });
    skip(HOUR);
    await shop.publishMany(60);
    await drain(id);
    expect(await shop.deliveries("status=exhausted")).toHaveLength(60);
  });

  test("a backlog that needs a new token and two slow look-ups for each request", async () => {
    const shop = await tenant();
    const { id, host, tokens } = await oauthEndpoint(shop, {}, tokenServer({ expires_in: 1 }));
    host.answer = () => skip(1000) ?? 200;
    for (const { hostname } of [host, tokens]) {
      let queries = 0;
      // The first two queries of each look-up fail, so that it takes all five.
      const silent = () => queries++ % 4 < 2;
      network.zones.set(hostname, { A: ["93.184.216.34"], ttl: 0, silent });
    }
    skip(HOUR);
    await shop.publishMany(20);
    await drain(id);
    expect([host.requests.length, tokens.requests.length]).toEqual([20, 20]);
  });

  test("a full page of the largest events is read a few at a time", async () => {
    const shop = await tenant();
    const { id, host } = await shop.endpoint();
    for (let count = 0; count < 20; count++)
      await shop.publishMany(3, { data: { text: "x".repeat(MIB - 11) } });
    await drain(id);
    expect(host.requests).toHaveLength(60);
    expect(await withinLimits(() => shop.get("/v1/events?limit=100"))).toMatchObject({
      has_more: true,
    });
    await withinLimits(() => shop.get("/v1/deliveries?limit=100"));
  });
});

test("a keeper stays within the limits, with more work than one invocation can do for every task", async () => {
  setEnv({ PLAN: "free" });
  const box = mailbox();
  box.down = true;
  const old = await tenant({
    policy: { retention_days: 1, max_endpoints: 100 },
    contact_email: "loja@example.com",
  });
  const doomed = await tenant();
  for (let count = 0; count < 60; count++) await old.endpoint(410);
  await old.publish();
  await settle();
  await seed(old, (await old.endpoint()).id, 30_000, "delivered");
  await seed(doomed, (await doomed.endpoint()).id, 30_000, "queued");
  await admin.delete(`/v1/tenants/${doomed.id}`);
  setEnv({
    SECRETS_KEY_PREVIOUS: env.SECRETS_KEY,
    SECRETS_KEY: "another-key-of-the-right-length-012345",
  });
  box.down = false;
  skip(DAY + HOUR);

  const left = () =>
    rows(
      `SELECT 1 FROM tenants WHERE status = 'deleting' UNION ALL SELECT 1 FROM owed_mail
       UNION ALL SELECT 1 FROM events WHERE tenant_id = ? AND id GLOB 'seed*' LIMIT 1`,
      old.id,
    );
  let runs = 0;
  await withinLimits(triggerCron);
  await runKeepers((invoke) => {
    runs++;
    return withinLimits(invoke);
  });
  expect(runs).toBeGreaterThan(1);
  expect(runs).toBeLessThanOrEqual(40);
  expect(await left()).toEqual([]);
  expect(await admin.get("/v1/admin/encryption")).toMatchObject({ remaining: 0 });
});
