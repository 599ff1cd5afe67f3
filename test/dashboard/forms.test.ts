import { env } from "cloudflare:workers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { listText, splitList } from "../../src/dashboard/forms/lists.js";
import { account, admin, tenant } from "../support/api.js";
import { network, receiver } from "../support/network.js";
import { errorsIn, fieldsIn, linkFor, openForm, shown, signedIn } from "../support/visitor.js";

/* What every form gets from the pieces that they share. */

async function endpointForm(settings) {
  const shop = await tenant();
  const endpoint = settings && (await shop.endpoint(200, settings));
  const browser = await signedIn(shop.key);
  const path = `${browser.home}/endpoints/${endpoint ? `${endpoint.id}/edit` : "new"}`;
  return { shop, endpoint, browser, send: await openForm(browser, path) };
}

const openSections = ({ text }) =>
  [...text.matchAll(/<details open=""><summary>(.*?)</g)].map(([, summary]) => summary);

test("a section is open exactly when it holds a value", async () => {
  const { send } = await endpointForm();
  expect(openSections(send.page)).toEqual([]);
  expect(openSections(await send({}))).toEqual([]);
  const typed = {
    headers: "A: b",
    ordering: "strict",
    max_in_flight: "2",
    rate_limit: "5",
    signing: "ed25519",
    secret: "x",
  };
  for (const [name, value] of Object.entries(typed))
    expect(openSections(await send({ [name]: value })), name).toEqual(["Advanced"]);
  const stored = await endpointForm({ headers: { Authorization: "x" }, channels: ["a"] });
  expect(openSections(stored.send.page)).toEqual(["Channels and filter", "Advanced"]);
});

test.each(["a-1, b-2", "a-1,b-2", "a-1; b-2", "a-1\r\nb-2,\r\n", ' "a-1" , b-2'])(
  "every list field takes %j for two items",
  async (list) => {
    const { shop, endpoint, browser, send } = await endpointForm({});
    await send({ channels: list, event_types: list });
    const two = ["a-1", "b-2"];
    expect(await shop.get(endpoint.path)).toMatchObject({ channels: two, event_types: two });
    expect((await browser.get(`${browser.home}/endpoints/${endpoint.id}`)).text).toContain(
      "<li>a-1</li><li>b-2</li>",
    );

    const operator = await signedIn(env.ADMIN_TOKEN);
    const { location } = await (await openForm(operator, `${browser.home}/publish`))({
      channels: list,
    });
    expect((await operator.get(location)).text).toContain("<li>a-1</li><li>b-2</li>");
    for (const id of two) await admin.put(`/v1/tenants/${id}`, {});
    const query = new URLSearchParams({
      count: "1",
      environment: "live",
      since: "2000-01-01",
      tenant_ids: list,
    });
    expect(shown((await operator.get(`/dashboard/admin/jobs/recover?${query}`)).text)).toContain(
      "Tenantsa-1, b-2",
    );
    const waits = list.replace(/[ab]-/g, "").replace("1,2", "1, 2");
    await (await openForm(operator, `/dashboard/admin/tenants/${shop.id}/policy`))({
      retry_schedule: waits,
    });
    expect((await admin.get(`/v1/tenants/${shop.id}`)).policy.retry_schedule).toEqual([1, 2]);
  },
);

test("any stored list is read back from its field as it was", () => {
  const item = fc
    .string({ unit: fc.constantFrom(...'a ,;"é'), minLength: 1 })
    .filter((text) => text === text.trim());
  fc.assert(
    fc.property(fc.array(item), fc.constantFrom("\n", ", "), (items, separator) => {
      expect(splitList(listText(items, separator))).toEqual(items);
    }),
    { seed: 2207, numRuns: 500 },
  );
});

test("a channel that was saved with a comma in it can be made two", async () => {
  const { shop, endpoint, send } = await endpointForm({ channels: ["store-7, store-9"] });
  expect(fieldsIn(send.page.text).channels).toBe('"store-7, store-9"');
  await send({ channels: "store-7, store-9" });
  expect((await shop.get(endpoint.path)).channels).toEqual(["store-7", "store-9"]);
});

test("a URL that was pasted twice, or has a space, is refused", async () => {
  const { shop, send } = await endpointForm();
  const { url } = receiver();
  for (const twice of [
    `${url} ${url}`,
    url + url,
    url + receiver().url,
    `${url}\t${receiver().url}`,
  ])
    expect(errorsIn(await send({ url: twice })).url).toContain("two URLs");
  expect(errorsIn(await send({ url: `${url}/a b` })).url).toContain("can't have a space");
  await send({ url: ` ${url}?next=${url} ` });
  expect((await shop.get("/v1/endpoints")).data).toMatchObject([{ url: `${url}?next=${url}` }]);
});

test("a URL that another endpoint has is saved only after a warning", async () => {
  const { shop, endpoint, browser, send: edit } = await endpointForm({});
  const { url } = await shop.endpoint();
  const add = await openForm(browser, `${browser.home}/endpoints/new`);
  for (const send of [add, edit]) {
    const warned = await send({ url: url.replace("shop", "SHOP") });
    expect(shown(warned.text)).toContain("Another endpoint already has this URL");
    const consent = /name="consent" value="(\w+)"/.exec(warned.text)[1];
    expect((await send({ consent }, warned)).status).toBeLessThan(400);
  }
  expect((await shop.get("/v1/endpoints")).data).toHaveLength(3);
  expect((await shop.get(endpoint.path)).url.toLowerCase()).toBe(url);
});

test("a refused form keeps its fields' errors while the resolver is down", async () => {
  const { send } = await endpointForm();
  network.resolverDown = true;
  const refused = await send({ url: receiver().url, filter: "{", rate_limit: "x" });
  expect(Object.keys(errorsIn(refused))).toEqual(["filter", "rate_limit"]);
  expect(shown(refused.text)).toContain("host could not be checked");
  expect(network.lookups).toBeGreaterThan(0);
});

test("every refused form keeps its errors in the other language, and that saves nothing", async () => {
  const shop = await tenant();
  const { id } = await shop.endpoint();
  const operator = await signedIn(env.ADMIN_TOKEN);
  const [home, own] = [`/dashboard/t/${shop.id}/live`, `/dashboard/admin/tenants/${shop.id}`];
  const forms = [
    [`${home}/endpoints/new`, { url: "x", filter: "{" }, { url: receiver().url, filter: "" }],
    [`${home}/endpoints/${id}/edit`, { rate_limit: "x" }, { rate_limit: "5" }],
    [`${home}/publish`, { type: "a b", data: "[" }, { type: "a", data: "{}" }],
    [
      own,
      { contact_email: "x", locale: "en", profile: "standard" },
      { contact_email: "a@example.com" },
    ],
    [`${own}/policy`, { retry_schedule: "2,3", jitter: "9" }, { retry_schedule: "2", jitter: "0" }],
    [`${own}/delete`, { confirmation: "x" }, { confirmation: shop.id }],
    ["/dashboard/admin/new-tenant", { id: "a b" }, { id: "never-made" }],
    [
      "/dashboard/admin/keys/new",
      { name: "x".repeat(300), environment: "live" },
      { name: "x", environment: "live" },
    ],
  ];
  const audit = () => admin.get("/v1/admin/audit");
  const before = await audit();
  for (const [path, wrong, right] of forms) {
    operator.cookies.delete("recado_lang");
    const send = await openForm(operator, path);
    const refused = await send(wrong);
    const [english, portuguese] = [
      errorsIn(refused),
      errorsIn(await send({ ...wrong, lang: "pt-BR" }, refused)),
    ];
    expect(Object.keys(english).length, path).toBeGreaterThan(0);
    expect(Object.keys(portuguese), path).toEqual(Object.keys(english));
    expect(portuguese, path).not.toEqual(english);
    expect((await send({ ...wrong, ...right, lang: "en" }, refused)).status, path).toBe(200);
  }
  expect([await audit(), await shop.deliveries()]).toEqual([before, []]);
});

test("a conflict and a trial outlast a change of language, and so does the secret that follows a trial", async () => {
  const { shop, endpoint, browser, send } = await endpointForm({ description: "One" });
  await shop.patch(endpoint.path, { description: "Theirs" });
  const refused = await send({ description: "Mine" });
  const translated = await send({ lang: "pt-BR" }, refused);
  expect(errorsIn(translated).description).toContain("Agora está assim: Theirs");
  await send({}, translated);
  expect((await shop.get(endpoint.path)).description).toBe("Mine");

  await shop.publish();
  const add = await openForm(browser, `${browser.home}/endpoints/new`);
  const tried = await add({ lang: "en" }, await add({ url: receiver().url, try: "1" }));
  expect(shown(tried.text)).toContain("1 of 1 would be sent");
  expect((await add({ theme: "dark" }, await add({}, tried))).text).toContain("whsec_");
});

test("a refusal that only saving meets outlasts a change of language too", async () => {
  const { shop, send } = await endpointForm();
  await admin.put(`/v1/tenants/${shop.id}`, { policy: { max_endpoints: 1 } });
  const { path } = await shop.endpoint();
  const refused = await send({ url: receiver().url });
  expect(shown(refused.text)).toContain("Delete one first");
  const translated = await send({ lang: "pt-BR" }, refused);
  expect(translated.text).toMatch(/role="alert"[^>]*>[^<]*Exclua/);
  await shop.delete(path);
  expect((await send({}, translated)).text).toContain("whsec_");
});

test("a header that a colleague has replaced is replaced again only after a warning", async () => {
  const { shop, endpoint, send } = await endpointForm({ headers: { Authorization: "old" } });
  await shop.patch(endpoint.path, { headers: { Authorization: "theirs" } });
  expect((await send({ description: "Mine" })).status).toBe(303);
  const refused = await send({ headers: "Authorization: mine" });
  expect(errorsIn(refused).headers).toContain("Someone changed this");
  expect((await send({}, refused)).status).toBe(303);
});

test("an old tab is told that its endpoint was deleted", async () => {
  const { shop, endpoint, browser, send } = await endpointForm({});
  await shop.delete(endpoint.path);
  const path = `${browser.home}/endpoints/${endpoint.id}`;
  for (const answer of [
    await send({ description: "x" }),
    await browser.get(path),
    await browser.post(`${path}/test`),
  ])
    expect([answer.status, shown(answer.text)]).toEqual([
      404,
      expect.stringContaining("This endpoint has been deleted"),
    ]);
  expect(shown((await browser.get(`${browser.home}/deliveries/none`)).text)).toContain(
    "no such delivery",
  );
});

test("a tab is told that another link has taken the browser's sign-in", async () => {
  const live = await tenant();
  const browser = await signedIn((await account(live.id, "test")).key);
  const send = await openForm(browser, `${browser.home}/endpoints/new`);
  await browser.get(await linkFor(live));
  for (const { text } of [await browser.get(browser.home), await send({ description: "x" })])
    expect(shown(text)).toContain("belongs to Test, but this browser is now signed in to Live");
  await browser.get(await linkFor(await tenant({ name: "Other shop" })));
  const [real, invented] = [browser.home, "/dashboard/t/nobody/test"];
  for (const path of [real, invented])
    expect(shown((await browser.get(path)).text)).toContain("now signed in to Other shop (Live)");
});
