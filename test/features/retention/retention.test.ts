import { expect, test } from "vitest";
import { DAY, HOUR } from "../../../src/lib/time.js";
import { account, admin, expectProblem, tenant } from "../../support/api.js";
import { advance, cron, settle, skip } from "../../support/clock.js";
import { d1, resetCounts, rows, seed } from "../../support/d1.js";

const policy = { retention_days: 2 };
const eventIds = async (shop, query = "") =>
  (await shop.all(`/v1/events${query}`)).map(({ id }) => id);

async function cronAfter(ms) {
  await advance(ms);
  await cron();
}

test("old events go with their deliveries, stats and deleted endpoints", async () => {
  const [shop, keeper] = [await tenant({ policy }), await tenant()];
  const { id, path } = await shop.endpoint();
  await shop.publish({ id: "old" });
  await keeper.publish({ id: "old" });
  await settle();
  await shop.delete(path);
  await cronAfter(DAY);
  await shop.publish({ id: "new" });
  await cronAfter(DAY + 2 * HOUR);
  expect([await eventIds(shop), await eventIds(keeper)]).toEqual([["new"], ["old"]]);
  for (const table of ["deliveries", "attempt_stats"]) {
    expect(await rows(`SELECT * FROM ${table} WHERE endpoint_id = ?`, id)).toEqual([]);
  }
  expect(await rows("SELECT * FROM endpoints WHERE id = ?", id)).toEqual([]);

  await admin.put(`/v1/tenants/${keeper.id}`, { policy: { retention_days: 1 } });
  await cron();
  expect(await eventIds(keeper)).toEqual([]);
});

test("a pending event stays, is canceled at twice the period, and goes a day later", async () => {
  const shop = await tenant({ policy });
  await shop.post(`${(await shop.endpoint()).path}/disable`);
  await shop.publish();
  await cronAfter(4 * DAY - HOUR);
  expect(await shop.deliveries()).toMatchObject([{ status: "pending" }]);
  await cronAfter(5 * DAY);
  await cronAfter(DAY - HOUR);
  expect(await shop.deliveries()).toMatchObject([{ status: "canceled" }]);
  await cronAfter(HOUR);
  expect(await shop.deliveries()).toEqual([]);
});

test("a cursor works unless it has pruned events after it", async () => {
  const shop = await tenant({ policy });
  const { path } = await shop.endpoint(200, { event_types: ["held"] });
  await shop.post(`${path}/disable`);
  for (const id of ["h1", "h2"]) await shop.publish({ id, type: "held" });
  for (const id of ["a", "b"]) await shop.publish({ id });
  await shop.post(`${path}/test`);
  await cronAfter(3 * DAY);
  await shop.publish({ id: "c" });

  const pollAfter = (id) => shop.call("GET", `/v1/events?starting_after=${id}`);
  for (const id of ["h2", "a"]) expectProblem(await pollAfter(id), 400, "cursor_expired");
  expect((await pollAfter("b")).body.data).toMatchObject([{ id: "c" }]);
  expect(await eventIds(shop)).toEqual(["h1", "h2", "c"]);
  expect(await eventIds(shop, "?order=desc&limit=1")).toEqual(["c", "h2", "h1"]);
});

test("a new poller gets the events that pending deliveries kept, and can go on from each", async () => {
  const shop = await tenant({ policy });
  const earlier = await account(shop.id);
  await shop.post(`${(await shop.endpoint(200, { event_types: ["held"] })).path}/disable`);
  for (const id of ["h1", "a", "h2", "b"])
    await shop.publish({ id, type: id[0] === "h" ? "held" : "other" });
  await cronAfter(3 * DAY);
  expect(await eventIds(shop, "?limit=1")).toEqual(["h1", "h2"]);
  await shop.publish({ id: "c" });
  expect(await eventIds(shop, "?starting_after=h2")).toEqual(["c"]);
  // One that stood there before the pruning has missed an event, and is still told.
  expectProblem(await earlier.call("GET", "/v1/events?starting_after=h2"), 400, "cursor_expired");
});

test("publishing a pruned id again doesn't move the poller that stands on it", async () => {
  const shop = await tenant({ policy });
  await shop.publish({ id: "again" });
  await cronAfter(3 * DAY);
  for (const id of ["between", "again", "after"]) await shop.publish({ id });
  for (let lostAnswer = 0; lostAnswer < 2; lostAnswer++) {
    expect(await shop.get("/v1/events?starting_after=again")).toMatchObject({
      data: [{ id: "between" }],
      has_more: true,
    });
  }
  const next = async (id) => (await shop.get(`/v1/events?limit=1&starting_after=${id}`)).data[0].id;
  expect([await next("again"), await next("between"), await next("again")]).toEqual([
    "between",
    "again",
    "after",
  ]);
});

test("a poller beside publishers and pruning sees each event once, or is told", async () => {
  const shop = await tenant({ policy: { retention_days: 1 } });
  const order = [];
  const pollers = [3, 100].map((limit) => ({ limit, seen: [], expired: false }));
  const poll = async (poller) => {
    if (poller.expired) return;
    const cursor = poller.seen.length > 0 ? `&starting_after=${poller.seen.at(-1)}` : "";
    const { body } = await shop.call("GET", `/v1/events?limit=${poller.limit}${cursor}`);
    poller.expired = body.code === "cursor_expired";
    if (!poller.expired) poller.seen.push(...body.data.map(({ id }) => id));
  };
  for (let round = 0; round < 15; round++) {
    await Promise.all([
      shop.publishMany(4),
      ...pollers.map(poll),
      shop.publish(),
      cron(),
      shop.publishMany(2),
      shop.publish(),
    ]);
    const stored = await rows("SELECT id FROM events WHERE tenant_id = ? ORDER BY seq", shop.id);
    order.push(...stored.map(({ id }) => id).filter((id) => !order.includes(id)));
    skip(7 * HOUR);
  }
  const [slow, quick] = pollers;
  await poll(quick);
  expect(order).toHaveLength(120);
  expect(quick).toMatchObject({ seen: order, expired: false });
  expect(slow).toMatchObject({ seen: order.slice(0, slow.seen.length), expired: true });
});

test("events that are held are not read again every hour", async () => {
  const shop = await tenant({ policy });
  const { id, path } = await shop.endpoint();
  await shop.post(`${path}/disable`);
  await seed(shop, id, 3000, "queued");
  skip(1);
  await shop.publish();
  await cronAfter(2 * DAY + HOUR);
  skip(HOUR);
  resetCounts();
  // The metrics count what is pending, which is no part of pruning.
  d1.uncounted = /AS labels/;
  await cron();
  expect(d1.rowsRead).toBeLessThan(1000);
});
