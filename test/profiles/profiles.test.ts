import { describe, expect, test } from "vitest";
import { DAY, MINUTE, SECOND } from "../../src/lib/time.js";
import { account, admin, expectProblem, tenant } from "../support/api.js";
import { advance, settle } from "../support/clock.js";
import { inTurn } from "../support/network.js";
import { accepts, PROFILES, signatureOf } from "../support/verifiers.js";

const TIME = "2026-08-15T14:02:55.120Z";

test.each([
  [
    "standard",
    "live",
    `{"id":"e1","type":"a.b","timestamp":"${TIME}","livemode":true,"data":{"n":1}}`,
  ],
  [
    "standard",
    "test",
    `{"id":"e1","type":"a.b","timestamp":"${TIME}","livemode":false,"data":{"n":1}}`,
  ],
  [
    "loja",
    "live",
    `{"id":"e1","type":"a.b","livemode":true,"created_at":"2026-08-15T14:02:55Z","data":{"n":1}}`,
  ],
  [
    "qorvie",
    "live",
    `{"id":"e1","tipo":"a.b","criadoEm":"${TIME}","ambiente":"producao","dados":{"n":1}}`,
  ],
  [
    "qorvie",
    "test",
    `{"id":"e1","tipo":"a.b","criadoEm":"${TIME}","ambiente":"teste","dados":{"n":1}}`,
  ],
])("the %s body in %s", async (profile, environment, body) => {
  const shop = await account((await tenant({ profile })).id, environment);
  const { host } = await shop.endpoint();
  await shop.publish({
    id: "e1",
    type: "a.b",
    data: { n: 1 },
    created_at: "2026-08-15T11:02:55.12-03:00",
  });
  await settle();
  expect(host.requests).toMatchObject([{ body, method: "POST", redirect: "manual" }]);
});

test.each(PROFILES)("the %s headers", async (profile) => {
  const shop = await tenant({ profile });
  const { host, secret } = await shop.endpoint();
  const { id } = await shop.publish();
  await settle();
  const [delivery] = await shop.deliveries();
  const t = Math.floor(Date.now() / SECOND);
  const timestamped = (prefix) => ({
    [`${prefix}-signature`]: expect.stringMatching(`^t=${t},v1=[0-9a-f]{64}$`),
    [`${prefix}-event-id`]: id,
    [`${prefix}-event-type`]: "order.paid",
    [`${prefix}-delivery-id`]: delivery.id,
    [`${prefix}-delivery-attempt`]: "1",
  });
  const expected = {
    standard: {
      "webhook-id": id,
      "webhook-timestamp": String(t),
      "webhook-signature": expect.stringMatching(/^v1,[\w+/]{43}=$/),
      "webhook-delivery-id": delivery.id,
      "webhook-attempt": "1",
    },
    loja: timestamped("x-huskpay"),
    qorvie: timestamped("qorviepay"),
  };
  const common = { "content-type": "application/json", "user-agent": "Recado/1" };
  expect(host.requests[0].headers).toEqual({ ...common, ...expected[profile] });
  expect(id).toMatch(/^evt_[0-9a-f]{32}$/);
  expect(secret).toMatch(/^whsec_[\w+/]{43}=$/);
});

test.each(PROFILES)(
  "a stock verifier accepts %s with joined emoji and accents",
  async (profile) => {
    const shop = await tenant({ profile });
    const { host, secret } = await shop.endpoint();
    await shop.publish({ data: { name: "Conceição 👨‍👩‍👧‍👦 e\u0301" } });
    await settle();
    const [request] = host.requests;
    expect(await accepts(profile, secret, request)).toBe(true);
    expect(
      await accepts(profile, secret, { ...request, body: request.body.replace("ç", "c") }),
    ).toBe(false);
  },
);

describe.each([
  ["standard", [5 / 60, 5, 30, 120, 300, 600, 840, 1200, 1440], 0.1],
  ["loja", [1, 5, 30, 120, 360, 1440], 0],
  ["qorvie", [1, 5, 15, 60, 180, 360, 720], 0.1],
])("the %s schedule", (profile, minutes, jitter) => {
  test("runs to exhausted, with one body and a fresh signature each time", async () => {
    const shop = await tenant({ profile, policy: { disable_after_seconds: 30 * 86_400 } });
    const verified = [];
    const { host, secret } = await shop.endpoint(async (request) => {
      verified.push(await accepts(profile, secret, request));
      return 500;
    });
    await shop.publish();
    await advance(5 * DAY);

    expect(verified).toEqual(Array(minutes.length + 1).fill(true));
    expect(new Set(host.requests.map((request) => request.body)).size).toBe(1);
    const shares = minutes.map(
      (wait, i) => (host.requests[i + 1].at - host.requests[i].at) / (wait * MINUTE),
    );
    for (const share of shares) expect(Math.abs(share - 1)).toBeLessThanOrEqual(jitter + 0.001);
    expect(new Set(shares).size > 1).toBe(jitter > 0);
    const [delivery] = await shop.deliveries();
    expect(delivery).toMatchObject({
      status: "exhausted",
      attempt_count: minutes.length + 1,
      next_attempt_at: null,
    });
    expect(delivery.attempts.at(-1)).toMatchObject({ status_code: 500, error: "http_status" });
  });
});

test.each([
  ["standard", { status: "disabled", disabled_reason: "gone" }, 1],
  ["loja", { status: "enabled" }, 2],
  ["qorvie", { status: "enabled" }, 2],
])("410 under %s", async (profile, expected, requests) => {
  const shop = await tenant({ profile });
  const { host, path } = await shop.endpoint(410);
  await shop.publishMany(2);
  await settle();
  expect(await shop.get(path)).toMatchObject(expected);
  expect(host.requests).toHaveLength(requests);
  expect(await shop.deliveries("status=pending")).toHaveLength(2);
});

test.each([
  ["standard", () => "600", 600],
  ["standard", () => new Date(Date.now() + 7_200_000).toUTCString(), 7200],
  ["standard", () => "1", 60],
  ["standard", () => "99999999999999999999", 86_400],
  ["standard", () => "soon", 60],
  ["standard", () => "-5", 60],
  ["loja", () => "600", 60],
  ["qorvie", () => "600", 60],
])("Retry-After under %s, case %#", async (profile, header, seconds) => {
  const shop = await tenant({ profile, policy: { retry_schedule: [60], jitter: 0 } });
  const busy = () => new Response(null, { status: 429, headers: { "retry-after": header() } });
  const { host } = await shop.endpoint(busy);
  await shop.publish();
  await advance(2 * DAY);
  expect((host.requests[1].at - host.requests[0].at) / SECOND).toBeCloseTo(seconds, 0);
});

test("header_prefix renames the headers", async () => {
  const shop = await tenant({ profile: "loja", policy: { header_prefix: "X-Acme" } });
  const { host } = await shop.endpoint();
  await shop.publish();
  await settle();
  expect(host.requests[0].headers["x-acme-signature"]).toMatch(/^t=/);
  expect(signatureOf("loja", host.requests[0])).toBeUndefined();
});

test.each([
  ["standard", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"],
  ["loja", "segredo antigo, com acentuação"],
])("an imported secret signs under %s", async (profile, secret) => {
  const shop = await tenant({ profile });
  const { host } = await shop.endpoint(200, { secret: ` ${secret}\n` });
  await shop.publish();
  await settle();
  expect(await accepts(profile, secret, host.requests[0])).toBe(true);
});

test("a secret that the signer can't use is refused, and so is a profile that would strand one", async () => {
  const shop = await tenant();
  const body = { url: "https://example.com/", secret: "not base64!" };
  expectProblem(await shop.call("POST", "/v1/endpoints", body), 400, "invalid_request", "whsec_");

  await admin.put(`/v1/tenants/${shop.id}`, { profile: "loja" });
  const { id } = await shop.post("/v1/endpoints", body);
  const change = () => admin.call("PUT", `/v1/tenants/${shop.id}`, { profile: "standard" });
  expectProblem(await change(), 409, "conflict", id);
  await shop.post(`/v1/endpoints/${id}/rotate-secret`, { overlap_seconds: 0 });
  expect((await change()).status).toBe(200);
});

test("the profile changes only with nothing pending, and the next publish obeys it", async () => {
  const shop = await tenant();
  const { host, secret } = await shop.endpoint(inTurn(500, 200));
  await shop.publish();
  await settle();
  const change = () => admin.call("PUT", `/v1/tenants/${shop.id}`, { profile: "qorvie" });
  expectProblem(await change(), 409, "conflict", "pending");
  await advance(MINUTE);

  await shop.publish();
  await settle();
  expect((await change()).status).toBe(200);
  await shop.publish();
  await settle();
  expect(JSON.parse(host.requests.at(-1).body).tipo).toBe("order.paid");
  expect(await accepts("qorvie", secret, host.requests.at(-1))).toBe(true);
});
