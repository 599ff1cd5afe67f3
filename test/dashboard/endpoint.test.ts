import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { endpointLabel } from "../../src/dashboard/components/endpoint-label.js";
import { keyFor, tenant } from "../support/api.js";
import { settle, skip } from "../support/clock.js";
import { d1, resetCounts, seed } from "../support/d1.js";
import { receiver } from "../support/network.js";
import { shown, signedIn } from "../support/visitor.js";

async function merchant(answer, settings) {
  const shop = await tenant();
  const endpoint = await shop.endpoint(answer, settings);
  const browser = await signedIn(shop.key);
  const page = `${browser.home}/endpoints/${endpoint.id}`;
  const read = async (path = page) => shown((await browser.get(path)).text);
  const act = async (name, fields) => {
    const { location, text } = await browser.post(`${page}/${name}`, fields);
    return location ? read(location) : shown(text);
  };
  const signatures = async () => {
    await shop.publish();
    await settle();
    return endpoint.host.requests.at(-1).headers["webhook-signature"].split(" ");
  };
  return { shop, endpoint, browser, page, read, act, signatures };
}

test("endpoints that look alike get labels that differ", () => {
  const labels = (...all) =>
    all
      .map(([url, description], index) => ({
        id: `whk_00000${index}`,
        url: `https://${url}`,
        description,
      }))
      .map((one, _, siblings) => endpointLabel(one, siblings));
  expect(labels(["a.com/h?via=pix"], ["a.com/h?via=boleto"], ["b.com/h?token=1"])).toEqual([
    "a.com/h?via=pix",
    "a.com/h?via=boleto",
    "b.com/h",
  ]);
  const long = `a.com/${"x".repeat(200)}`;
  expect(labels([`${long}/one`], [`${long}/two`]).map((label) => label.slice(-5))).toEqual([
    "…/one",
    "…/two",
  ]);
  expect(labels(["a.com", "ERP"], ["a.com"], ["a.com"])).toEqual([
    "a.com (ERP)",
    "a.com (…000001)",
    "a.com (…000002)",
  ]);
});

test("health is the last attempt's, at the present URL, on the page and in the list", async () => {
  const { shop, endpoint, browser, page, read } = await merchant();
  const badges = () =>
    Promise.all(
      [page, browser.home].map(
        async (path) => /Healthy|Last attempt failed|Enabled/.exec(await read(path))[0],
      ),
    );
  const sendTest = () => shop.post(`${endpoint.path}/test`).then(settle);
  await sendTest();
  expect(await badges()).toEqual(["Healthy", "Healthy"]);
  const host = receiver(503);
  await shop.patch(endpoint.path, { url: host.url });
  expect(await badges()).toEqual(["Enabled", "Enabled"]);
  for (let tests = 0; tests < 3; tests++) await sendTest();
  expect(await badges()).toEqual(["Last attempt failed", "Last attempt failed"]);
  const operator = await signedIn(env.ADMIN_TOKEN);
  const inspector = async () => shown((await operator.get(`${page}/inspector`)).text);
  expect(await inspector()).toMatch(/Last answerHTTP 503 · Error response · .*\d\d:\d\d:\d\d/);
  host.answer = 204;
  await sendTest();
  expect(await badges()).toEqual(["Healthy", "Healthy"]);
  expect(await inspector()).toMatch(/Healthy.*Last answerHTTP 204/);
  expect(await inspector()).not.toContain("Error response");
});

test("Now leaves one secret signing, even when no more would fit, and the API's 0 is as it was", async () => {
  const { shop, endpoint, page, read, act, signatures } = await merchant();
  await act("rotate", { overlap_seconds: 604800 });
  expect(await read(`${page}/rotate`)).toContain("A rotation is under way");
  await shop.post(`${endpoint.path}/rotate-secret`, { overlap_seconds: 0 });
  expect(await signatures()).toHaveLength(2);
  for (let more = 0; more < 3; more++) await act("rotate");
  expect(await act("rotate")).toContain("5 secrets are in use already");
  await act("rotate", { overlap_seconds: 0 });
  expect(await signatures()).toHaveLength(1);
});

test("Finish rotation ends only the rotation that its page showed", async () => {
  const { browser, page, act, signatures } = await merchant();
  const rotate = async (overlap_seconds) => {
    await act("rotate", { overlap_seconds });
    return { rotation: /name="rotation" value="(\w+)"/.exec((await browser.get(page)).text)[1] };
  };
  const [older, newer] = [await rotate(604800), await rotate(3600)];
  expect(await act("finish", older)).toContain("nothing was finished");
  expect(await signatures()).toHaveLength(3);
  expect(await act("finish", newer)).toContain("Only the newest secret signs now");
  expect(await signatures()).toHaveLength(1);
  expect(await act("finish", newer)).toContain("No rotation was under way");
});

test("a public key is on the endpoint's page, with its uid, channels and filter", async () => {
  const settings = { uid: "erp-1", channels: ["north"], filter: { "order.status": "paid" } };
  const { shop, endpoint, browser, read, act } = await merchant(200, settings);
  expect(await read(browser.home)).toMatch(/All types.*Only in its channels.*passes its filter/);
  const text = await act("rotate", { signing: "ed25519" });
  const { public_key } = await shop.get(endpoint.path);
  for (const part of [public_key, "erp-1", "north", '"order.status": "paid"'])
    expect(text).toContain(part);
  expect(text).not.toContain("Copy your signing secret");
});

test("Enable and Disable say what they did", async () => {
  const { shop, act } = await merchant();
  expect(await act("enable", { backlog: "skip" })).toContain("nothing was skipped");
  expect(await act("disable")).toContain("The endpoint was disabled.");
  expect(await act("disable")).toContain("already disabled");
  await shop.publishMany(3);
  expect(await act("enable", { backlog: "skip" })).toContain("Deliveries skipped: 3.");
  await act("disable");
  expect(await act("enable", { backlog: "skip" })).toContain("No delivery was waiting");
  await act("disable");
  await shop.publishMany(2);
  expect(await act("enable")).toContain("released to be sent: 2.");
});

test("a page reads no more of a larger backlog, and the API still counts it all", async () => {
  const { shop, endpoint, read, act } = await merchant();
  await act("disable");
  const rowsAfter = async (count) => {
    await seed(shop, endpoint.id, count, "queued");
    resetCounts();
    expect(await read()).toContain("more than 1,000");
    return d1.rowsRead;
  };
  expect(await rowsAfter(1100)).toBeGreaterThanOrEqual(await rowsAfter(2000));
  expect((await shop.get(`${endpoint.path}/inspect`)).pending).toBe(3100);
  expect(await act("enable", { backlog: "skip" })).toContain("skipped: more than 1,000.");
});

test("the chart has the reader's days, and a range for a median", async () => {
  const { shop, endpoint, browser, page } = await merchant(() => skip(1031) ?? 200);
  skip(86_400_000 - (Date.now() % 86_400_000) + 76 * 60_000);
  const day = (timeZone) =>
    new Date().toLocaleString("en", { month: "short", day: "numeric", timeZone });
  await shop.publish();
  await settle();
  const reader = await signedIn(shop.key);
  await reader.get(`${browser.home}?zone=America/Sao_Paulo`);
  const { text } = await reader.get(`${page}?interval=day`);
  expect(day("America/Sao_Paulo")).not.toBe(day("UTC"));
  expect(text).toContain(
    `<td>${day("America/Sao_Paulo")}</td><td>1</td><td>0</td><td>1–1.3\u00a0s</td>`,
  );
  expect((await shop.get(`${endpoint.path}/stats?interval=day`)).data.at(-1)).toMatchObject({
    start: new Date().toISOString().replace(/T.*/, "T00:00:00.000Z"),
    p50_ms: 1224,
  });
});

test("a banner leads to what is failing, and a reader is told only what it can do", async () => {
  const { shop, endpoint, page, act } = await merchant(500);
  const reader = await signedIn(
    (await keyFor({ tenant_id: shop.id, scopes: ["webhooks:read"] })).key,
  );
  expect(shown((await reader.get(page)).text)).not.toMatch(/Send a test|rotate it/);
  await shop.publish();
  await settle();
  expect((await reader.get(page)).text).toContain(
    `endpoint_id=${endpoint.id}&amp;status=last_failed`,
  );
  await act("disable");
  expect(shown((await reader.get(page)).text)).toContain(
    "ask someone with full access to enable it",
  );
});
