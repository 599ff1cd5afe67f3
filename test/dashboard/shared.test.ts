import { env } from "cloudflare:workers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readableOn } from "../../src/platform/theme/accent.js";
import { admin, expectProblem, send, tenant } from "../support/api.js";
import { advance, cron, settle, skip } from "../support/clock.js";
import { d1, resetCounts, seed } from "../support/d1.js";
import { mailbox, setEnv } from "../support/env.js";
import { linkFor, shown, signedIn, visitor } from "../support/visitor.js";

test.each([
  ["BRAND_COLOR", "red; background: url(x)"],
  ["BRAND_COLOR", "#12345"],
  ["BRAND_NAME", "Two\r\nlines"],
  ["BRAND_LOGO_URL", "javascript:alert(1)"],
  ["BRAND_LOGO_URL", "https://a;b.example/logo.png"],
  ["FRAME_ANCESTORS", "*"],
  ["FRAME_ANCESTORS", "https://*.example.com"],
  ["FRAME_ANCESTORS", "https://a.example; script-src *"],
  ["FRAME_ANCESTORS", "https://a.example/panel"],
])("%s of %j is reported by name, and stops no event", async (name, value) => {
  const shop = await tenant();
  setEnv({ [name]: value });
  expectProblem(await send("/health"), 503, "not_configured", name);
  const page = await visitor().get("/dashboard/sign-in");
  expect([page.status, page.text.includes(name)]).toEqual([503, true]);
  expect(page.headers.get("content-security-policy")).toMatch(/img-src 'self';.*ancestors 'none'$/);
  await shop.publish();
});

test("only a merchant's pages may be framed, by the origins that are named", async () => {
  const ancestors = async (browser) =>
    (await browser.get(browser.home)).headers.get("content-security-policy").split("ancestors ")[1];
  const shop = await tenant();
  expect(await ancestors(await signedIn(shop.key))).toBe("'none'");
  setEnv({ FRAME_ANCESTORS: " https://Panel.example.com/, https://b.example:8443 " });
  expect(await ancestors(await signedIn(shop.key))).toBe(
    "https://panel.example.com https://b.example:8443",
  );
  const operator = await signedIn(env.ADMIN_TOKEN);
  for (const home of [operator.home, `/dashboard/t/${shop.id}/live`])
    expect(await ancestors({ ...operator, home })).toBe("'none'");
});

test("any colour is made readable, and one that is readable already stays", () => {
  expect(readableOn("light", "#3f46d4")).toBe("#3f46d4");
  expect(readableOn("light", "#ffffff")).toMatch(/^#6/);
  const color = fc.nat(0xffffff).map((value) => `#${value.toString(16).padStart(6, "0")}`);
  const isStable = (hex, theme) =>
    readableOn(theme, readableOn(theme, hex)) === readableOn(theme, hex);
  fc.assert(fc.property(color, fc.constantFrom("light", "dark"), isStable), { seed: 14 });
});

test("mail carries the platform's name, colour and logo, as text", async () => {
  const box = mailbox();
  setEnv({
    BRAND_NAME: "Pague & <Leve>",
    BRAND_COLOR: "#0a5",
    BRAND_LOGO_URL: "https://cdn.example.com/a.png",
  });
  const shop = await tenant({ contact_email: "ana@example.com" });
  await shop.endpoint(410);
  await shop.publish();
  await advance(60_000);
  const [{ from, subject, text, html }] = box.sent;
  expect(from).toEqual({ name: "Pague & <Leve>", email: "recado@example.com" });
  expect(subject).toMatch(/^Pague & <Leve>: /);
  expect(text).toContain("410 Gone");
  for (const part of ["Pague &amp; &lt;Leve&gt;", "#00aa55", 'src="https://cdn.example.com/a.png"'])
    expect(html).toContain(part);
});

test("a portal link's language wins over an earlier choice, and its way back must be a web address", async () => {
  const shop = await tenant({ locale: "pt-BR" });
  const browser = visitor();
  await browser.get("/dashboard/sign-in?lang=pt-BR");
  const { text } = await browser.get(
    await linkFor(shop, { locale: "en", return_url: " https://panel.example.com/?a=1&b=2 " }),
  );
  expect(text).toContain(
    'href="https://panel.example.com/?a=1&amp;b=2" target="_top">Back to panel.example.com',
  );
  const refused = await shop.call("POST", "/v1/portal-links", {
    return_url: "javascript:alert(1)",
  });
  expectProblem(refused, 400, "invalid_request", "return_url");
});

test("a form that is sent several times, even at once, acts once", async () => {
  const shop = await tenant();
  const { id, host } = await shop.endpoint();
  const browser = await signedIn(shop.key);
  const press = (page) => browser.post(`${browser.home}/endpoints/${id}/test`, { page });
  const answers = [
    ...(await Promise.all([press("a"), press("a")])),
    await press("a"),
    await press("b"),
  ];
  await settle();
  expect(new Set(answers.map(({ location }) => location)).size).toBe(2);
  expect(host.requests).toHaveLength(2);
});

test("a count before a recovery or a withdrawal stops early, and says so", async () => {
  const shop = await tenant();
  const { id } = await shop.endpoint();
  const operator = await signedIn(env.ADMIN_TOKEN);
  const period = "count=1&since=2000-01-01&until=2200-01-01";
  const audience = `environment=live&tenant_ids=${shop.id}`;
  const costs = async () => {
    await seed(shop, id, 11_000, "exhausted");
    resetCounts();
    for (const path of [
      `t/${shop.id}/live/endpoints/${id}/recover?${period}&also=missing`,
      `admin/jobs/recover?${period}&${audience}`,
      `admin/jobs/withdraw?${period}&${audience}&type=*`,
    ])
      expect(shown((await operator.get(`/dashboard/${path}`)).text)).toContain("10,000 or more");
    return d1.rowsRead;
  };
  const first = await costs();
  expect(await costs()).toBe(first);
});

/** The hidden fields of a page's last form. */
function hiddenIn({ text }) {
  const inputs = text
    .split("<form")
    .at(-1)
    .matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g);
  return Object.fromEntries([...inputs].map(([, name, value]) => [name, shown(value)]));
}

test("a withdrawal takes no event that came after its count", async () => {
  const shop = await tenant();
  const counted = await shop.publish({ reference: "900" });
  const operator = await signedIn(env.ADMIN_TOKEN);
  const path = "/dashboard/admin/jobs/withdraw";
  const page = await operator.get(
    `${path}?count=1&environment=live&reference=900&tenant_ids=${shop.id}`,
  );
  skip(1000);
  const later = await shop.publish({ reference: "900" });
  await operator.post(path, hiddenIn(page));
  await cron();
  const statusOf = async ({ id }) => (await shop.call("GET", `/v1/events/${id}`)).status;
  expect([await statusOf(counted), await statusOf(later)]).toEqual([410, 200]);
});

test("a button that met an ended sign-in says that nothing was done", async () => {
  const shop = await tenant();
  const { id, path } = await shop.endpoint();
  const browser = await signedIn(shop.key);
  browser.cookies.delete("__Host-recado_session");
  const button = `${browser.home}/endpoints/${id}/disable`;
  const held = await browser.post(button, { page: "a" });
  const { location } = await browser.post(button, { ...hiddenIn(held), resume_key: shop.key });
  expect((await browser.get(location)).text).toContain("Nothing was done");
  expect((await shop.get(path)).status).toBe("enabled");
});

test("an old tab changes neither the kind of a signature nor a later tenant with the same id", async () => {
  const shop = await tenant();
  const { id, path, host } = await shop.endpoint();
  const operator = await signedIn(env.ADMIN_TOKEN);
  const [rotate, add] = [`${id}/rotate`, "new"].map(
    (end) => `/dashboard/t/${shop.id}/live/endpoints/${end}`,
  );
  const [rotation, addition] = [await operator.get(rotate), await operator.get(add)];
  await shop.post(`${path}/rotate-secret`, { signing: "ed25519" });
  expect((await operator.post(rotate, { ...hiddenIn(rotation), signing: "hmac" })).status).toBe(
    303,
  );
  expect((await shop.get(path)).signing).toBe("ed25519");

  await admin.delete(`/v1/tenants/${shop.id}`);
  await cron();
  skip(1000);
  await admin.put(`/v1/tenants/${shop.id}`, {});
  const refused = await operator.post(add, { ...hiddenIn(addition), url: host.url });
  expect([refused.status, refused.text.includes("no longer exists")]).toEqual([404, true]);
});

test("a recovery under strict order says when a new failure holds up the rest", async () => {
  const shop = await tenant({ policy: { retry_schedule: [3600] } });
  const { id } = await shop.endpoint(500, { ordering: "strict" });
  await shop.publishMany(4);
  await settle();
  const browser = await signedIn(shop.key);
  const { location } = await browser.post(`${browser.home}/endpoints/${id}/recover`, {
    since: "2000-01-01",
  });
  await cron();
  await settle();
  expect(shown((await browser.get(location)).text)).toMatch(
    /later events wait for the retry.*Arrived0 of 1Retrying1/,
  );
});
