import { Webhook } from "svix";
import { afterAll, beforeAll, expect, test } from "vitest";
import { verify } from "../../dist/client/verify.js";
import { generateSecret } from "../../dist/profiles/signing.js";
import { eventually, listener, recado, scratch, service } from "../support/local.js";
import { accepts, PROFILES } from "../support/verifiers.js";
import { bucketAt } from "./kinds.js";

let worker;
beforeAll(async () => {
  worker = await service();
});
afterAll(() => worker.stop());

async function setUp(answer, settings) {
  const shop = await worker.tenant(settings);
  const server = await listener(answer);
  const env = { RECADO_URL: worker.url, RECADO_KEY: shop.key };
  const common = ["--forward-to", server.url.replace("http://", " "), "--dir", scratch(), "--json"];
  return {
    shop,
    server,
    listen: (...args) => recado(["listen", ...common, ...args], { env }),
    publish: (id, type = "order.paid") => shop.events.publish({ id, type, raw_data: '{"p":2.50}' }),
  };
}

test.each(PROFILES)("%s events arrive signed", async (profile) => {
  const { server, listen, publish } = await setUp(undefined, { profile });
  const secret = generateSecret();
  await publish("a");
  const { code, stdout } = await listen("--once", "--secret", secret).done;
  expect(code).toBe(0);
  expect(stdout).not.toContain(secret);
  expect(await accepts(profile, secret, server.requests[0])).toBe(true);
  expect(server.requests[0].body).toContain('{"p":2.50}');
});

test.each(PROFILES)("%s events that are bare arrive as their webhooks do", async (profile) => {
  const { shop, server, listen, publish } = await setUp(undefined, { profile });
  await publish("wrapped");
  await worker.admin.tenants.put(shop.id, { policy: { envelope: "none" } });
  const endpoint = await listener();
  const { secret } = await shop.endpoints.create({ url: endpoint.url });
  const raw_data = '[{"id":9007199254740993123,"data":"Conceição\\u0021"},2.50]';
  await shop.events.publish({ id: "bare", type: "a.b", raw_data });
  await listen("--once", "--secret", secret).done;
  await eventually(() => endpoint.requests.length).toBe(1);
  const [[wrapped, forwarded], [webhook]] = [server.requests, endpoint.requests];
  expect(JSON.parse(wrapped.body).id).toBe("wrapped");
  expect([forwarded.body, webhook.body]).toEqual([raw_data, raw_data]);
  const signed = ({ headers }) => Object.keys(headers).filter((name) => /^(x-|webhook)/.test(name));
  expect(signed(forwarded)).toEqual(expect.arrayContaining(signed(webhook)));
  expect(await verify({ ...forwarded, profile, secret })).toMatchObject({ id: "bare" });
});

test("it runs no script and makes no chat message, and names the endpoints that have one", async () => {
  const { shop, server, listen, publish } = await setUp();
  const { url } = await listener();
  const code = "const handler = (webhook) => ({ ...webhook, cancel: true })";
  await shop.endpoints.create({ url, transformation: { code, enabled: false } });
  await shop.endpoints.create(bucketAt(url));
  expect((await listen("--once").done).stderr).toBe("");
  const scripted = await shop.endpoints.create({ url, transformation: { code } });
  const chat = await shop.endpoints.create({ url, kind: "slack" });
  await publish("a");
  const { stderr } = await listen("--once").done;
  expect(stderr).toContain(`${scripted.id} has a transformation, which this command doesn't run`);
  expect(stderr).toContain(`${chat.id} gets slack messages`);
  expect(server.ids()).toEqual(["a"]);
});

test("the largest event arrives whole, and verifies", async () => {
  const { shop, server, listen } = await setUp(undefined, { profile: "standard" });
  const secret = generateSecret();
  const data = { t: "é".repeat((1024 * 1024 - 8) / 2) };
  await shop.events.publish({ type: "order.paid", data });
  expect((await listen("--once", "--secret", secret).done).code).toBe(0);
  const { event } = await verify({ ...server.requests[0], secret });
  expect(event.data.t === data.t).toBe(true);
});

test("a svix tenant's events arrive bare, under the svix prefix", async () => {
  const { shop, server, listen } = await setUp(undefined, { profile: "svix" });
  const secret = generateSecret();
  const { id } = await shop.events.publish({ type: "order.paid", raw_data: '{"p":2.50}' });
  expect((await listen("--once", "--secret", secret).done).code).toBe(0);
  const [{ body, headers }] = server.requests;
  expect([body, headers["svix-id"]]).toEqual(['{"p":2.50}', id]);
  expect(() => new Webhook(secret).verify(body, headers)).not.toThrow();
});

test("it waits out a failure, and resumes from its cursor with the same secret", async () => {
  const { server, listen, publish } = await setUp((count) => (count === 1 ? 500 : 200));
  const first = listen();
  await publish("a");
  await publish("b");
  await eventually(() => first.facts().at(-1)).toMatchObject({ event: "forwarded", id: "b" });
  await first.stop("SIGKILL");
  await publish("c");
  await listen("--once").done;
  expect(server.ids()).toEqual(["a", "a", "b", "c"]);
  const [{ secret }] = first.facts();
  expect(await accepts("standard", secret, server.requests[3])).toBe(true);
});

test("--once stops at a failure, and the next run begins with that event", async () => {
  const { server, listen, publish } = await setUp((count) => (count === 2 ? 302 : 200));
  for (const id of "abc") await publish(id);
  expect((await listen("--once").done).code).toBe(1);
  expect((await listen("--once").done).code).toBe(0);
  expect(server.ids()).toEqual(["a", "b", "b", "c"]);
});

test("--from counts only without a cursor, and --type filters", async () => {
  const { server, listen, publish } = await setUp();
  await publish("old");
  await listen("--once", "--from", "now").done;
  await publish("a");
  await publish("other", "orders.paid");
  const { stderr } = await listen("--once", "--from", "now", "--type", "order.*").done;
  expect(stderr).toContain("--from counts only with --reset");
  expect(server.ids()).toEqual(["a"]);
  await listen("--once", "--reset", "--from", "a").done;
  expect(server.ids()).toEqual(["a", "other"]);
});

test("a cursor that was saved for other events comes with a warning", async () => {
  const { listen, publish } = await setUp();
  const other = await worker.tenant();
  await Promise.all([publish("a"), other.events.publish({ id: "a", type: "a.b", data: {} })]);
  const warning = async (...args) => (await listen("--once", ...args).done).stderr;
  expect(await warning("--type", "refund.*")).toBe("");
  expect(await warning()).toContain("saved with another");
  expect(await warning()).toBe("");
  expect(await warning("--key", other.key)).toContain("saved with another");
});

test("a bare port is this machine's, and a bare path or a bad prefix is bad usage", async () => {
  const { server, listen, publish } = await setUp();
  await publish("a");
  expect((await listen("--forward-to", "/webhooks").done).code).toBe(2);
  expect((await listen("--header-prefix", "a b").done).code).toBe(2);
  await listen("--once", "--forward-to", `${server.port}/webhooks`).done;
  expect(server.ids()).toEqual(["a"]);
});

test("a cursor that Recado doesn't know stops it, and says how to go on", async () => {
  const { listen, publish } = await setUp();
  await publish("a");
  await listen("--once").done;
  const run = await listen("--key", (await worker.tenant()).key).done;
  expect(run.code).toBe(1);
  expect(run.facts().at(-1).error).toEqual({
    code: "cursor_expired",
    message: expect.stringContaining("--reset"),
  });
});
