import { expect, test } from "vitest";
import { NOTICE_TYPES } from "../../src/contract/notices.js";
import { WORDS } from "../../src/dashboard/words/index.js";
import { PROFILES } from "../../src/profiles/index.js";
import { account, admin, keyFor, tenant } from "../support/api.js";
import { settle } from "../support/clock.js";
import { dump } from "../support/d1.js";
import { receiver } from "../support/network.js";
import { errorsIn, openForm, shown, signedIn } from "../support/visitor.js";

/** Opens a form, and gives a function that sends it with some fields changed. */
async function open(shop, id, language = "en") {
  const browser = await signedIn(shop.key, { "accept-language": language });
  const path = `${browser.home}/endpoints/${id ? `${id}/edit` : "new"}`;
  const send = await openForm(browser, path);
  return Object.assign(send, { browser, text: send.page.text });
}

test("an old tab saves only what was changed in it, and asks before it replaces a newer change", async () => {
  const shop = await tenant({ profile: "loja" });
  const { id, path } = await shop.endpoint(200, {
    description: "One\ntwo",
    event_types: ["order.paid", "x.*"],
    channels: ["a, b", "c"],
    filter: { "order.total": { $gte: 10 } },
    rate_limit: 1.125,
  });
  const send = await open(shop, id);
  const newer = await shop.patch(path, { url: receiver().url, event_types: ["order.failed"] });
  expect((await send.browser.get((await send({})).location)).text).toContain("Nothing was changed");
  await send({ max_in_flight: "3" });
  expect(await shop.get(path)).toEqual({ ...newer, max_in_flight: 3 });

  const refused = await send({ event_types: "order.*" });
  expect(errorsIn(refused).event_types).toContain("It is now: order.failed");
  await send({}, refused);
  expect(await shop.get(path)).toMatchObject({
    url: newer.url,
    event_types: ["order.paid", "order.*"],
  });
});

test("one form adds one endpoint, however often it is sent", async () => {
  const shop = await tenant();
  const send = await open(shop);
  const { url } = receiver();
  const answers = [...(await Promise.all([send({ url }), send({ url })])), await send({ url })];
  expect(new Set(answers.map(({ text }) => /whsec_[^<]+/.exec(text)[0])).size).toBe(1);
  expect((await send({ url: `${url}/later` })).text).toContain("has already added");
  expect((await shop.get("/v1/endpoints")).data).toHaveLength(1);
});

test.each([
  [
    "en",
    [
      "public host",
      "order.*",
      "not valid JSON",
      "reserved",
      "strict order",
      "Write a number",
      "whsec_",
    ],
  ],
  [
    "pt-BR",
    ["público", "um grupo", "linha 1", "reservado", "estrita", "Escreva um número", "seguido de"],
  ],
])("every wrong field has its error at once, in %s", async (language, parts) => {
  const send = await open(await tenant(), undefined, language);
  const wrong = {
    url: "https://shop.internal/hooks",
    event_types: "order*",
    filter: "{a: 1}",
    headers: "Host: x",
    max_in_flight: "2",
    rate_limit: "1-0",
    secret: "not a secret",
  };
  const errors = errorsIn(await send({ ...wrong, ordering: "strict" }));
  expect(errors).toEqual(
    Object.fromEntries(
      Object.keys(wrong).map((name, at) => [name, expect.stringContaining(parts[at])]),
    ),
  );
  expect(JSON.stringify(errors)).not.toContain("Recado");
});

test.each([
  ['{"a": 1, "a": 2}', "a: appears twice"],
  ['{"a": {"$like": 1}}', "a.$like: is not an operator"],
  ['{"id": 9007199254740993123}', "too large"],
  ["[]", "JSON object"],
  ["[".repeat(200), "nested"],
])("bad filter %# is explained", async (filter, error) => {
  const send = await open(await tenant());
  expect(errorsIn(await send({ filter, try: "1" }))).toEqual({
    filter: expect.stringContaining(error),
  });
});

test("a mask is neither sent as asterisks nor taken to another server", async () => {
  const shop = await tenant();
  const { id, host } = await shop.endpoint(200, { headers: { Authorization: "Bearer abc" } });
  const send = await open(shop, id);
  expect(errorsIn(await send({ headers: "Authorization: Bearer ********" })).headers).toContain(
    "asterisks",
  );
  expect(errorsIn(await send({ url: receiver().url })).headers).toContain("type its real value");
  expect((await send({ url: `${host.url}/v2` })).status).toBe(303);
  await shop.publish();
  await settle();
  expect(host.requests).toMatchObject([
    { url: `${host.url}/v2`, headers: { authorization: "Bearer abc" } },
  ]);
});

test("a type that the catalog lacks is saved only after a warning with the near name", async () => {
  const shop = await tenant({ profile: "loja" });
  const { id, path } = await shop.endpoint();
  const send = await open(shop, id);
  const warned = await send({ event_types: "order.payed, ordre.*, subscription.*, zzz" });
  expect(shown(warned.text)).toMatch(
    /mean “order.paid”.*mean “order.\*”.*matches “zzz”. A misspelt/,
  );
  expect(shown(warned.text)).not.toContain("“subscription");
  expect((await shop.get(path)).event_types).toEqual(["*"]);
  await send({ consent: /name="consent" value="(\w+)"/.exec(warned.text)[1] }, warned);
  expect((await shop.get(path)).event_types).toContain("order.payed");
});

test.each(["standard", "qorvie"])(
  "a trial saves nothing, and agrees with a publish in %s",
  async (profile) => {
    const shop = await tenant({ profile });
    const filter = { status: "paid", total: { $gte: 10 } };
    const { host } = await shop.endpoint(200, {
      filter,
      channels: ["br"],
      event_types: ["order.*"],
    });
    const good = { channels: ["br"], data: { status: "paid", total: 10 } };
    const cases = [
      [{ reference: "1100" }, /Would be sent/],
      [
        { data: { status: "paid", total: "10" } },
        /Left out(?!.*meet "status").*meet "total":\{"\$gte":10\}/s,
      ],
      [{ channels: ["pt"] }, /Left out.*none of these channels/],
      [{ type: "user.created" }, /Left out.*type is not among/],
    ];
    const ids = [];
    for (const [fields] of cases) ids.push((await shop.publish({ ...good, ...fields })).id);
    const foreign = await (await tenant()).publish(good);
    await settle();
    expect(host.ids()).toEqual([ids[0]]);

    const send = await open(shop);
    const before = await dump();
    const typed = {
      try: "1",
      filter: JSON.stringify(filter),
      channels: "br",
      event_types: "order.*",
    };
    const results = async (tried_event) =>
      (await send({ ...typed, tried_event })).text.split("data-event=").slice(1).map(shown);
    expect((await results("")).toReversed()).toEqual(
      cases.map(([, text]) => expect.stringMatching(text)),
    );
    expect(await results("#1100")).toEqual([expect.stringContaining(ids[0])]);
    expect(await results(ids[2])).toEqual([expect.stringContaining(ids[2])]);
    expect(await results(foreign.id)).toEqual([]);
    expect(await dump()).toBe(before);
  },
);

test("Ed25519 is offered where the profile has it, and leads to the endpoint with no secret", async () => {
  expect((await open(await tenant({ profile: "loja" }))).text).not.toContain("Ed25519");
  const shop = await tenant();
  const send = await open(shop);
  const { location } = await send({ url: receiver().url, signing: "ed25519" });
  const [endpoint] = (await shop.get("/v1/endpoints")).data;
  expect(endpoint.signing).toBe("ed25519");
  expect(location).toBe(`${send.browser.home}/endpoints/${endpoint.id}`);
});

test("every built-in type is described in both languages, unless the operator has described it", async () => {
  const lists = [NOTICE_TYPES, ...Object.values(PROFILES).map(({ eventTypes }) => eventTypes)];
  expect(
    Object.values(WORDS)
      .flatMap(({ builtInTypes }) => Object.keys(builtInTypes))
      .sort(),
  ).toEqual(lists.flatMap(Object.keys).sort());
  await admin.put("/v1/event-types/order.failed", { description: "Our own words" });
  const { text } = await open(await tenant({ profile: "loja" }), undefined, "pt-BR");
  expect(text).toContain("Um pedido foi pago.");
  expect(text).toContain("Our own words");
});

test("the catalog shows a type as it was written, and sends its example in test mode only", async () => {
  const example = '{"id":9007199254740993123,"2":2.50,"s":"<b>{a, \\"b\\": []}","e":[]}';
  const schema = '{"type":"object","examples":[{"n":1.0}]}';
  await admin.put(
    "/v1/event-types/a%2Fb.paid",
    `{"description":"Paid","example":${example},"schema":${schema},"enforce":true}`,
  );
  const live = await tenant();
  const shop = await account(live.id, "test");
  const [liveEndpoint, { id, host }] = [await live.endpoint(), await shop.endpoint()];
  const visit = async ({ key }) => {
    const browser = await signedIn(key);
    const path = `${browser.home}/event-types?type=a%2Fb.paid`;
    return {
      text: shown((await browser.get(path)).text),
      send: (fields) => browser.post(path, fields),
    };
  };
  const page = await visit(shop);
  expect(page.text).toContain(
    '{\n  "id": 9007199254740993123,\n  "2": 2.50,\n  "s": "<b>{a, \\"b\\": []}",\n  "e": []\n}',
  );
  expect(page.text).toContain("Enforced:");
  const { location } = await page.send({ endpoint_id: id });
  expect(location).toContain(`/deliveries/${(await shop.deliveries())[0].id}`);
  await page.send({ endpoint_id: id, example: "1" });
  expect(errorsIn(await page.send({ endpoint_id: liveEndpoint.id }))).toHaveProperty("endpoint_id");
  await settle();
  expect(host.requests.map(({ body }) => body.split('"data":')[1])).toEqual([
    `${example}}`,
    '{"n":1.0}}',
  ]);

  const inLive = await visit(live);
  expect(inLive.text).toContain("in test mode only");
  expect((await inLive.send({ endpoint_id: liveEndpoint.id })).status).toBe(403);
  const reader = await keyFor({
    tenant_id: live.id,
    environment: "test",
    scopes: ["webhooks:read"],
  });
  expect((await visit(reader)).text).not.toContain("Send example");
});

test("a long catalog is paged and searched", async () => {
  for (let number = 100; number < 160; number++)
    await admin.put(`/v1/event-types/many.n${number}`, { description: `Number ${number}` });
  const browser = await signedIn((await tenant()).key);
  const names = async (query) =>
    (await browser.get(`${browser.home}/event-types?${query}`)).text.match(/(?<=>)many\.n\d+/g);
  expect(await names("q=many")).toHaveLength(50);
  expect(await names("q=many&starting_after=many.n149")).toHaveLength(10);
  expect(await names("q=NUMBER+142")).toEqual(["many.n142"]);
});
