import { expect, test } from "vitest";
import { MINUTE } from "../../../src/lib/time.js";
import { account, admin, expectProblem, noticesAbout, tenant } from "../../support/api.js";
import { advance, cron, settle, watched } from "../../support/clock.js";
import { failOnce, rows } from "../../support/d1.js";
import { mailbox } from "../../support/env.js";
import { receiver } from "../../support/network.js";
import { everythingStored, tenantIn, useShards } from "../../support/shards.js";
import { APPS, application, asApplication, platformKey } from "../../support/svix.js";

/* What the audit, the notices and the saved answers keep, and what they must not. */

test("the audit keeps a URL's origin, and that the rest changed", async () => {
  const shop = await tenant();
  const origin = "https://hooks.example.com";
  const { id } = await shop.post("/v1/endpoints", { url: `${origin}/services/T1/B2/TOKEN` });
  await shop.patch(`/v1/endpoints/${id}`, { url: `${origin}/services/T1/B2/TOKEN-2` });
  await shop.delete(`/v1/endpoints/${id}`);
  const masked = `${origin}/********`;
  const { data } = await shop.get(`/v1/audit?target_id=${id}`);
  expect(data.map(({ changes }) => changes.url)).toEqual([
    { old: masked, new: null },
    { old: masked, new: masked },
    { old: null, new: masked },
  ]);
});

test("a refused change of profile is not in the audit, for a tenant outside DB", async () => {
  useShards(1);
  const shop = await tenantIn("SHARD_1");
  await shop.endpoint(500);
  await shop.publish();
  await settle();
  const change = { profile: "loja", policy: { retention_days: 7 } };
  expectProblem(await admin.call("PUT", `/v1/tenants/${shop.id}`, change), 409, "conflict");
  expect((await shop.get("/v1/audit?action=tenant.updated")).data).toEqual([]);
});

test("an erased tenant leaves no URL in notices or mail, and the audit says who deleted it", async () => {
  useShards(1);
  const box = mailbox();
  const [shop, neighbour] = [await tenant({ contact_email: "ana@example.com" }), await tenant()];
  const url = `${receiver(410).url}/T0KEN`;
  watched.add((await shop.post("/v1/endpoints", { url })).id);
  await neighbour.endpoint(410);
  for (const one of [shop, neighbour]) await one.publish();
  await settle();
  expect(await noticesAbout(shop)).toMatchObject([{ data: { url } }]);
  expect(box.sent).toMatchObject([{ text: expect.not.stringContaining("T0KEN") }]);

  for (const name of ["Ana", "Bia"])
    await admin.delete(`/v1/tenants/${shop.id}`, undefined, { "recado-actor": name });
  await cron();
  expect(await everythingStored()).not.toContain("T0KEN");
  expect(await noticesAbout(neighbour)).toHaveLength(1);
  expect((await admin.get(`/v1/admin/audit?target_id=${shop.id}`)).data).toMatchObject([
    { action: "tenant.deleted", actor: { kind: "admin", name: "Ana" } },
  ]);
  await admin.put(`/v1/tenants/${shop.id}`, {});
  expect((await (await account(shop.id)).get("/v1/audit?action=tenant.deleted")).data).toEqual([]);
});

test("an erased application's saved answers go with it", async () => {
  useShards(1);
  const api = await platformKey();
  const key = { "idempotency-key": "k" };
  const app = asApplication(api, await api.post(APPS, { name: "Loja" }, key));
  await api.post(`${app.path}/endpoint`, { url: receiver().url }, key);
  await api.post(`/api/v1/auth/app-portal-access/${app.id}`, {}, key);
  const memos = () => rows("SELECT 1 FROM saved_answers WHERE tenant_id = ''");
  expect(await memos()).toHaveLength(3);
  await api.delete(app.path);
  await cron();
  expect(await memos()).toEqual([]);
});

test("after a first try under a key has failed, three repeats at once act once", async () => {
  useShards(1);
  const app = await application();
  const { host, path } = await app.endpoint();
  const sendExample = () =>
    app.api.call(
      "POST",
      `${path}/send-example`,
      { eventType: "svix.ping" },
      { "idempotency-key": "k" },
    );
  failOnce(/INSERT INTO events/, "before");
  expect((await sendExample()).status).toBe(503);

  const repeats = await Promise.all([sendExample(), sendExample(), sendExample()]);
  expect(repeats.map(({ status }) => status)).toEqual([200, 200, 200]);
  await advance(MINUTE);
  expect(host.requests).toHaveLength(1);
});
