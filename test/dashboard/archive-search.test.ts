import { expect, test } from "vitest";
import { DAY, iso } from "../../src/lib/time.js";
import { account, tenant } from "../support/api.js";
import {
  ARCHIVING,
  archivingTenant,
  bucket,
  failR2,
  letArchive,
  objectKeys,
  r2,
  useArchive,
} from "../support/archive.js";
import { settle } from "../support/clock.js";
import { setEnv } from "../support/env.js";
import { tenantIn, useShards } from "../support/shards.js";
import {
  asOperator,
  linkFor,
  linkTo,
  reading,
  rowsOf,
  shown,
  visitor,
} from "../support/visitor.js";

const SEARCH = "/deliveries?reference=%233300";

const archiveIn = (html) => /<div id="archive">.*/s.exec(html)?.[0] ?? "";
const onwardIn = (html) => shown(/href="([^"#]*)#archive" rel="next"/.exec(html)?.[1] ?? "");

/** Order 3300 has an event of each of these types in a segment of its own, and one in D1. */
async function shopWithOrder(types = ["order.created"]) {
  const shop = await archivingTenant();
  const endpoint = await shop.endpoint();
  const events = [];
  for (const type of types) {
    events.push(await shop.publish({ type, reference: "3300" }));
    await shop.publish({ type, reference: "3301" });
    await letArchive();
  }
  await shop.publish({ type: "order.refunded", reference: "3300" });
  await settle();
  return { shop, endpoint, events };
}

test.each([
  ["en", "Delivered", "Events found: 1."],
  ["pt-BR", "Entregue", "Eventos encontrados: 1."],
])("the portal finds an order in D1 and in the archive, in %s", async (language, badge, end) => {
  const { shop, endpoint } = await shopWithOrder();
  const portal = visitor({ "accept-language": language });
  const link = await linkFor(shop, { scopes: ["webhooks:read"] });
  await portal.get(link);
  await portal.post(link);
  const { text } = await portal.get(`/dashboard/t/${shop.id}/live${SEARCH}`);
  expect(rowsOf(text)).toEqual([
    expect.stringContaining("order.refunded3300"),
    expect.stringContaining(`order.created3300${badge} ${endpoint.host.hostname}`),
  ]);
  expect(shown(archiveIn(text))).toContain(end);
});

test("each step opens one segment on Free, says how far it has got, and links to the next", async () => {
  const { shop } = await shopWithOrder(["order.created", "order.paid", "order.shipped"]);
  setEnv({ PLAN: "free" });
  const merchant = await reading(shop.key, "");
  const steps = [];
  for (let path = merchant.browser.home + SEARCH; path; path = onwardIn(steps.at(-1))) {
    r2.calls = {};
    const html = await merchant.html(path);
    expect(r2.calls).toEqual({ get: 1 });
    expect(rowsOf(html)[0]).toContain("order.refunded");
    steps.push(archiveIn(html));
  }
  expect(steps.flatMap(rowsOf).map((row) => /^order\.[a-z]+/.exec(row)[0])).toEqual([
    "order.shipped",
    "order.paid",
    "order.created",
  ]);
  const shares = steps.slice(0, -1).map((html) => Number(/<progress value="(\d+)"/.exec(html)[1]));
  expect(shares).toEqual([50, 100]);
  expect(shown(steps[0])).toMatch(/From Jan \d+.* to Jan \d+.*searched back to Jan \d+/);
  expect(shown(steps.at(-1))).toMatch(/already shown: 2\..*Events found: 3\./);
});

test("the archive is searched by an event's id or a delivery's, and a delivery's old link leads there", async () => {
  const shop = await archivingTenant();
  await shop.endpoint();
  await shop.publishMany(2, { reference: "other" });
  const event = await shop.publish({ reference: "3300", id: "own-id" });
  await settle();
  const [delivery] = await shop.deliveries("reference=3300");
  await letArchive();
  const merchant = await reading(shop.key);
  const paths = [event.id, delivery.id].map((id) => `/deliveries?reference=${id}`);
  for (const path of [...paths, `/deliveries/${delivery.id}`])
    expect(await merchant.rows(path), path).toEqual([expect.stringContaining("order.paid3300")]);
  expect(await merchant.text(paths[0])).not.toContain("Nothing with the reference");
  expect(await merchant.rows(`${paths[1]}&created_before=2001-01-01`)).toEqual([]);
  expect(await merchant.text("/deliveries?reference=9")).toContain("found nothing for “9”");
});

test("the list's filters narrow the archive's results too", async () => {
  const { shop } = await shopWithOrder(["order.created", "order.paid"]);
  setEnv({ PLAN: "paid" });
  const late = await shop.endpoint();
  const merchant = await reading(shop.key);
  const found = async (filter) => rowsOf(archiveIn(await merchant.html(`${SEARCH}&${filter}`)));
  const between = iso(Date.now() - 3 * DAY).slice(0, 16);
  expect(await found("event_type=order.paid")).toEqual([expect.stringMatching(/^order.paid/)]);
  expect(await found(`created_before=${between}`)).toEqual([
    expect.stringMatching(/^order.created/),
  ]);
  expect(await found("status=delivered")).toHaveLength(2);
  expect(await found("status=failing")).toEqual([]);
  expect((await found(`endpoint_id=${late.id}`))[0]).toContain("It didn't go to this endpoint.");
});

test("the archive comes after the last page of deliveries, and a page's own updates leave it alone", async () => {
  const { shop } = await shopWithOrder();
  await shop.publishMany(50, { reference: "3300" });
  const merchant = await reading(shop.key);
  const first = await merchant.html(SEARCH);
  expect(archiveIn(first)).toBe("");
  const last = linkTo(first, "Next", merchant.home);
  expect(rowsOf(archiveIn(await merchant.html(last)))).toHaveLength(1);
  r2.calls = {};
  const headers = { "recado-page": "key", "recado-live": "1" };
  const update = await merchant.browser.request(merchant.home + last, { headers });
  expect([rowsOf(update.text).length, r2.calls]).toEqual([1, {}]);
});

test("a tenant with no archive sees nothing of one, and nor does an archiving tenant's other environment", async () => {
  const { shop } = await shopWithOrder();
  for (const other of [await tenant(), await account(shop.id, "test")]) {
    const text = await (await reading(other.key)).text(SEARCH);
    expect(text).toContain("Nothing with the reference or id");
    expect(text).not.toMatch(/archive/i);
  }
});

test.each([
  ["en", "is missing", (key) => bucket.delete(key)],
  ["en", "is damaged", (key) => bucket.put(key, "not gzip")],
  ["pt-BR", "do arquivo está danificado", (key) => bucket.put(key, "not gzip")],
])(
  "a segment that can't be read is named below what D1 has: %s, %s",
  async (language, flaw, spoil) => {
    const { shop } = await shopWithOrder();
    const [key] = await objectKeys(shop);
    await spoil(key);
    const html = await (await reading(shop.key, undefined, { "accept-language": language })).html(
      SEARCH,
    );
    expect(rowsOf(html)).toEqual([expect.stringContaining("order.refunded")]);
    expect(archiveIn(html)).toContain('role="alert"');
    expect(shown(archiveIn(html))).toContain(`${key} ${flaw}`);
  },
);

test("while R2 is down or unbound the page says so, and trying again works once it is back", async () => {
  const { shop } = await shopWithOrder();
  const merchant = await reading(shop.key);
  failR2();
  const down = await merchant.html(SEARCH);
  setEnv({ ARCHIVE: undefined });
  for (const html of [down, await merchant.html(SEARCH)]) {
    expect(rowsOf(html)).toEqual([expect.stringContaining("order.refunded")]);
    expect(shown(archiveIn(html))).toMatch(
      /events may be missing here. The archive did not answer/,
    );
  }
  useArchive();
  expect(await merchant.rows(linkTo(down, "Try again", merchant.home))).toHaveLength(2);
});

test("the operator's search links to the archives of every shard, and first to those with a recent match", async () => {
  useShards(1);
  useArchive();
  const quiet = await tenantIn("DB", { name: "Quiet", policy: ARCHIVING });
  const busy = await tenantIn("SHARD_1", { name: "<b>Busy</b>", policy: ARCHIVING });
  const plain = await tenant({ name: "Plain" });
  for (const shop of [quiet, busy, plain]) await shop.publish({ reference: "a&b" });
  await letArchive();
  await busy.publish({ reference: "a&b" });
  const operator = await asOperator();
  const html = await operator.html("/deliveries?reference=a%26b");
  const links = rowsOf(html).filter((row) => row.endsWith("Search its archive"));
  expect(links[0]).toContain("<b>Busy</b>");
  expect(links.join()).toContain("Quiet");
  expect(links.join()).not.toContain("Plain");
  const { text } = await operator.browser.get(linkTo(html, "Search its archive", ""));
  expect(rowsOf(archiveIn(text))).toEqual([expect.stringContaining("order.paida&b")]);
  expect(await operator.text("/deliveries?reference=none")).toContain(
    "No recent event or delivery",
  );
});
