import { expect, test } from "vitest";
import { AWS_KEY, awsEndpoint, awsService } from "../support/aws.js";
import { settle, watched } from "../support/clock.js";
import { receiver } from "../support/network.js";
import { CLIENT_SECRET, oauthEndpoint, tokenServer } from "../support/oauth.js";
import { errorsIn, fieldsIn, linkFor, shown, visitor } from "../support/visitor.js";
import { merchant, PORTUGUESE } from "./merchant.js";

const SECRET = AWS_KEY.secret_access_key;
const KEY = { access_key_id: AWS_KEY.access_key_id, secret_access_key: SECRET };
const QUEUE = "https://sqs.sa-east-1.amazonaws.com/123456789012/orders";
const EVENTS = "https://events.eu-west-1.amazonaws.com";
const R2 = "https://0123abcd.r2.cloudflarestorage.com/orders";
const BUS = { event_bus: "orders", source: "shop" };

const policyIn = ({ text }) => JSON.parse(shown(/<pre id="policy".*?<\/pre>/s.exec(text)[0]));
const onlyEndpoint = async (shop) => (await shop.get("/v1/endpoints")).data[0];

async function sendTest(shop, path) {
  await shop.post(`${path}/test`);
  await settle();
}

test.each([
  ["sqs", true],
  ["eventbridge", false],
  ["s3", false],
])("%s is added by its form, and no page has its secret afterwards", async (kind, isSigned) => {
  const { shop, browser, form, html } = await merchant();
  const { host, settings } = awsService(kind);
  const send = await form(`/endpoints/new?kind=${kind}`);
  expect(shown(send.page.text)).not.toMatch(/your server|\{"events"|OAuth/);
  const added = await send({ url: host.url, ...settings.options, ...KEY, region: "sa-east-1" });
  expect(added.text.includes("whsec_")).toBe(isSigned);

  const { id, options } = await onlyEndpoint(shop);
  expect(options).toEqual(settings.options ?? {});
  watched.add(id);
  await sendTest(shop, `/v1/endpoints/${id}`);
  expect(host.requests[0].headers.authorization).toContain(`${KEY.access_key_id}/`);
  const page = await html(`/endpoints/${id}`);
  expect(page.includes("Rotate secret")).toBe(isSigned);
  expect(shown(page)).toContain(`Access key id${KEY.access_key_id}Regionsa-east-1`);
  expect(page).not.toMatch(/your server/i);
  const others = [await html(`/endpoints/${id}/edit`), await html("/activity")];
  for (const text of [added.text, page, ...others, ...browser.cookies.values()])
    expect(text).not.toContain("nothing-may-show");
});

test("the page with a queue's signing secret changes language without the form's values", async () => {
  const { shop, browser, home, form } = await merchant();
  const added = await (await form("/endpoints/new?kind=sqs"))({ url: QUEUE, ...KEY });
  const fields = { ...fieldsIn(added.text), lang: "pt-BR" };
  const again = await browser.post(`${home}/endpoints/new?kind=sqs`, fields);
  expect(again.text).toContain(/whsec_\w+/.exec(added.text)[0]);
  expect(again.text).toContain("consumidor da fila");
  expect((await shop.get("/v1/endpoints")).data).toHaveLength(1);
});

test.each([
  ["sqs", { url: QUEUE }, "sa-east-1"],
  ["eventbridge", { url: EVENTS, ...BUS }, "eu-west-1"],
  ["s3", { url: "https://shop.s3.us-west-2.amazonaws.com/hooks" }, "us-west-2"],
  ["s3", { url: R2 }, "auto"],
])("an empty region of %s is taken from %o", async (kind, fields, region) => {
  const { shop, form } = await merchant();
  await (await form(`/endpoints/new?kind=${kind}`))({ ...fields, ...KEY });
  expect((await onlyEndpoint(shop)).auth.region).toBe(region);
});

const BUS_ARN = "arn:aws:events:eu-west-1:123456789012:event-bus/orders";
const ACTIONS = { sqs: "sqs:SendMessage", eventbridge: "events:PutEvents", s3: "s3:PutObject" };

test.each([
  ["sqs", {}, "arn:aws:sqs:<REGION>:<ACCOUNT_ID>:<QUEUE_NAME>"],
  ["sqs", { url: `${QUEUE}.fifo` }, "arn:aws:sqs:sa-east-1:123456789012:orders.fifo"],
  [
    "sqs",
    { url: "https://sqs.cn-north-1.amazonaws.com.cn/123456789012/a" },
    "arn:aws-cn:sqs:cn-north-1:123456789012:a",
  ],
  [
    "eventbridge",
    { url: EVENTS, ...BUS },
    "arn:aws:events:eu-west-1:<ACCOUNT_ID>:event-bus/orders",
  ],
  ["eventbridge", { event_bus: BUS_ARN }, BUS_ARN],
  ["s3", { url: "not a URL" }, "arn:aws:s3:::<BUCKET>/<PREFIX>/*"],
  ["s3", { url: "https://my.shop.s3.sa-east-1.amazonaws.com" }, "arn:aws:s3:::my.shop/*"],
  [
    "s3",
    { url: "https://s3.sa-east-1.amazonaws.com/shop/a%20b/*/" },
    `arn:aws:s3:::shop/a b/\${*}/*`,
  ],
])("the policy of %s is filled in from %o, and nothing is saved", async (kind, fields, arn) => {
  const { shop, form } = await merchant();
  const page = await (await form(`/endpoints/new?kind=${kind}`))({
    ...fields,
    ...KEY,
    redraw: "policy",
  });
  expect(policyIn(page).Statement).toEqual([
    { Effect: "Allow", Action: ACTIONS[kind], Resource: arn },
  ]);
  expect(page.text.includes("Replace what is between")).toBe(arn.includes("<"));
  expect(fieldsIn(page.text)).toMatchObject(KEY);
  expect(await onlyEndpoint(shop)).toBeUndefined();
});

test("a reader sees the policy, or R2's token, and no form", async () => {
  const { shop, home } = await merchant();
  const add = (kind, url, region) =>
    shop.post("/v1/endpoints", { kind, url, auth: { ...AWS_KEY, region } });
  const [queue, bucket] = [await add("sqs", QUEUE, "sa-east-1"), await add("s3", R2, "auto")];
  const reader = visitor();
  await reader.get(await linkFor(shop, { scopes: ["webhooks:read"] }));
  const page = await reader.get(`${home}/endpoints/${queue.id}`);
  expect(policyIn(page).Statement[0].Resource).toBe("arn:aws:sqs:sa-east-1:123456789012:orders");
  const { text } = await reader.get(`${home}/endpoints/${bucket.id}`);
  expect(shown(text)).toContain("Object Read & Write");
  expect(text).not.toContain("s3:PutObject");
  for (const path of [`${queue.id}/edit`, "new?kind=sqs"])
    expect((await reader.get(`${home}/endpoints/${path}`)).status).toBe(403);
});

test.each([
  [undefined, "Must be eu-west-1, as in the URL.", "Use 2 to 10"],
  [PORTUGUESE, "Deve ser eu-west-1, como na URL.", "Use de 2 a 10"],
])(
  "with %o, each mistake is at its own field, and the secret stays typed",
  async (headers, region, batch) => {
    const send = await (await merchant(headers)).form("/endpoints/new?kind=eventbridge");
    const wrong = {
      access_key_id: "two words",
      region: "sa-east-1",
      source: "aws.shop",
      batch: "11",
    };
    const page = await send({ url: EVENTS, ...KEY, ...wrong });
    expect(errorsIn(page)).toEqual({
      event_bus: expect.any(String),
      source: expect.stringContaining('"aws."'),
      access_key_id: expect.stringContaining("AKIA"),
      region,
      batch: expect.stringContaining(batch),
    });
    expect(page.text).not.toContain('role="alert"');
    expect(fieldsIn(page.text).secret_access_key).toBe(SECRET);
    expect(Object.keys(errorsIn(await send({}))).sort()).toEqual([
      "access_key_id",
      "event_bus",
      "region",
      "secret_access_key",
      "source",
      "url",
    ]);
  },
);

test("a queue's batches are refused with strict order, unless the same edit ends them", async () => {
  const { shop, form } = await merchant();
  const { id, path } = await awsEndpoint(shop, "sqs", { batch: { max_events: 10 } });
  const send = await form(`/endpoints/${id}/edit`);
  expect(errorsIn(await send({ ordering: "strict", rate_limit: "x" }))).toEqual({
    batch: expect.stringContaining("strict order"),
    rate_limit: expect.any(String),
  });
  const throughput = async () => (await form(`/endpoints/${id}/throughput`)).page.text;
  expect(await throughput()).toContain("2 to 10.");
  await send({ ordering: "strict", batch: "" });
  expect(await shop.get(path)).toMatchObject({ ordering: "strict", batch: null });
  expect(await throughput()).toContain("and no batches");
  expect(await throughput()).not.toContain('name="batch"');
});

test("two tabs each keep the other's option, and a move asks for the secret again", async () => {
  const { shop, form } = await merchant();
  const { id, path } = await awsEndpoint(shop, "eventbridge");
  const send = await form(`/endpoints/${id}/edit`);
  await shop.patch(path, { options: { event_bus: "newer", source: "com.example.shop" } });
  await send({ source: "mine", region: "us-east-1" });
  expect(await shop.get(path)).toMatchObject({
    options: { event_bus: "newer", source: "mine" },
    auth: { region: "us-east-1" },
  });
  const { url } = awsService("eventbridge").host;
  expect(errorsIn(await send({ url, rate_limit: "x" }))).toEqual({
    secret_access_key: expect.stringContaining("type it again"),
    rate_limit: expect.any(String),
  });
  await (await form(`/endpoints/${id}/edit`))({ url, secret_access_key: "another" });
  expect((await shop.get(path)).url).toBe(url);
});

test("an old tab asks before it replaces a newer secret, and leaves it alone otherwise", async () => {
  const { shop, form } = await merchant();
  const { id, path, tokens } = await oauthEndpoint(shop, { auth: { client_auth: "post" } });
  const send = await form(`/endpoints/${id}/edit`);
  const usedSecret = async () => {
    await sendTest(shop, path);
    return new URLSearchParams(tokens.requests.at(-1).body).get("client_secret");
  };
  await shop.patch(path, { auth: { ...tokens.auth, client_auth: "post", client_secret: "newer" } });
  await send({ description: "Orders" });
  expect(await usedSecret()).toBe("newer");
  const refused = await send({ client_secret: "mine" });
  expect(errorsIn(refused)).toEqual({ auth: expect.stringContaining("Someone changed this") });
  await send({}, refused);
  expect(await usedSecret()).toBe("mine");
});

test("OAuth is folded away until it is used, and is added, edited and removed", async () => {
  const { shop, form, text } = await merchant();
  const [tokens, host] = [tokenServer(), receiver()];
  const add = await form("/endpoints/new");
  expect(add.page.text).toContain("<details><summary>OAuth 2.0");
  const client = { token_url: tokens.url, client_id: "recado", client_secret: CLIENT_SECRET };
  const added = await add({
    url: host.url,
    ...client,
    scopes: "read, write admin",
    client_auth: "post",
  });
  expect(added.text).not.toContain(CLIENT_SECRET);
  const { id, auth } = await onlyEndpoint(shop);
  expect(auth.scopes).toEqual(["read", "write", "admin"]);
  const path = `/v1/endpoints/${id}`;
  watched.add(id);

  const edit = await form(`/endpoints/${id}/edit`);
  expect(edit.page.text).toMatch(/<details open[^>]*><summary>OAuth 2.0/);
  expect(edit.page.text).not.toContain(CLIENT_SECRET);
  expect(errorsIn(await edit({ token_url: tokenServer().url }))).toEqual({
    client_secret: expect.stringContaining("type it again"),
  });
  await edit({ audience: "orders" });
  await sendTest(shop, path);
  expect(Object.fromEntries(new URLSearchParams(tokens.requests[0].body))).toMatchObject({
    client_secret: CLIENT_SECRET,
    audience: "orders",
  });
  expect(await text(`/endpoints/${id}`)).toContain(`OAuth 2.0Token URL${tokens.url}`);

  const remove = await form(`/endpoints/${id}/edit`);
  await remove({ remove_auth: "1", headers: "Authorization: Bearer fixed" });
  expect(await shop.get(path)).toMatchObject({
    auth: null,
    headers: { Authorization: "********" },
  });
});

test("OAuth's mistakes come together, and a lone secret is not dropped", async () => {
  const send = await (await merchant()).form("/endpoints/new");
  const { url } = receiver();
  const wrong = {
    token_url: "https://auth.internal/token",
    scopes: "ação",
    headers: "Authorization: x",
  };
  expect(Object.keys(errorsIn(await send({ url, ...wrong }))).sort()).toEqual([
    "client_id",
    "client_secret",
    "headers",
    "scopes",
    "token_url",
  ]);
  expect(Object.keys(errorsIn(await send({ url, client_secret: "s" })))).toEqual([
    "token_url",
    "client_id",
  ]);
});

test("an edit of something else keeps a scope that has a comma", async () => {
  const { shop, form } = await merchant();
  const { id, path } = await oauthEndpoint(shop, { auth: { scopes: ["read,write"] } });
  await (await form(`/endpoints/${id}/edit`))({ audience: "orders" });
  expect((await shop.get(path)).auth).toMatchObject({ audience: "orders", scopes: ["read,write"] });
});

test.each([
  ["sqs", "s3", KEY],
  ["http", "sqs", { client_secret: CLIENT_SECRET }],
  ["slack", "http", { url: "https://hooks.slack.com/services/nothing-may-show" }],
])("a secret typed for %s doesn't reach the form of %s, which says so", async (from, to, typed) => {
  const { browser, home, form } = await merchant();
  const { page } = await form(`/endpoints/new?kind=${from}`);
  const fields = { ...fieldsIn(page.text), ...typed, description: "Orders", redraw: "1" };
  const { text } = await browser.post(`${home}/endpoints/new?kind=${to}`, fields);
  expect(text).not.toContain("nothing-may-show");
  expect(text).toContain("so they were cleared");
  expect(fieldsIn(text).description).toBe("Orders");
});

test("a plain webhook at a queue's URL is warned of, without a word about chats", async () => {
  const { text } = await (await (await merchant()).form("/endpoints/new"))({ url: QUEUE });
  expect(shown(text)).toContain(
    "expects an access key. A plain webhook would be refused there. Choose Amazon SQS",
  );
  expect(text).not.toMatch(/post messages|kept secret/);
});

test("two buses at one URL are told apart, and only the same bus is warned of", async () => {
  const { form, html } = await merchant();
  const add = async (event_bus) =>
    (await form("/endpoints/new?kind=eventbridge"))({ url: EVENTS, ...BUS, ...KEY, event_bus });
  for (const bus of ["orders", "refunds"]) expect((await add(bus)).status).toBe(303);
  expect(await html("")).toContain(">refunds · events.eu-west-1.amazonaws.com<");
  expect((await add(BUS_ARN)).text).toContain("already sends there");
});

test("a stored secret is not kept for another id, and a part of a mask is no secret", async () => {
  const { shop, form } = await merchant();
  const [queue, guarded] = [await awsEndpoint(shop, "sqs"), await oauthEndpoint(shop)];
  for (const [{ id, path, auth }, typed, refused] of [
    [queue, { access_key_id: "AKIAOFTHENEXTKEY" }, "secret_access_key"],
    [guarded, { client_id: "another" }, "client_secret"],
    [guarded, { client_secret: "********x" }, "client_secret"],
  ]) {
    const answer = await (await form(`/endpoints/${id}/edit`))(typed);
    expect(Object.keys(errorsIn(answer))).toEqual([refused]);
    expect((await shop.get(path)).auth).toEqual(auth);
  }
});

test("an ARN in place of a URL is answered with a URL that would do", async () => {
  const { form } = await merchant();
  const typed = { url: "arn:aws:sqs:sa-east-1:123456789012:orders", ...KEY, region: "sa-east-1" };
  expect(errorsIn(await (await form("/endpoints/new?kind=sqs"))(typed)).url).toContain(QUEUE);
});
