import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { admin, client, expectProblem, keyFor, tenant } from "../../support/api.js";
import { cron, skip } from "../../support/clock.js";
import { dump, rows } from "../../support/d1.js";
import { setEnv } from "../../support/env.js";
import { logs } from "../../support/logs.js";
import { linkFor, shown, signedIn, visitor } from "../../support/visitor.js";

const MINUTE = 60_000;
const SIGN_IN = "/dashboard/sign-in";
const landing = async (browser, path = "/dashboard") => (await browser.get(path)).path;

test("a portal link signs in once, with a cookie that scripts and other sites can't use", async () => {
  const shop = await tenant();
  const link = await linkFor(shop);
  await visitor().request(link, { method: "HEAD" });
  const browser = visitor();
  const cookie = (await browser.request(link)).headers.get("set-cookie");
  for (const part of ["__Host-", "HttpOnly", "Secure", "SameSite=Lax"])
    expect(cookie).toContain(part);
  expect(await landing(browser)).toBe(`/dashboard/t/${shop.id}/live`);
  expect(shown((await visitor().get(link)).text)).toContain("already used");
  for (const token of [link.split("/").at(-1), /=(\w+)/.exec(cookie)[1]]) {
    expect((await dump()) + logs.join()).not.toContain(token);
  }
});

test("of browsers that race for one link, one gets in", async () => {
  const link = await linkFor(await tenant());
  const answers = await Promise.all(Array.from({ length: 8 }, () => visitor().request(link)));
  expect(answers.filter(({ location }) => location === "/dashboard")).toHaveLength(1);
});

test("a link lasts 10 minutes and its sign-in an hour, and cron removes both", async () => {
  const shop = await tenant();
  const [used, unused] = [await linkFor(shop), await linkFor(shop)];
  const browser = visitor();
  skip(10 * MINUTE - 1);
  const home = await landing(browser, used);
  skip(2);
  expect(await landing(visitor(), unused)).toContain(SIGN_IN);
  skip(59 * MINUTE);
  expect(await landing(browser)).toBe(home);
  skip(MINUTE);
  expect(await landing(browser)).toBe(SIGN_IN);
  await cron();
  expect(await rows("SELECT * FROM sign_ins WHERE tenant_id = ?", shop.id)).toEqual([]);
});

test.each([
  ["its key is revoked", (shop) => admin.delete(`/v1/keys/${shop.keyId}`)],
  ["its tenant is deleted", (shop) => admin.delete(`/v1/tenants/${shop.id}`)],
  ["it signs out", (_, browser) => browser.post("/dashboard/sign-out")],
])("a sign-in ends when %s", async (_, end) => {
  const shop = await tenant();
  const browser = visitor();
  const cookie = (await browser.request(await linkFor(shop))).headers
    .get("set-cookie")
    .split(";")[0];
  const copy = visitor({ cookie });
  expect(await landing(copy)).toBe(await landing(browser));
  await end(shop, browser);
  expect(await landing(copy)).toBe(SIGN_IN);
});

test("a tenant made anew under the same id doesn't inherit the old one's sign-ins", async () => {
  const shop = await tenant();
  const asAdmin = client(env.ADMIN_TOKEN, {
    "recado-tenant": shop.id,
    "recado-environment": "live",
  });
  const browser = visitor();
  await browser.get(await linkFor(asAdmin));
  await admin.delete(`/v1/tenants/${shop.id}`);
  await cron();
  await admin.put(`/v1/tenants/${shop.id}`, {});
  expect(await landing(browser)).toBe(SIGN_IN);
});

test("a new ADMIN_TOKEN ends the operator's sign-ins", async () => {
  const operator = await signedIn(` ${env.ADMIN_TOKEN}\r\n`);
  expect(operator.home).toBe("/dashboard/admin");
  setEnv({ ADMIN_TOKEN: "another-admin-token-for-tests-0123456789" });
  expect(await landing(operator)).toBe(SIGN_IN);
});

test("a link grants no more than its key has", async () => {
  const shop = await tenant();
  const reader = await keyFor({ tenant_id: shop.id, scopes: ["webhooks:read"] });
  for (const [api, scope] of [
    [reader, "webhooks:write"],
    [shop, "events:write"],
  ]) {
    expectProblem(
      await api.call("POST", "/v1/portal-links", { scopes: [scope] }),
      403,
      "forbidden",
      "scopes",
    );
  }
  for (const link of [await linkFor(reader), await linkFor(shop, { scopes: ["webhooks:read"] })]) {
    expect(shown((await visitor().get(link)).text)).toContain("Read-only");
  }
});

test("a key that can't sign in is told why, and is never shown again", async () => {
  const shop = await tenant();
  const publisher = await keyFor({ tenant_id: shop.id, scopes: ["events:write"] });
  const platform = await keyFor({ kind: "platform" });
  for (const [key, status, reason] of [
    ["hk_live_sec_unknown", 401, "unknown or was revoked"],
    [publisher.key, 403, "webhooks:read"],
    [platform.key, 403, "tenant's key"],
  ]) {
    const response = await visitor().post(SIGN_IN, { key });
    expect(response.status).toBe(status);
    expect(shown(response.text)).toContain(reason);
    expect(response.text).not.toContain(key);
  }
});

test("sign-ins are rate-limited", async () => {
  const shop = await tenant();
  const link = await linkFor(shop);
  setEnv({ RATE_LIMITER: { limit: async () => ({ success: false }) } });
  for (const response of [
    await visitor().post(SIGN_IN, { key: shop.key }),
    await visitor().request(link),
    await shop.call("POST", "/v1/portal-links"),
  ]) {
    expect([response.status, response.headers.get("retry-after")]).toEqual([429, "60"]);
  }
});
