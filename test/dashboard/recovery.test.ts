import { expect, test } from "vitest";
import { tenant } from "../support/api.js";
import { advance, deliverWake, runKeepers, settle, skip } from "../support/clock.js";
import { d1, resetCounts, seed } from "../support/d1.js";
import { countRecovery, recover, whileInFlight } from "../support/recovering.js";
import { finish, move, startMove, tenantIn, useShards } from "../support/shards.js";
import { linkTo, reading } from "../support/visitor.js";

const HOURLY = { policy: { retry_schedule: [3600] } };
const ALL_ARRIVED = "Finished. Everything that it sent has arrived.";

/** A shop whose receiver has refused `count` events, and now works again. */
async function afterOutage(count, { shop, settings } = {}) {
  shop ??= await tenant(HOURLY);
  const endpoint = await shop.endpoint(503, settings);
  const ids = await shop.publishMany(count);
  await settle();
  Object.assign(endpoint.host, { answer: 200, requests: [] });
  return { shop, endpoint, host: endpoint.host, ids, pages: await reading(shop.key) };
}

test("a recovery reports on its own deliveries, and not on a failed test or a withdrawn event", async () => {
  const shop = await tenant({ policy: { retry_schedule: [] } });
  const { endpoint, host, ids, pages } = await afterOutage(6, { shop });
  host.answer = 503;
  await shop.post(`${endpoint.path}/test`);
  await settle();
  await shop.post(`/v1/events/${ids[0]}/withdraw`);
  host.answer = 200;
  const report = await recover(pages, endpoint);
  expect(await pages.text(report)).toMatch(/Sending\..*Arrived0 of 5Still to go5/);
  await settle();
  expect(await pages.text(report)).toMatch(`${ALL_ARRIVED} Arrived5 of 5Period`);
});

test("it sends the period that was counted", async () => {
  const { shop, endpoint, host, ids, pages } = await afterOutage(1);
  const counted = await countRecovery(pages, endpoint);
  skip(1000);
  host.answer = 503;
  await shop.publishMany(7);
  await settle();
  Object.assign(host, { answer: 200, requests: [] });
  const report = await counted.send();
  await settle();
  expect([counted.count, host.ids()]).toEqual([1, ids]);
  expect(await pages.text(report)).toContain("Arrived1 of 1");
});

test.each([
  ["a second recovery", ({ pages, endpoint }) => recover(pages, endpoint)],
  [
    "disabling and enabling",
    async ({ shop, endpoint }) => {
      await shop.post(`${endpoint.path}/disable`);
      await shop.post(`${endpoint.path}/enable`);
    },
  ],
])("after %s it is still sending, and nothing arrives twice", async (_, interrupt) => {
  const outage = await afterOutage(40);
  const { endpoint, host, ids, pages } = outage;
  const report = await recover(pages, endpoint);
  const wasInFlight = await whileInFlight(
    endpoint,
    async () => {
      skip(100);
      await interrupt(outage);
      expect(await pages.text(report)).toMatch(/Sending\..*Still to go/);
      const page = await pages.html(`/endpoints/${endpoint.id}`);
      expect(page).toContain("A recovery is under way");
      expect(await pages.text(linkTo(page, "Follow it", pages.home))).toContain("Sending.");
      expect((await countRecovery(pages, endpoint)).html).toContain("A recovery is under way");
    },
    6,
  );
  await settle();
  expect([wasInFlight, host.ids().toSorted()]).toEqual([true, ids.toSorted()]);
  expect(await pages.text(report)).toContain(`${ALL_ARRIVED} Arrived40 of 40`);
  expect(await pages.text(`/endpoints/${endpoint.id}`)).not.toContain("under way");
});

test("enabling with Skip ends it, and it says how many were skipped", async () => {
  const { shop, endpoint, host, pages } = await afterOutage(40);
  const report = await recover(pages, endpoint);
  await whileInFlight(endpoint, () => shop.post(`${endpoint.path}/disable`), 3);
  expect(await pages.text(report)).toMatch(/Held, because the endpoint is disabled.*Still to go37/);
  await shop.post(`${endpoint.path}/enable`, { backlog: "skip" });
  await settle();
  const html = await pages.html(report);
  expect(host.requests).toHaveLength(3);
  expect(await pages.text(report)).toMatch(/Ended early.*Arrived3 of 40Skipped or canceled37/);
  expect(html).not.toContain("notice good");
  expect(await pages.rows(linkTo(html, "37", pages.home))).toHaveLength(37);
});

test("under strict order it says when a failure holds up the rest of its own", async () => {
  const { shop, endpoint, host, pages } = await afterOutage(4);
  await shop.patch(endpoint.path, { ordering: "strict" });
  host.answer = 500;
  const report = await recover(pages, endpoint);
  await settle();
  expect(await pages.text(report)).toMatch(/Stopped: one has failed.*Still to go3Retrying1/);
  host.answer = 200;
  await advance(2 * 3_600_000);
  expect(await (await reading(shop.key)).text(report)).toContain(`${ALL_ARRIVED} Arrived4 of 4`);
});

test("missed events count as its own, and another endpoint's page doesn't show its report", async () => {
  const shop = await tenant();
  await shop.publishMany(3);
  const [endpoint, other] = [await shop.endpoint(), await shop.endpoint()];
  const pages = await reading(shop.key);
  const report = await recover(pages, endpoint, "missing");
  await settle();
  expect(await pages.text(report)).toContain(`${ALL_ARRIVED} Arrived3 of 3`);
  expect(await pages.text(report.replace(endpoint.id, other.id))).toContain("no such recovery");
});

test("a large one is counted exactly as it arrives, and its page reads no more rows for its size", async () => {
  const rowsRead = [];
  for (const count of [1500, 4500]) {
    const shop = await tenant();
    const endpoint = await shop.endpoint();
    await seed(shop, endpoint.id, count, "exhausted");
    const pages = await reading(shop.key);
    const report = await recover(pages, endpoint);
    resetCounts();
    expect(await pages.text(report)).toMatch(
      /Sending\..*Arrived0 of \d,500Still to go1,001 or more/,
    );
    rowsRead.push(d1.rowsRead);
    if (count > 1500) continue;
    await settle();
    expect(await pages.text(report)).toContain(`${ALL_ARRIVED} Arrived1,500 of 1,500`);
  }
  expect(rowsRead[1]).toBe(rowsRead[0]);
});

test("its report moves with the tenant, and counts nothing twice", async () => {
  useShards(1);
  const shop = await tenantIn("DB", HOURLY);
  const { endpoint, host, pages } = await afterOutage(6, { shop });
  const report = await recover(pages, endpoint);
  host.answer = () => (host.requests.length <= 4 ? 200 : 500);
  // They arrive after the move has copied them once, so it writes them again.
  let hasSent = false;
  d1.afterQuery = async (sql) => {
    if (hasSent || !/INSERT INTO deliveries \("/.test(sql)) return;
    hasSent = true;
    await deliverWake(endpoint.id);
  };
  await finish(await startMove(shop, "SHARD_1"));
  expect(hasSent).toBe(true);
  expect(await pages.text(report)).toContain("Arrived4 of 6Retrying2");
  await move(shop, "DB");
  host.answer = 200;
  await advance(2 * 3_600_000);
  await runKeepers();
  expect(await (await reading(shop.key)).text(report)).toContain(`${ALL_ARRIVED} Arrived6 of 6`);
});

test("an ended recovery says what may have arrived, links to its own period, and isn't revived by a resend", async () => {
  const shop = await tenant({ policy: { retry_schedule: [] } });
  const { endpoint, host, pages } = await afterOutage(2, { shop });
  host.answer = 524;
  const report = await recover(pages, endpoint);
  await advance(120_000);
  await shop.publish();
  await settle();
  const html = await pages.html(report);
  expect(html).toContain("They may have arrived");
  expect(await pages.rows(linkTo(html, "2", pages.home))).toHaveLength(2);
  await shop.post(`/v1/deliveries/${(await shop.deliveries()).at(-1).id}/resend`);
  expect(await pages.text(`/endpoints/${endpoint.id}`)).not.toContain("under way");
});
