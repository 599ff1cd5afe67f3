import { abortAllDurableObjects } from "cloudflare:test";
import { describe, expect, test } from "vitest";
import { verify } from "../../src/client/verify.js";
import { MASK } from "../../src/contract/endpoints.js";
import { MIB } from "../../src/contract/limits.js";
import { HOUR, MINUTE, SECOND } from "../../src/lib/time.js";
import { admin, tenant } from "../support/api.js";
import { advance, deliverWake, runKeepers, settle, skip, until } from "../support/clock.js";
import { logs } from "../support/logs.js";
import { network, receiver } from "../support/network.js";
import { CLIENT_SECRET, oauthEndpoint, tokenServer } from "../support/oauth.js";
import { whileInFlight } from "../support/recovering.js";
import { deliver, script } from "../support/scripts.js";
import { everythingStored } from "../support/shards.js";

const formOf = ({ body }) => Object.fromEntries(new URLSearchParams(body));
const revoke = (tokens) => Object.assign(tokens, { latest: "revoked" });
const attemptCounts = async (shop) => (await shop.deliveries()).map((each) => each.attempt_count);

test("a token is asked for as RFC 6749 says, and goes beside the signature", async () => {
  const shop = await tenant();
  const auth = {
    client_id: "loja:ç",
    client_secret: "a+b c%",
    scopes: ["a.write", "b"],
    audience: "api",
  };
  const { tokens, host, secret, path } = await oauthEndpoint(shop, {
    auth,
    headers: { "x-a": "1" },
  });
  expect(await deliver(shop)).toMatchObject({ status: "delivered" });
  await verify({ secret, ...host.requests[0] });
  await shop.patch(path, { auth: { ...tokens.auth, ...auth, client_auth: "post" } });
  expect(await deliver(shop)).toMatchObject({ status: "delivered" });

  const [basic, post] = tokens.requests;
  const asked = { grant_type: "client_credentials", scope: "a.write b", audience: "api" };
  expect(basic).toMatchObject({ url: tokens.url, method: "POST", redirect: "manual" });
  expect(formOf(basic)).toEqual(asked);
  expect(basic.headers.authorization).toBe(`Basic ${btoa("loja%3A%C3%A7:a%2Bb%20c%25")}`);
  expect(formOf(post)).toEqual({ ...asked, client_id: "loja:ç", client_secret: "a+b c%" });
  expect(Object.keys(post.headers)).toEqual(["accept", "content-type", "user-agent"]);
});

describe("a token is reused", () => {
  test.each([{}, { max_in_flight: 24 }, { batch: { max_events: 7 } }])(
    "by a backlog, with %j",
    async (settings) => {
      const shop = await tenant();
      const { tokens } = await oauthEndpoint(shop, settings);
      await shop.publishMany(100);
      await settle();
      expect(await attemptCounts(shop)).toEqual(Array(100).fill(1));
      expect(await shop.deliveries("status=delivered")).toHaveLength(100);
      expect(tokens.requests).toHaveLength(1);
    },
  );

  test.each([
    [3600, 59 * MINUTE],
    ["3600", 59 * MINUTE],
    [20, 15 * SECOND],
    [undefined, 9 * MINUTE],
    ["soon", 9 * MINUTE],
  ])(
    "across restarts, until shortly before an expires_in of %j",
    async (expires_in, renewedAfter) => {
      const shop = await tenant();
      const { tokens } = await oauthEndpoint(shop, {}, tokenServer({ expires_in }));
      const counts = [];
      for (const wait of [0, renewedAfter - SECOND, SECOND]) {
        await abortAllDurableObjects();
        skip(wait);
        expect(await deliver(shop)).toMatchObject({ status: "delivered" });
        counts.push(tokens.requests.length);
      }
      expect(counts).toEqual([1, 1, 2]);
    },
  );

  test("after other edits, but not for another client or another receiver", async () => {
    const shop = await tenant();
    const { tokens, host, path } = await oauthEndpoint(shop);
    const counts = [];
    for (const patch of [
      {},
      {
        url: `${host.url}/v2`,
        headers: { "x-a": "1" },
        auth: { ...tokens.auth, client_secret: MASK },
      },
      { auth: { ...tokens.auth, client_secret: MASK, scopes: ["more"] } },
      { url: receiver().url, headers: {}, auth: { ...tokens.auth, scopes: ["more"] } },
      { auth: null },
    ]) {
      await shop.patch(path, patch);
      await deliver(shop);
      counts.push(tokens.requests.length);
    }
    expect(counts).toEqual([1, 1, 2, 3, 3]);
    expect(await everythingStored()).not.toContain("renewAt");
  });
});

describe("a 401", () => {
  test.each([{}, { max_in_flight: 12 }, { ordering: "strict" }, { batch: { max_events: 5 } }])(
    "gets one new token and one more try within the attempt, with %j",
    async (settings) => {
      const shop = await tenant();
      const { tokens, host, path } = await oauthEndpoint(shop, settings);
      await deliver(shop);
      revoke(tokens);
      const ids = await shop.publishMany(12);
      await settle();
      expect(tokens.requests).toHaveLength(2);
      expect(await shop.deliveries("status=delivered")).toHaveLength(13);
      expect(await attemptCounts(shop)).toEqual(Array(13).fill(1));
      expect(await shop.get(path)).toMatchObject({ failing_since: null });
      if (settings.ordering) expect(host.ids().slice(1)).toEqual([ids[0], ...ids]);
    },
  );

  test("that comes again is the attempt's result, and the next attempt has two tries too", async () => {
    const shop = await tenant();
    const { tokens, host } = await oauthEndpoint(shop);
    host.answer = 401;
    const { id, attempts } = await deliver(shop);
    expect(attempts).toMatchObject([{ status_code: 401, error: "http_status" }]);
    expect([host.requests.length, tokens.requests.length]).toEqual([2, 2]);
    await advance(MINUTE);
    expect(await shop.get(`/v1/deliveries/${id}`)).toMatchObject({ attempt_count: 2 });
    expect(host.requests.map(({ headers }) => headers["webhook-attempt"])).toEqual([
      "1",
      "1",
      "2",
      "2",
    ]);
  });

  test("from a receiver that refuses every token doesn't cost a token for each event", async () => {
    const shop = await tenant();
    const { tokens, host } = await oauthEndpoint(shop);
    host.answer = 401;
    await shop.publishMany(100);
    await settle();
    expect(await attemptCounts(shop)).toEqual(Array(100).fill(1));
    expect([host.requests.length, tokens.requests.length]).toEqual([101, 2]);
  });

  test("ends its attempt even if the dispatcher restarts between the tries", async () => {
    const shop = await tenant({ policy: { retry_schedule: [] } });
    const { host } = await oauthEndpoint(shop, { rate_limit: 1 });
    host.answer = 401;
    await shop.publish();
    for (let seconds = 0; seconds < 5; seconds++) {
      await advance(SECOND / 2);
      await abortAllDurableObjects();
    }
    expect(host.requests).toHaveLength(2);
    expect(await shop.deliveries()).toMatchObject([{ status: "exhausted", attempt_count: 1 }]);
  });

  test.each([
    [
      "a withdrawal",
      (shop) => shop.post("/v1/events/withdraw", { reference: "r" }).then(() => runKeepers()),
    ],
    ["disabling", (shop, path) => shop.post(`${path}/disable`)],
    ["a pause", () => admin.post("/v1/admin/pause", { environment: "live" })],
  ])("gets no second try after %s", async (_, stop) => {
    const shop = await tenant();
    const endpoint = await oauthEndpoint(shop);
    endpoint.host.answer = 401;
    await shop.publish({ reference: "r" });
    expect(await whileInFlight(endpoint, () => stop(shop, endpoint.path))).toBe(true);
    await advance(MINUTE);
    const { length } = endpoint.host.requests;
    await admin.post("/v1/admin/resume", { environment: "live" });
    await advance(MINUTE);
    expect(length).toBe(1);
  });

  test("is not tried twice without OAuth, and neither is a 403 with it", async () => {
    const shop = await tenant();
    const [plain, guarded] = [await shop.endpoint(401), await oauthEndpoint(shop)];
    guarded.host.answer = 403;
    await deliver(shop);
    expect([plain.host.requests.length, guarded.host.requests.length]).toEqual([1, 1]);
  });
});

describe("no token is the attempt error auth", () => {
  const endless = () =>
    new Response(
      new ReadableStream({ pull: (body) => body.enqueue(new Uint8Array(MIB).fill(32)) }),
    );
  const refusal = (error) =>
    Response.json({ error, error_description: "page-marker" }, { status: 401 });

  test.each([
    ["refuses the client", () => refusal("invalid_client"), "answered 401: invalid_client"],
    ["has prose for a code", () => refusal("see page-marker"), "answered 401"],
    ["echoes the secret", () => refusal(CLIENT_SECRET), "answered 401"],
    ["refuses with a 200", () => Response.json({ error: "bad_code" }), "answered 200: bad_code"],
    [
      "redirects",
      () => Response.redirect("https://example.com/page-marker"),
      "a redirect is never followed",
    ],
    ["answers with HTML", () => new Response("<html>page-marker"), "with no usable access_token"],
    ["answers without end", endless, "with no usable access_token"],
    [
      "gives what no header holds",
      () => Response.json({ access_token: "a\r\npage-marker" }),
      "no usable access_token",
    ],
    [
      "fails with a token",
      () => Response.json({ access_token: "page-marker" }, { status: 500 }),
      "answered 500",
    ],
    [
      "is down",
      () => Promise.reject(new Error("connection refused")),
      "not reached: connection refused",
    ],
  ])("if the token server %s", async (_, answer, ending) => {
    const shop = await tenant();
    const { tokens, host } = await oauthEndpoint(shop);
    const working = tokens.answer;
    tokens.answer = answer;
    const { id, attempts } = await deliver(shop);
    expect(attempts).toMatchObject([{ error: "auth", status_code: null, response_body: null }]);
    expect(attempts[0].error_detail.slice(-ending.length)).toBe(ending);
    expect([tokens.requests.length, host.requests.length]).toEqual([1, 0]);
    expect((await everythingStored()) + logs.join()).not.toMatch(/page-marker|a-client-secret/);
    tokens.answer = working;
    await advance(MINUTE);
    expect(await shop.get(`/v1/deliveries/${id}`)).toMatchObject({ status: "delivered" });
  });

  const silent = ({ signal }) =>
    new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));

  test.each([
    ["its answer", silent, "no response within 1 s"],
    ["its body", () => new Response(new ReadableStream()), "no usable access_token"],
  ])("if it hangs before %s", async (_, answer, cause) => {
    const shop = await tenant({ policy: { timeout_seconds: 1 } });
    const { tokens } = await oauthEndpoint(shop);
    tokens.answer = answer;
    expect((await deliver(shop)).attempts).toMatchObject([
      { error: "auth", error_detail: expect.stringContaining(cause) },
    ]);
  });

  test("if its name has come to lead to a private address", async () => {
    const shop = await tenant();
    const { tokens } = await oauthEndpoint(shop);
    network.zones.set(tokens.hostname, { A: ["10.0.0.7"] });
    skip(2 * MINUTE);
    expect((await deliver(shop)).attempts).toMatchObject([
      { error: "auth", error_detail: expect.stringMatching(/^token_url: .* not public$/) },
    ]);
    expect(tokens.requests).toEqual([]);
  });

  test("and a backlog shares a slow failure, while a resend asks again", async () => {
    const shop = await tenant();
    const { tokens, path } = await oauthEndpoint(shop);
    const working = tokens.answer;
    tokens.answer = () => skip(2 * SECOND) ?? refusal("invalid_client");
    await shop.publishMany(100);
    await advance(3 * SECOND);
    expect(await attemptCounts(shop)).toEqual(Array(100).fill(1));
    expect(tokens.requests).toHaveLength(1);
    expect(await shop.get(`${path}/inspect`)).toMatchObject({ last_error: "auth" });
    tokens.answer = working;
    const [{ id }] = await shop.deliveries();
    await shop.post(`/v1/deliveries/${id}/resend`);
    await settle();
    expect(await shop.deliveries("status=delivered")).toMatchObject([{ id }]);
  });

  test("and the token server's Retry-After pauses the endpoint", async () => {
    const shop = await tenant({ profile: "loja" });
    const { tokens } = await oauthEndpoint(shop);
    tokens.answer = () => new Response(null, { status: 429, headers: { "retry-after": "120" } });
    await shop.publishMany(3);
    await advance(119 * SECOND);
    expect(await attemptCounts(shop)).toEqual([0, 0, 1]);
    await advance(HOUR);
    expect(await attemptCounts(shop)).not.toContain(0);
  });
});

test("no request starts with a token that came after the endpoint was edited", async () => {
  const shop = await tenant();
  const { id, tokens, host, path } = await oauthEndpoint(shop);
  const { answer } = tokens;
  let isEdited = false;
  tokens.answer = () => until(() => isEdited).then(answer);
  await shop.publish();
  const sending = deliverWake(id);
  await until(() => tokens.requests.length === 1);
  const next = receiver();
  await shop.patch(path, { url: next.url, auth: null });
  isEdited = true;
  await sending;
  await settle();
  expect(host.requests).toEqual([]);
  expect(next.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("no token is asked for with a secret that was removed during the look-up", async () => {
  const shop = await tenant();
  const { id, tokens, host, path } = await oauthEndpoint(shop);
  let [isAsked, isEdited] = [false, false];
  const answer = async () => {
    isAsked = true;
    await until(() => isEdited);
    return Response.json({ Status: 0, Answer: [{ type: 1, TTL: 60, data: "93.184.216.34" }] });
  };
  network.zones.set(tokens.hostname, { answer });
  skip(2 * MINUTE);
  await shop.publish();
  const sending = deliverWake(id);
  await until(() => isAsked);
  await shop.patch(path, { auth: null });
  isEdited = true;
  await sending;
  await settle();
  expect([tokens.requests.length, host.requests.length]).toEqual([0, 1]);
});

test("a script's other origin gets no token, and its own Authorization header stands", async () => {
  const shop = await tenant();
  const other = receiver();
  const transformation = script("Object.assign(w, w.payload.data);");
  const { host, tokens, path } = await oauthEndpoint(shop, { transformation });
  const cases = [
    { url: other.url },
    { headers: { Authorization: "Own" } },
    { url: `${host.url}/b` },
  ];
  const previewed = [];
  for (const data of cases) {
    await deliver(shop, { data });
    previewed.push((await shop.post(`${path}/preview`, { type: "a", data })).headers.authorization);
  }
  const sent = [...other.requests, ...host.requests].map(({ headers }) => headers.authorization);
  expect(sent).toEqual([undefined, "Own", `Bearer ${tokens.latest}`]);
  expect(previewed).toEqual([undefined, "Own", MASK]);
  expect(tokens.requests).toHaveLength(1);
});

test("a token that the receiver quotes is masked, as PHP writes it too", async () => {
  const shop = await tenant();
  const { host } = await oauthEndpoint(shop, {}, tokenServer({ access_token: "AbC/dEf+g==" }));
  host.answer = ({ headers: { authorization: sent } }) =>
    new Response(`${sent}, ${sent.replace("/", "\\/")}, ${encodeURIComponent(sent)}`);
  expect((await deliver(shop)).attempts[0].response_body).toBe(
    `Bearer ${MASK}, Bearer ${MASK}, Bearer%20${MASK}`,
  );
});
