import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { account, expectProblem, tenant } from "../../support/api.js";
import { cron, settle, skip } from "../../support/clock.js";
import { failOnce, rows } from "../../support/d1.js";
import { setEnv } from "../../support/env.js";
import { receiver } from "../../support/network.js";
import { everythingStored, move, tenantIn, useShards } from "../../support/shards.js";

const url = "https://hooks.example.com/";
const create = (shop, input, key) =>
  shop.call("POST", "/v1/endpoints", { url, ...input }, key && { "idempotency-key": key });
const idsOf = async (shop, query = "") =>
  (await shop.get(`/v1/endpoints${query}`)).data.map(({ id }) => id);

test("a uid is unique in its account, finds its endpoint, and is free again after a deletion", async () => {
  const shop = await tenant();
  const answers = await Promise.all([1, 2, 3].map(() => create(shop, { uid: "erp São Paulo" })));
  expect(answers.map(({ status }) => status).sort()).toEqual([201, 409, 409]);
  const { id } = answers.find(({ status }) => status === 201).body;
  const other = await shop.endpoint();
  expect(await idsOf(shop, "?uid=erp%20S%C3%A3o%20Paulo")).toEqual([id]);
  expect(await idsOf(shop, "?uid=none")).toEqual([]);
  expectProblem(
    await shop.call("PATCH", other.path, { uid: "erp São Paulo" }),
    409,
    "conflict",
    id,
  );
  expect((await create(await account(shop.id, "test"), { uid: "erp São Paulo" })).status).toBe(201);

  await shop.patch(`/v1/endpoints/${id}`, { uid: "erp São Paulo", description: "Its own" });
  await shop.delete(`/v1/endpoints/${id}`);
  expect(await shop.patch(other.path, { uid: "erp São Paulo" })).toMatchObject({
    uid: "erp São Paulo",
  });
});

test("metadata is kept by other edits, replaced whole, and bounded", async () => {
  const shop = await tenant();
  const erp = await shop.endpoint(200, { metadata: { loja: "São José", plan: "" } });
  expect((await shop.patch(erp.path, { description: "ERP" })).metadata).toEqual(erp.metadata);
  expect((await shop.patch(erp.path, { metadata: { a: "1" } })).metadata).toEqual({ a: "1" });
  expect((await shop.patch(erp.path, { metadata: null })).metadata).toEqual({});
  const many = (count) =>
    Object.fromEntries(Array.from({ length: count }, (_, at) => [`k${at}`, "語".repeat(500)]));
  expect((await create(shop, { metadata: many(50) }, "largest")).status).toBe(201);
  expectProblem(await create(shop, { metadata: many(51) }), 400, "invalid_request", "at most 50");
  expectProblem(await create(shop, { metadata: { a: 1 } }), 400, "invalid_request", "metadata.a");
});

test("an idempotency key repeats the answer for a day, also at once, and keeps the secret sealed", async () => {
  const shop = await tenant({ policy: { max_endpoints: 2 } });
  const answers = await Promise.all([1, 2, 3, 4].map(() => create(shop, {}, "k")));
  const [{ body, text }] = answers;
  expect(answers.map((answer) => [answer.status, answer.text])).toEqual(Array(4).fill([201, text]));
  expect(await idsOf(shop)).toEqual([body.id]);
  expect((await shop.get("/v1/audit?action=endpoint.created")).data).toHaveLength(1);
  expect(await everythingStored()).not.toContain(body.secret.slice(6));
  expectProblem(await create(shop, { uid: "other" }, "k"), 409, "idempotency_conflict");
  expect((await create(await tenant(), {}, "k")).body.id).not.toBe(body.id);

  await shop.post(`/v1/endpoints/${body.id}/rotate-secret`);
  skip(86_000_000);
  expect((await create(shop, {}, "k")).text).toBe(text);
  skip(500_000);
  expect((await create(shop, {}, "k")).body.id).not.toBe(body.id);
  skip(86_500_000);
  await cron();
  expect(await rows("SELECT 1 FROM saved_answers")).toEqual([]);
});

test("a refused request uses up no key, and a lost answer makes no second endpoint", async () => {
  const shop = await tenant();
  expect((await create(shop, { url: "http://hooks.example.com" }, "k")).status).toBe(422);
  failOnce(/INSERT INTO saved_answers/, "after");
  const first = await create(shop, {}, "k");
  expect((await create(shop, {}, "k")).text).toBe(first.text);
  expect(await idsOf(shop)).toEqual([first.body.id]);
});

test.each([
  ["shop:pass", "shop:pass"],
  ["jo%C3%A3o:p%40ss:w%rd", "joão:p@ss:w%rd"],
  ["joão:a@b", "joão:a@b"],
  ["token", "token:"],
])(
  "the credentials %s leave the URL, and are sent as Basic authentication",
  async (written, meant) => {
    const shop = await tenant();
    const host = receiver();
    const erp = await shop.endpoint(200, {
      url: ` https://${written}@${host.hostname}/hooks `,
      headers: { "X-Shop": "7" },
    });
    expect(erp).toMatchObject({
      url: host.url,
      headers: { "X-Shop": "********", Authorization: "********" },
    });
    await shop.publish();
    await settle();
    const basic = Buffer.from(meant).toString("base64");
    expect(host.requests[0]).toMatchObject({
      url: host.url,
      headers: { authorization: `Basic ${basic}` },
    });
    const stored = await everythingStored();
    for (const secret of [basic, `${written}@`]) expect(stored).not.toContain(secret);
  },
);

test("new credentials replace the old, and no other stored header follows them to another origin", async () => {
  const shop = await tenant();
  const [first, second] = [receiver(), receiver()];
  const at = (host, user) => ({ url: `https://${user}:pass@${host.hostname}/hooks` });
  const erp = await shop.endpoint(200, at(first, "a"));
  await shop.patch(erp.path, at(second, "b"));
  await shop.patch(erp.path, { headers: { Authorization: "********", "X-Token": "t" } });
  await shop.patch(erp.path, at(second, "c"));
  await shop.publish();
  await settle();
  expect(second.requests[0].headers).toMatchObject({
    authorization: `Basic ${btoa("c:pass")}`,
    "x-token": "t",
  });
  expectProblem(
    await shop.call("PATCH", erp.path, at(first, "d")),
    400,
    "invalid_request",
    "another origin",
  );
  const both = { ...at(first, "e"), headers: { authorization: "Bearer x" } };
  expectProblem(await create(shop, both), 400, "invalid_request", "keep one of the two");
});

test("a saved answer outlasts a move and a new SECRETS_KEY", async () => {
  useShards(2);
  const shop = await tenantIn("SHARD_1");
  const { text } = await create(shop, {}, "k");
  await move(shop, "SHARD_2");
  setEnv({
    SECRETS_KEY_PREVIOUS: env.SECRETS_KEY,
    SECRETS_KEY: "a-newer-key-for-tests-0123456789-0123",
  });
  await cron();
  setEnv({ SECRETS_KEY_PREVIOUS: undefined });
  expect((await create(shop, {}, "k")).text).toBe(text);
});

test("the order of an object's keys is no part of what an idempotency key stands for", async () => {
  const shop = await tenant();
  const create = (metadata) =>
    shop.call("POST", "/v1/endpoints", { url, metadata }, { "idempotency-key": "one" });
  expect((await create({ a: "1", b: "2" })).body).toEqual((await create({ b: "2", a: "1" })).body);
});

test("a user with a colon is refused, since a receiver would split it there", async () => {
  const shop = await tenant();
  const answer = await shop.call("POST", "/v1/endpoints", { url: "https://a%3Ab:c@example.com/" });
  expectProblem(answer, 400, "invalid_request", "colon");
});
