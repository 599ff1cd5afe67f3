import { abortAllDurableObjects } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { MINUTE } from "../../../src/lib/time.js";
import { admin, expectProblem, tenant } from "../../support/api.js";
import { advance, cron, settle } from "../../support/clock.js";
import { dump, failOnce } from "../../support/d1.js";
import { setEnv } from "../../support/env.js";
import { logged, logs } from "../../support/logs.js";
import { inTurn } from "../../support/network.js";
import { accepts } from "../../support/verifiers.js";

const NEW_KEY = "the-next-encryption-key-0123456789ab";
const headers = { "X-Token": "header-marker" };

test("SECRETS_KEY rotates with no gap, and an admin sees what remains", async () => {
  const shop = await tenant();
  const { host, path, secret: retired } = await shop.endpoint(200, { headers });
  const { secret } = await shop.post(`${path}/rotate-secret`);
  const deliver = async () => {
    await abortAllDurableObjects();
    const { id } = await shop.publish();
    await settle();
    const request = host.requests.at(-1);
    expect(request).toMatchObject({ id, headers: { "x-token": "header-marker" } });
    expect([
      await accepts("standard", secret, request),
      await accepts("standard", retired, request),
    ]).toEqual([true, true]);
  };

  setEnv({ SECRETS_KEY: NEW_KEY, SECRETS_KEY_PREVIOUS: env.SECRETS_KEY });
  expect(await admin.get("/v1/admin/encryption")).toEqual({ previous_key_set: true, remaining: 1 });
  await deliver();
  await cron();
  setEnv({ SECRETS_KEY_PREVIOUS: undefined });
  expect(await admin.get("/v1/admin/encryption")).toEqual({
    previous_key_set: false,
    remaining: 0,
  });
  await deliver();
});

test("a secret whose encryption key is lost can be replaced", async () => {
  const shop = await tenant();
  const { host, path } = await shop.endpoint();
  setEnv({ SECRETS_KEY: NEW_KEY });
  await shop.publish();
  await settle();
  expectProblem(
    await shop.call("POST", `${path}/rotate-secret`),
    503,
    "secret_unavailable",
    "overlap_seconds 0",
  );
  const { secret } = await shop.post(`${path}/rotate-secret`, { overlap_seconds: 0 });
  await settle();
  expect(await accepts("standard", secret, host.requests[0])).toBe(true);
});

test("logs carry ids, and neither they nor D1 hold a secret", async () => {
  const shop = await tenant();
  const echo = (request, host) =>
    new Response(request.body, { status: inTurn(500, 200)(request, host) });
  const { path, secret, url } = await shop.endpoint(echo, { headers });
  await shop.patch(path, { url: `${url}?token=url-marker` });
  const response = await shop.call("POST", "/v1/events", {
    type: "a",
    data: { card: "payload-marker" },
  });
  await advance(MINUTE);
  await shop.call("POST", "/v1/events", '{"card":payload-marker}');
  failOnce(/update "endpoints"/, "before");
  expectProblem(
    await shop.call("PATCH", path, { description: "payload-marker" }),
    503,
    "storage_unavailable",
  );

  const [{ id }] = await shop.deliveries();
  const request_id = response.headers.get("x-request-id");
  expect(logged("events.stored")).toMatchObject([
    { request_ids: [request_id], event_ids: [response.body.id] },
  ]);
  expect(logged("request")).toContainEqual(
    expect.objectContaining({
      request_id: expect.any(String),
      route: "/v1/deliveries",
      status: 200,
      tenant_id: shop.id,
    }),
  );
  expect(logged("delivery.failed")).toMatchObject([{ delivery_id: id, error: "http_status" }]);
  expect(logged("deliveries.delivered")).toMatchObject([{ delivery_ids: [id] }]);
  expect(logged("request.failed")).toMatchObject([
    { cause: expect.stringContaining("connection lost") },
  ]);

  const stored = await dump();
  for (const hidden of [secret.slice(6), shop.key, env.ADMIN_TOKEN, "header-marker"]) {
    expect(stored + logs.join()).not.toContain(hidden);
  }
  expect(logs.join()).not.toContain("marker");
});
