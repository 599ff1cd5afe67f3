import { beforeEach, expect, test } from "vitest";
import { HOUR, iso, MINUTE } from "../../src/lib/time.js";
import { admin, noticesAbout, tenant } from "../support/api.js";
import { advance, cron, deliverWake, heldWakes, settle, skip, until } from "../support/clock.js";
import { d1, failOnce, failQueries, rows, seed } from "../support/d1.js";
import { mailbox } from "../support/env.js";
import { move, tenantIn, useShards } from "../support/shards.js";

const shops = [];

// Health is about all tenants, so no test leaves a backlog to the next.
beforeEach(async () => {
  useShards();
  for (const { id } of shops.splice(0)) await admin.delete(`/v1/tenants/${id}`);
});

const problems = async () =>
  (await admin.call("GET", "/v1/admin/health")).body.problems.map(({ code }) => code);
const listed = async (behind) =>
  (await admin.get(`/v1/admin/endpoints?behind=${behind}`)).data.map(({ id }) => id);

/** Lets the endpoint work through `count` deliveries, of which it holds the first until `catchUp`. */
async function busyFor(ms, shop, count = 30) {
  shops.push(shop);
  const gate = { isOpen: false };
  const endpoint = await shop.endpoint(() => until(() => gate.isOpen).then(() => 200));
  const fallBehind = async () => {
    gate.isOpen = false;
    await shop.publishMany(count);
    const sending = deliverWake(endpoint.id);
    await until(() => endpoint.host.open > 0);
    skip(ms);
    return async () => {
      gate.isOpen = true;
      await sending;
      await settle();
    };
  };
  return { ...endpoint, dueAt: Date.now(), fallBehind, catchUp: await fallBehind() };
}

test("an endpoint that is behind is named once, until it has caught up, and health stays well", async () => {
  const shop = await tenant();
  const { id, url, path, dueAt, catchUp, fallBehind } = await busyFor(4.9 * MINUTE, shop);
  await cron();
  expect(await noticesAbout(shop)).toEqual([]);

  for (let sweeps = 0; sweeps < 3; sweeps++) {
    skip(MINUTE);
    await cron();
    expect(await problems()).toEqual([]);
  }
  const data = { tenant_id: shop.id, endpoint_id: id, url, pending: 30, oldest_due_at: iso(dueAt) };
  expect(await noticesAbout(shop)).toMatchObject([{ type: "endpoint.behind", data }]);
  expect([await listed(true), await listed(false)]).toEqual([[id], []]);
  expect((await shop.get(path)).behind_since).not.toBeNull();

  await catchUp();
  await cron();
  expect([await listed(true), await listed(false)]).toEqual([[], [id]]);
  const catchUpAgain = await fallBehind();
  skip(MINUTE);
  await cron();
  expect(await noticesAbout(shop)).toHaveLength(2);
  await catchUpAgain();
});

test.each([
  ["en", "are running late", "Waiting: 30,"],
  ["pt-BR", "estão atrasados", "Na fila: 30,"],
])(
  "the merchant gets one mail in %s, though D1's answer is lost",
  async (locale, subject, text) => {
    const box = mailbox();
    const shop = await tenant({ locale, contact_email: "loja@example.com" });
    const { catchUp } = await busyFor(6 * MINUTE, shop);
    failOnce(/behind_since = \?/, "after");
    await cron();
    skip(MINUTE);
    await cron();
    expect(box.sent).toMatchObject([
      { subject: expect.stringContaining(subject), text: expect.stringContaining(text) },
    ]);
    await catchUp();
  },
);

test("its stored mail has no `data`, without which format 2's code can't word it as a disabling", async () => {
  mailbox().down = true;
  const shop = await tenantIn("DB", { contact_email: "loja@example.com" });
  const { catchUp } = await busyFor(6 * MINUTE, shop);
  await cron();
  const [{ notice }] = await rows("SELECT notice FROM owed_mail WHERE tenant_id = ?", shop.id);
  expect(JSON.parse(notice)).toMatchObject({ type: "endpoint.behind" });
  expect(JSON.parse(notice)).not.toHaveProperty("data");
  await catchUp();
});

test("a rate limit that can't keep up is behind too, and a move raises no second notice", async () => {
  const shop = await tenantIn("SHARD_1");
  shops.push(shop);
  const { id } = await shop.endpoint(200, { rate_limit: 1 });
  await seed(shop, id, 900, "queued");
  skip(5 * MINUTE);
  await deliverWake(id);
  await cron();
  await move(shop, "SHARD_2");
  await advance(2000);
  await cron();
  expect(await noticesAbout(shop)).toMatchObject([{ type: "endpoint.behind" }]);
  expect([await listed(true), await problems()]).toEqual([[id], []]);
});

test("an endpoint that was just enabled has five minutes to work off what it held", async () => {
  const shop = await tenant();
  shops.push(shop);
  const { id, path } = await shop.endpoint(200, { rate_limit: 1 });
  await shop.post(`${path}/disable`);
  await seed(shop, id, 100, "queued");
  skip(HOUR);
  await shop.post(`${path}/enable`);
  await settle();
  await cron();
  expect([await noticesAbout(shop), await problems()]).toEqual([[], []]);
});

test("under strict order, one failed request is not catching up", async () => {
  const shop = await tenant();
  shops.push(shop);
  const { id, host } = await shop.endpoint(200, { ordering: "strict", rate_limit: 1 });
  await seed(shop, id, 100, "queued");
  skip(6 * MINUTE);
  await deliverWake(id);
  await cron();
  host.answer = 500;
  await advance(1500);
  await cron();
  expect(await listed(true)).toEqual([]);
  host.answer = 200;
  await advance(10_000);
  await cron();
  expect([await listed(true), (await noticesAbout(shop)).length]).toEqual([[id], 1]);
});

test("a merchant is not blamed for the backlog of Recado's outage, until five minutes have not cleared it", async () => {
  const shop = await tenant();
  shops.push(shop);
  const { id, host } = await shop.endpoint(200, { rate_limit: 1 });
  await seed(shop, id, 400, "queued");
  const end = failQueries(/bytes_before/, "before");
  await deliverWake(id);
  await advance(10 * MINUTE);
  end();
  await advance(MINUTE + 5000);
  expect(host.requests.length).toBeGreaterThan(0);
  await cron();
  expect([await noticesAbout(shop), await problems()]).toEqual([[], []]);
  await advance(4 * MINUTE);
  await cron();
  expect(await noticesAbout(shop)).toMatchObject([{ type: "endpoint.behind" }]);
});

test("an endpoint that a resume has not reached in five minutes is late by Recado's fault", async () => {
  const shop = await tenant();
  shops.push(shop);
  await shop.endpoint();
  await admin.post("/v1/admin/pause", { environment: "live" });
  await shop.publish();
  await advance(HOUR);
  await cron();
  expect(await problems()).toEqual(["paused"]);
  const end = failQueries(/UPDATE pauses SET released_through/, "before");
  await admin.post("/v1/admin/resume", { environment: "live" });
  await advance(6 * MINUTE);
  await cron();
  expect(await problems()).toEqual(["deliveries_late"]);
  end();
  await advance(MINUTE);
});

test("the time that a batch took to fill makes nobody late", async () => {
  const shop = await tenant();
  shops.push(shop);
  await shop.endpoint(200, { batch: { max_events: 2, max_wait_seconds: 300 } });
  await shop.publish();
  await advance(299_000);
  await shop.publish();
  skip(2000);
  await cron();
  expect([await noticesAbout(shop), await problems()]).toEqual([[], []]);
});

test("a dispatcher that never heard of its work is late by Recado's fault", async () => {
  const shop = await tenant();
  shops.push(shop);
  await shop.endpoint();
  await shop.publish();
  heldWakes.clear();
  skip(6 * MINUTE);
  await cron();
  expect([await noticesAbout(shop), await problems()]).toEqual([[], ["deliveries_late"]]);
  await settle();
  await cron();
  expect(await problems()).toEqual([]);
});

test("so is one whose database is slow", async () => {
  const shop = await tenant();
  shops.push(shop);
  const { id, host } = await shop.endpoint(200, { rate_limit: 1 });
  await seed(shop, id, 100, "queued");
  skip(6 * MINUTE);
  d1.stall = async () => skip(4000);
  await deliverWake(id);
  d1.stall = null;
  expect(host.requests.length).toBeGreaterThan(0);
  await cron();
  expect([await noticesAbout(shop), await problems()]).toEqual([[], ["deliveries_late"]]);
});
