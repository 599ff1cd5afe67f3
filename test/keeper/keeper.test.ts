import { abortAllDurableObjects } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, test } from "vitest";
import { DAY, HOUR } from "../../src/lib/time.js";
import { admin, keyFor, tenant } from "../support/api.js";
import { cron, fireKeeper, runKeepers, settle, skip, triggerCron } from "../support/clock.js";
import { d1, resetCounts, rows, rowsIn, seed } from "../support/d1.js";
import { mailbox, setEnv } from "../support/env.js";
import { logged } from "../support/logs.js";
import { startMove, tenantIn, useShards } from "../support/shards.js";

/** Counts calls to dispatchers, and makes none: the pool can't hold thousands of objects. */
function countWakes() {
  const calls = [];
  const call = (id) => async () => void calls.push(id);
  setEnv({
    ENDPOINTS: { getByName: (id) => ({ wake: call(id), refresh: call(id), erase: call(id) }) },
  });
  return calls;
}

/** Copies an endpoint until its tenant has `count`. */
const multiply = (shard, { id }, count) =>
  rowsIn(
    shard,
    `WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < ?2)
     INSERT INTO endpoints (id, tenant_id, environment, url, event_types, headers, secrets, ordering, max_in_flight, status, created_at)
     SELECT id || '_' || i, tenant_id, environment, url, event_types, '{}', '[]', ordering, 1, status, created_at
     FROM endpoints, n WHERE id = ?1`,
    id,
    count,
  );

const eventsOf = async (shop) =>
  (await rows("SELECT count(*) AS n FROM events WHERE tenant_id = ?", shop.id))[0].n;

async function erase(shops) {
  for (const { id } of shops) await admin.delete(`/v1/tenants/${id}`);
  setEnv({ KEEPERS: keeperNamespace });
  await cron();
}
const keeperNamespace = env.KEEPERS;

describe("a batch that reaches 2,000 endpoints", () => {
  async function publishWide() {
    const shops = [];
    for (let count = 0; count < 20; count++) {
      shops.push(await tenant());
      await multiply("DB", await shops.at(-1).endpoint(), 100);
    }
    const platform = await keyFor({ kind: "platform", scopes: ["events:write"] });
    const woken = countWakes();
    await platform.post("/v1/events/batch", {
      events: shops.map(({ id }) => ({ type: "a.b", data: {}, tenant_id: id })),
    });
    expect(woken).toHaveLength(400);
    return { shops, woken };
  }

  test("wakes them all at once, with no cron run", async () => {
    const { shops, woken } = await publishWide();
    await runKeepers();
    expect(new Set(woken).size).toBe(2000);
    await erase(shops);
  });
});

test("one round clears 40,000 expired events beside 300 tenants just saved, and starves no other", async () => {
  const policy = { retention_days: 1 };
  const [large, small] = [await tenant({ policy }), await tenant({ policy })];
  await seed(large, (await large.endpoint()).id, 40_000, "delivered");
  await small.publishMany(100);
  skip(DAY + HOUR);
  for (let count = 0; count < 300; count++) await admin.put(`/v1/tenants/saved-${count}`, {});
  setEnv({ PLAN: "free" });
  await triggerCron();
  await fireKeeper("DB");
  expect([await eventsOf(small), (await eventsOf(large)) > 0]).toEqual([0, true]);
  await abortAllDurableObjects();
  await runKeepers();
  expect(await eventsOf(large)).toBe(0);

  await admin.put("/v1/tenants/saved-0", { name: "Unchanged policy" });
  expect(await rows("SELECT 1 FROM retention WHERE due_at <= ?", Date.now())).toEqual([]);
});

test("pruning deletes before it writes anything", async () => {
  const shop = await tenant({ policy: { retention_days: 1 } });
  await shop.publish();
  skip(DAY + HOUR);
  const steps = [];
  d1.stall = (sql) => /DELETE FROM events\s+WHERE seq/.test(sql) && steps.push(sql);
  await cron();
  expect(steps).toHaveLength(1);
  expect(steps[0].search(/UPDATE|INSERT/)).toBeGreaterThan(
    steps[0].indexOf("DELETE FROM deliveries"),
  );
});

test.each([
  ["free", { queries: 50, calls: 1000 }],
  ["paid", { queries: 1000, calls: 10_000 }],
])(
  "with every task busy, each of a keeper's invocations keeps to the %s plan",
  async (PLAN, limits) => {
    useShards(2);
    setEnv({ PLAN });
    const box = Object.assign(mailbox(), { down: true });
    const old = await tenantIn("SHARD_1", {
      policy: { retention_days: 1, max_endpoints: 100 },
      contact_email: "loja@example.com",
    });
    const [doomed, mover] = [await tenantIn("SHARD_1"), await tenantIn("SHARD_1")];
    for (let count = 0; count < 25; count++) await old.endpoint(410);
    await old.publish();
    await settle();
    await seed(old, (await old.endpoint()).id, 10_000, "delivered");
    await seed(doomed, (await doomed.endpoint()).id, 5000, "queued");
    const moving = await mover.endpoint();
    await multiply("SHARD_1", moving, 200);
    await seed(mover, moving.id, 1500, "delivered");
    const calls = countWakes();
    for (let count = 0; count < 8; count++)
      await mover.publishMany(3, { data: { text: '"'.repeat(131_000) } });
    await admin.delete(`/v1/tenants/${doomed.id}`);
    setEnv({
      SECRETS_KEY_PREVIOUS: env.SECRETS_KEY,
      SECRETS_KEY: `another-key-of-the-right-length-${PLAN}`,
    });
    box.down = false;
    skip(DAY + HOUR);
    const job = await startMove(mover, "SHARD_2");

    await triggerCron();
    await runKeepers(async (invoke) => {
      resetCounts();
      calls.length = 0;
      await invoke();
      expect(d1.queries, "D1 queries").toBeLessThanOrEqual(limits.queries);
      // A call may be made twice.
      expect(d1.queries + 2 * calls.length, "calls").toBeLessThanOrEqual(limits.calls);
      expect(d1.largestBytes, "bytes from D1").toBeLessThan(5_000_000);
    });
    expect(logged("cron.failed")).toEqual([]);
    expect(await admin.get(`/v1/jobs/${job.id}`)).toMatchObject({ status: "finished" });
    expect(box.sent).toHaveLength(25);
    expect(await rowsIn("SHARD_1", "SELECT 1 FROM events WHERE id GLOB 'seed*'")).toEqual([]);
    await erase([old, mover]);
  },
);

test("without the KEEPERS binding, cron fails by its name", async () => {
  setEnv({ KEEPERS: undefined });
  await expect(triggerCron()).rejects.toThrow("The KEEPERS binding is missing");
});
