import { abortAllDurableObjects } from "cloudflare:test";
import { expect, test } from "vitest";
import { retryAfterMs } from "../../src/lib/retry-after.js";
import { HOUR, iso, MINUTE, SECOND } from "../../src/lib/time.js";
import { tenant } from "../support/api.js";
import { advance, cron, settle } from "../support/clock.js";
import { inTurn } from "../support/network.js";

const asking = (wait, status = 429) =>
  new Response(null, { status, headers: { "retry-after": wait } });

/** An endpoint with 20 deliveries, the first of which has just been given `answer`. */
async function afterFirst(answer, settings) {
  const shop = await tenant(settings);
  const endpoint = await shop.endpoint(inTurn(answer, 200));
  await shop.publishMany(20);
  await settle();
  return { shop, ...endpoint };
}

test("a 429 with Retry-After pauses the endpoint, at no cost in attempts", async () => {
  const { shop, host, path } = await afterFirst(asking("3"));
  expect(await shop.get(`${path}/inspect`)).toMatchObject({
    state: "throttled",
    waiting_for: "retry_after",
    alarm_at: iso(Date.now() + 3 * SECOND),
  });
  await abortAllDurableObjects();
  await shop.publish();
  await cron();
  await advance(3 * SECOND - 2);
  expect(host.requests).toHaveLength(1);
  await advance(MINUTE);
  const counts = (await shop.deliveries("status=delivered")).map((one) => one.attempt_count);
  expect(counts).toEqual([...Array(20).fill(1), 2]);
});

test.each([
  ["a date", () => asking(new Date(Date.now() + 2 * MINUTE).toUTCString()), 2 * MINUTE],
  ["a day", () => asking("86400"), 15 * MINUTE],
  ["a 503", () => asking("10", 503), 10 * SECOND],
  ["a 503 and a day", () => asking("86400", 503), MINUTE],
  ["a 500", () => asking("10", 500), 0],
  ["nonsense", () => asking("soon"), 0],
  ["120.0", () => asking("120.0"), 120 * SECOND],
  ["40.5", () => asking("40.5"), 41 * SECOND],
  ["what only Date.parse takes for a date", () => asking("2999-01-01"), 0],
])("the pause for %s", async (_, answer, pause) => {
  const { host } = await afterFirst(answer());
  await advance(HOUR);
  expect(host.requests[1].at - host.requests[0].at).toBe(pause);
});

test.each([
  "Sun, 06 Nov 1994 08:49:37 GMT",
  "Sunday, 06-Nov-94 08:49:37 GMT",
  "Sun Nov  6 08:49:37 1994",
])("%s is an HTTP date", (date) => {
  expect(retryAfterMs(date, Date.parse("1994-11-06T08:49:07Z"))).toBe(30 * SECOND);
});

test.each(["loja", "qorvie"])("%s ignores the header", async (profile) => {
  const { host } = await afterFirst(asking("60"), { profile });
  expect(host.requests).toHaveLength(20);
});

test("a test event passes a pause, and a new URL ends it", async () => {
  const { shop, host, path } = await afterFirst(asking("600"));
  const { event_id } = await shop.post(`${path}/test`);
  await settle();
  expect(host.ids().slice(1)).toEqual([event_id]);
  await shop.patch(path, { url: `${host.url}/new` });
  await settle();
  expect(host.requests).toHaveLength(21);
});

test("a receiver that only ever asks for a pause is disabled at its deadline", async () => {
  const shop = await tenant({ policy: { disable_after_seconds: 3600 } });
  const { path } = await shop.endpoint(() => asking("300"));
  await shop.publishMany(50);
  await advance(HOUR + 5 * MINUTE);
  expect(await shop.get(path)).toMatchObject({ status: "disabled", disabled_reason: "failing" });
});
