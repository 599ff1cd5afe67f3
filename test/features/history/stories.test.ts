import { expect, onTestFinished, test } from "vitest";
import { admin, tenant } from "../../support/api.js";
import { advance, cron, settle, skip } from "../../support/clock.js";
import { d1, resetCounts, seed } from "../../support/d1.js";
import { setEnv } from "../../support/env.js";
import { inTurn } from "../../support/network.js";
import { countRecovery, whileInFlight } from "../../support/recovering.js";
import { asOperator, asOperatorIn, linkTo, reading, rowsOf, shown } from "../../support/visitor.js";

const NO_RETRIES = { policy: { retry_schedule: [] } };

/** A shop with one endpoint and one event that has yet to be sent. */
async function oneDelivery(answer, settings) {
  const shop = await tenant(settings);
  const endpoint = await shop.endpoint(answer);
  const event = await shop.publish({ reference: `order-${shop.id}` });
  const [{ id }] = await shop.deliveries();
  const pages = await reading(shop.key);
  const page = () => pages.text(`/deliveries/${id}`);
  /** Its badge, which must also be the one story's filter that finds it. */
  async function expectStory(story, badge) {
    expect(await pages.rows("/deliveries")).toEqual([expect.stringMatching(`^${badge} `)]);
    expect(await page()).toContain(`Status${badge} `);
    const stories =
      "queued sending retrying held paused delivered unconfirmed exhausted canceled withdrawn";
    const finding = [];
    for (const one of stories.split(" "))
      if ((await pages.rows(`/deliveries?status=${one}`)).length > 0) finding.push(one);
    expect(finding).toEqual([story]);
  }
  return { shop, endpoint, event, id, pages, page, expectStory };
}

test("a delivered event whose resend is refused stays delivered, and Recover leaves it alone", async () => {
  const { shop, endpoint, id, pages, expectStory } = await oneDelivery(
    inTurn(200, 409),
    NO_RETRIES,
  );
  await settle();
  // More refusals than a delivery keeps attempts.
  for (let resends = 0; resends < 21; resends++) {
    await shop.post(`/v1/deliveries/${id}/resend`);
    await settle();
  }
  const { status, attempts } = await shop.get(`/v1/deliveries/${id}`);
  expect([status, attempts.every(({ error }) => error)]).toEqual(["exhausted", true]);
  await expectStory("delivered", "Delivered");
  expect(await pages.rows("/deliveries?status=failing")).toEqual([]);
  expect((await countRecovery(pages, endpoint)).html).toContain("nothing to send");
  const query = `count=1&environment=live&since=2000-01-01&tenant_ids=${shop.id}`;
  expect(await (await asOperator()).text(`/jobs/recover?${query}`)).toContain("nothing to send");

  const since = "2000-01-01T00:00:00Z";
  expect(await shop.post(`${endpoint.path}/recover`, { since, dry_run: true })).toMatchObject({
    matched: 1,
  });
});

test("an answer that quotes a success is not taken for one", async () => {
  const answer = () => new Response('{"error":null,"status_code":504}', { status: 500 });
  const { expectStory } = await oneDelivery(answer, NO_RETRIES);
  await settle();
  await expectStory("exhausted", "Failed");
});

test.each([524, 504])("an event that timed out with %i may have arrived", async (status) => {
  const { page, expectStory } = await oneDelivery(inTurn(status, 500), {
    policy: { retry_schedule: [60] },
  });
  await settle();
  await expectStory("retrying", "Retrying");
  expect(await page()).toContain("may have arrived already");
  await advance(120_000);
  await expectStory("unconfirmed", "May have arrived");
  expect(await page()).not.toContain("didn't arrive");
});

test("a request in flight is being sent, and offers no Resend", async () => {
  const { endpoint, page, expectStory } = await oneDelivery(200);
  await expectStory("queued", "Queued");
  const wasInFlight = await whileInFlight(endpoint, async () => {
    await expectStory("sending", "Sending");
    expect(await page()).toContain("being sent now");
    expect(await page()).not.toMatch(/Resend|Not sent yet/);
  });
  expect(wasInFlight).toBe(true);
  await expectStory("delivered", "Delivered");
});

test("a receiver's Retry-After is a pause, with its end, on every page", async () => {
  const busy = () => new Response(null, { status: 429, headers: { "retry-after": "600" } });
  const { shop, endpoint, pages, page, expectStory } = await oneDelivery(busy);
  await settle();
  await expectStory("paused", "Paused");
  const report = await (await countRecovery(pages, endpoint)).send();
  await settle();
  const pause = /Paused until Jan \d+, \d\d:10:00 \(in 10 minutes\), as your server asked/;
  for (const text of [
    await page(),
    await pages.text(report),
    await pages.text(`/endpoints/${endpoint.id}`),
  ])
    expect(text).toMatch(pause);

  await shop.patch(endpoint.path, { url: `${endpoint.url}/other` });
  await expectStory("retrying", "Retrying");
});

test("a delivery is held by a disabled endpoint, paused by the operator, and goes with its tenant", async () => {
  const { shop, endpoint, page, expectStory } = await oneDelivery(500);
  await settle();
  await admin.post("/v1/admin/pause", { environment: "live" });
  onTestFinished(() => admin.post("/v1/admin/resume", { environment: "live" }));
  await expectStory("paused", "Paused");
  expect(await page()).toContain("Paused by the platform");
  await shop.post(`${endpoint.path}/disable`);
  await expectStory("held", "Held");
  await admin.post("/v1/admin/resume", { environment: "live" });
  await cron();

  await admin.delete(`/v1/tenants/${shop.id}`);
  const found = await (await asOperator()).html(`/deliveries?reference=order-${shop.id}`);
  expect(rowsOf(found)).toEqual([expect.stringMatching(/^Being deleted /)]);
  expect(found).not.toContain("/live/deliveries/");
});

test("a secret that can't be decrypted is a fault on every page, and only the operator is told which", async () => {
  const { shop, endpoint, expectStory } = await oneDelivery(200);
  const idle = await shop.endpoint(200, { event_types: ["none"] });
  await settle();
  setEnv({ SECRETS_KEY: "another-key-that-sealed-nothing-0123456789" });
  const operator = await asOperatorIn(shop);
  for (const { id } of [endpoint, idle]) {
    const inspector = await operator.text(`/endpoints/${id}/inspector`);
    expect(inspector).toMatch(/Held.*Its secret can't be decrypted/);
    expect(inspector).not.toMatch(/Healthy|Waiting for an event/);
  }
  const merchant = await (await reading(shop.key)).text("");
  expect(merchant).toContain("The fault is on our side");
  expect(merchant).not.toMatch(/Healthy|decrypted/);
  await expectStory("delivered", "Delivered");
  await shop.publish();
  expect(await operator.rows("/deliveries?status=held")).toHaveLength(1);
});

test("“See what failed” finds a failure that has since been withdrawn", async () => {
  const { shop, event, pages, expectStory } = await oneDelivery(500);
  await settle();
  await shop.post(`/v1/events/${event.id}/withdraw`);
  await expectStory("withdrawn", "Withdrawn");
  const link = linkTo(await pages.html(""), "See what failed", pages.home);
  expect(await pages.rows(link)).toEqual([expect.stringMatching(/^Withdrawn .*HTTP 500/)]);
});

test("the overview goes on warning once failing endpoints are disabled", async () => {
  const shop = await tenant();
  const [, byHand] = [await shop.endpoint(410), await shop.endpoint(), await shop.endpoint(410)];
  await shop.post(`${byHand.path}/disable`);
  await shop.publish();
  await settle();
  await cron();
  const overview = await (await asOperator()).text("");
  expect(overview).toContain("Live endpoints that Recado has disabled, and that get nothing: 2.");
  expect(overview).not.toContain("Recado is well");

  const pages = await reading(shop.key);
  expect(linkTo(await pages.html("/deliveries"), "See all endpoints", "")).toBe(pages.home);
});

test("a filter that finds little stops, says how far it got, and goes on from there", async () => {
  const { shop, endpoint, event, pages } = await oneDelivery(500, NO_RETRIES);
  await settle();
  await shop.post(`/v1/events/${event.id}/withdraw`);
  const path = "/deliveries?status=withdrawn";
  const rowsRead = [];
  for (const count of [12_000, 7000]) {
    skip(1000);
    await seed(shop, endpoint.id, count, "exhausted");
    resetCounts();
    await pages.html(path);
    rowsRead.push(d1.rowsRead);
  }
  expect(rowsRead[1]).toBe(rowsRead[0]);
  const first = await pages.html(path);
  expect(shown(first)).toContain("The search has gone back as far as");
  expect(shown(first)).not.toContain("No deliveries");
  expect(await pages.rows(linkTo(first, "Next", pages.home))).toEqual([
    expect.stringMatching(/^Withdrawn /),
  ]);
});

test("Delivered finds what arrived before a long outage, and a filter by type stops early too", async () => {
  const { shop, endpoint, pages } = await oneDelivery(200);
  await settle();
  const typed = "/deliveries?status=delivered&event_type=order.paid";
  const rowsRead = [];
  for (const count of [12_000, 7000]) {
    // A cursor is found among the events of its millisecond, and the clock here stands still.
    for (let seeded = 0; seeded < count; seeded += 1000) {
      await seed(shop, endpoint.id, 1000, "exhausted");
      skip(1);
    }
    resetCounts();
    expect(await pages.rows("/deliveries?status=delivered")).toHaveLength(1);
    await pages.html(typed);
    rowsRead.push(d1.rowsRead);
  }
  expect(rowsRead[1]).toBe(rowsRead[0]);
  expect(await pages.text("/deliveries?status=delivered")).toContain("whose resend failed");
  expect(await pages.rows(linkTo(await pages.html(typed), "Next", pages.home))).toHaveLength(1);
});
