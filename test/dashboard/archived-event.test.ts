import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { DAY } from "../../src/lib/time.js";
import { keyFor } from "../support/api.js";
import {
  archived,
  archivingTenant,
  bucket,
  failR2,
  letArchive,
  objectKeys,
  objectText,
} from "../support/archive.js";
import { advance, settle } from "../support/clock.js";
import { setEnv } from "../support/env.js";
import { finish } from "../support/shards.js";
import {
  asOperator,
  asOperatorIn,
  errorsIn,
  fieldsIn,
  linkTo,
  openForm,
  reading,
  shown,
} from "../support/visitor.js";

const HOSTILE = `<img src=x onerror="alert('1')">`;

const bodyIn = (html) => shown(/<pre id="body".*?<\/pre>/s.exec(html)[0]);
const formActionIn = (html) => shown(/<form method="post" action="([^"]*)"/.exec(html)[1]);

const operatorIn = (language, base = "/dashboard/admin") =>
  reading(env.ADMIN_TOKEN, base, { "accept-language": language });

async function shopWithArchivedEvent(fields, policy) {
  const shop = await archivingTenant(policy);
  const endpoint = await shop.endpoint();
  const event = await shop.publish({ reference: "3300", ...fields });
  await letArchive();
  return { shop, endpoint, event, path: `/archived/${event.id}` };
}

/** Sends the form of an archived event's page, and returns the answer. */
async function resend({ browser, html }, path, endpoint_id) {
  const page = await html(path);
  return browser.post(formActionIn(page), { ...fieldsIn(page), endpoint_id });
}

async function withdraw({ browser, home }, path) {
  const { location } = await (await openForm(browser, `${home}${path}/withdraw`))({});
  return location;
}

test.each([
  ["en", ["Delivered", "May have arrived", "Attempt 1", "Deleted endpoint"]],
  ["pt-BR", ["Entregue", "Pode ter chegado", "Tentativa 1", "Endpoint excluído"]],
])(
  "the page shows the body and the attempts, with users' text as text, in %s",
  async (language, words) => {
    const shop = await archivingTenant({ retry_schedule: [] });
    const { host } = await shop.endpoint();
    const slow = await shop.endpoint(() => new Response(`said ${HOSTILE}`, { status: 504 }));
    await shop.publish({ reference: HOSTILE, data: { text: HOSTILE } });
    await advance(7 * DAY);
    await letArchive();
    await shop.delete(slow.path);
    const merchant = await reading(shop.key, undefined, { "accept-language": language });
    const results = await merchant.html(`/deliveries?reference=${encodeURIComponent(HOSTILE)}`);
    const html = await merchant.html(linkTo(results, "order.paid", merchant.home));
    expect(results + html).not.toContain("<img src=x");
    expect(bodyIn(html)).toBe(host.requests[0].body);
    for (const text of [...words, host.hostname, `said ${HOSTILE}`])
      expect(shown(html)).toContain(text);
  },
);

test("a long, bare body is cut and links to the whole, there and on its resend's page", async () => {
  const data = { text: "ação ".repeat(30_000) };
  const { shop, endpoint, path } = await shopWithArchivedEvent({ data }, { envelope: "none" });
  const merchant = await reading(shop.key);
  const { location } = await resend(merchant, path, endpoint.id);
  for (const page of [path, location.replace(merchant.home, "")]) {
    const html = await merchant.html(page);
    expect(bodyIn(html)).toHaveLength(100_001);
    const whole = await merchant.html(linkTo(html, "Show the whole body", merchant.home));
    expect(bodyIn(whole) === JSON.stringify(data)).toBe(true);
  }
});

test("a resend sends the same bytes once, and its delivery, the event and the audit link up", async () => {
  const { shop, endpoint, path } = await shopWithArchivedEvent({ id: "own-id" });
  const other = await shop.endpoint(200, { event_types: ["other"] });
  const merchant = await reading(shop.key);
  const page = await merchant.html(path);
  const send = (endpoint_id) =>
    merchant.browser.post(formActionIn(page), { ...fieldsIn(page), endpoint_id });
  expect(errorsIn(await send(""))).toEqual({ endpoint_id: "Choose the endpoint to send it to." });
  const { location } = await send(other.id);
  await settle();
  expect((await send(other.id)).location).toBe(location);
  await settle();
  expect(other.host.requests.map(({ body }) => body)).toEqual([endpoint.host.requests[0].body]);

  const delivery = await merchant.html(location.replace(merchant.home, ""));
  expect(shown(delivery)).toMatch(/archived event was queued.*accepted.*Resent from the archive/s);
  expect(linkTo(delivery, "<code>own-id</code>", merchant.home)).toBe(path);
  expect(await merchant.rows(path)).toEqual([expect.stringContaining(other.host.hostname)]);
  const audit = await merchant.html("/activity?action=delivery.resent");
  expect(shown(audit)).toContain(`Resent an archived eventEndpoint: ${other.host.hostname}`);
  expect(linkTo(audit, "order.paid · 3300", merchant.home)).toBe(path);
});

test("of two archived events with one id, each result opens and resends its own", async () => {
  const { shop, endpoint } = await shopWithArchivedEvent({ id: "twice", type: "order.created" });
  await shop.publish({ id: "twice" });
  await letArchive();
  setEnv({ PLAN: "paid" });
  const merchant = await reading(shop.key);
  const results = await merchant.html("/deliveries?reference=twice");
  await resend(merchant, linkTo(results, "order.created", merchant.home), endpoint.id);
  await settle();
  const types = endpoint.host.requests.map(({ body }) => JSON.parse(body).type);
  expect(types).toEqual(["order.created", "order.paid", "order.created"]);
});

test("an event that one step doesn't reach is found by the next", async () => {
  const shop = await archivingTenant();
  await shop.endpoint();
  setEnv({ PLAN: "free" });
  const [first] = await shop.publishMany(4, { data: { text: "x".repeat(600_000) } });
  await letArchive();
  const merchant = await reading(shop.key);
  const step = await merchant.html(`/archived/${first}`);
  expect(shown(step)).toContain("This event has not been found yet.");
  const onward = shown(/href="([^"]*)" rel="next"/.exec(step)[1]).replace(merchant.home, "");
  expect(await merchant.text(onward)).toContain(`Event id${first}`);
});

test("an event's old link leads to the archive, where a missing event and an outage differ", async () => {
  const { shop, event, path } = await shopWithArchivedEvent();
  const { browser, home } = await reading(shop.key);
  expect(await browser.get(`${home}/events/${event.id}`)).toMatchObject({
    status: 200,
    path: home + path,
  });
  const missing = await browser.get(`${home}/events/never`);
  expect([missing.status, shown(missing.text)]).toEqual([
    404,
    expect.stringContaining("archive has no such event"),
  ]);
  failR2();
  const down = await browser.get(home + path);
  expect([down.status, shown(down.text)]).toEqual([
    503,
    expect.stringContaining("archive did not answer"),
  ]);
});

test("a reader is offered nothing, a merchant a resend, and the operator a withdrawal too", async () => {
  const { shop, path } = await shopWithArchivedEvent();
  const { key } = await keyFor({ tenant_id: shop.id, scopes: ["webhooks:read"] });
  const offers = [];
  for (const pages of [await reading(key), await reading(shop.key), await asOperatorIn(shop)])
    offers.push((await pages.html(path)).match(/(?<=>)(Resend|Withdraw)(?=<)/g));
  expect(offers).toEqual([null, ["Resend"], ["Withdraw", "Resend"]]);
});

test.each([
  ["en", "Events withdrawn: 1 of 1", "Started withdrawing an event from the archive", "Event id"],
  ["pt-BR", "Eventos retirados: 1 de 1", "Começou a retirar um evento do arquivo", "Id do evento"],
])(
  "withdrawing leads to a job that names the event, in %s",
  async (language, count, action, label) => {
    const { shop, endpoint, event, path } = await shopWithArchivedEvent();
    const operator = await operatorIn(language, `/dashboard/t/${shop.id}/live`);
    const { location: resent } = await resend(operator, path, endpoint.id);
    const jobPath = await withdraw(operator, path);
    await finish({ id: jobPath.split("/").at(-1) });

    const job = shown((await operator.browser.get(jobPath)).text);
    expect(job).toContain(count);
    expect(job).toContain(`${label}${event.id}`);
    expect(job).not.toMatch(/Not shown|Não é exibida/);
    expect(await objectText((await objectKeys(shop))[0])).not.toContain('"3300"');
    expect((await operator.browser.get(operator.home + path)).status).toBe(404);
    const delivery = await operator.browser.get(resent);
    expect(delivery.status).toBe(200);
    expect(delivery.text).not.toMatch(/\/archived\/|id="body"/);
    expect(await operator.text("/activity")).toContain(`${action}${label}: ${event.id}`);
  },
);

test("an event that is only in D1 is withdrawn at once, and an unknown one is refused", async () => {
  const { shop } = await shopWithArchivedEvent();
  const recent = await shop.publish();
  const operator = await asOperatorIn(shop);
  expect(await withdraw(operator, `/archived/${recent.id}`)).toBe(
    `${operator.home}/events/${recent.id}`,
  );
  expect(await operator.text(`/events/${recent.id}`)).toContain("Its data is erased");
  const send = await openForm(operator.browser, `${operator.home}/archived/never/withdraw`);
  expect((await send({})).status).toBe(404);
  expect(await archived(shop)).toHaveLength(1);
});

test.each([
  ["en", /Failed.*Part of the archive could not be read/],
  ["pt-BR", /Falhou.*Não foi possível ler uma parte do arquivo/],
])(
  "a withdrawal that meets a damaged segment says so and names it, in %s",
  async (language, words) => {
    const { shop, path } = await shopWithArchivedEvent();
    const [key] = await objectKeys(shop);
    await bucket.put(key, "not gzip");
    const operator = await operatorIn(language, `/dashboard/t/${shop.id}/live`);
    const jobPath = await withdraw(operator, path);
    await finish({ id: jobPath.split("/").at(-1) });
    const job = shown((await operator.browser.get(jobPath)).text);
    expect(job).toMatch(words);
    expect(job).toContain(`${key} is damaged`);
  },
);

test("the count before a withdrawal includes the archive, and Recover says that it doesn't", async () => {
  const { shop, endpoint } = await shopWithArchivedEvent();
  await shop.publish({ reference: "3300" });
  const choice = `count=1&environment=live&reference=3300&tenant_ids=${shop.id}`;
  expect(await (await asOperator()).text(`/jobs/withdraw?${choice}`)).toMatch(
    /Events to withdraw: 2\..*Archived events are included/,
  );
  expect(await (await reading(shop.key)).text(`/endpoints/${endpoint.id}/recover`)).toContain(
    "It doesn't reach the archive",
  );
});
