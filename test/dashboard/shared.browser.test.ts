import { expect, test } from "vitest";
import { press, sees, useDashboard } from "../support/browser.js";
import { listener } from "../support/local.js";

/* What every page gets from the pieces that they share. */

const stage = useDashboard();

async function merchant() {
  const shop = await stage.recado.tenant();
  const host = await listener();
  const endpoint = await shop.endpoints.create({ url: host.url });
  const link = async () => (await shop.portalLinks.create()).url;
  const page = await stage.open(await link());
  await sees(page, "America/Sao_Paulo");
  const path = `${new URL(page.url()).pathname}/endpoints/${endpoint.id}`;
  return { shop, host, endpoint, link, page, path };
}

const endSignIn = (page) => page.context().clearCookies({ name: "recado_session" });

test("a report shows once, and not after a reload or on going back", async () => {
  const { page, path } = await merchant();
  await page.goto(path);
  await press(page, "Disable");
  await page.locator("#report").waitFor();
  await press(page, "Deliveries");
  await page.waitForURL("**/deliveries");
  for (const move of [() => page.goBack(), () => page.reload()]) {
    await move();
    await sees(page, "was disabled by hand");
    expect(await page.locator("#report").count()).toBe(0);
  }
});

test("a page that can't update says so, and since when, until it can", async () => {
  const { page, path } = await merchant();
  await page.clock.install();
  await page.goto(path);
  await page.context().setOffline(true);
  await page.clock.runFor(10_000);
  await sees(page, /can't update. It shows how things were at \w+ \d+, \d\d:\d\d/);
  await page.context().setOffline(false);
  await page.clock.runFor(10_000);
  await page.locator("#stale").waitFor({ state: "hidden" });
});

test("an open page says why it can no longer update", async () => {
  const { shop, endpoint, page, path } = await merchant();
  await page.clock.install();
  await page.goto(path);
  await shop.endpoints.delete(endpoint.id);
  await page.clock.runFor(10_000);
  await sees(page, /This endpoint has been deleted.*can't update/);
});

test("a link or a form that meets an ended sign-in leads back to the same page, with its typing", async () => {
  const { shop, endpoint, link, page, path } = await merchant();
  await endSignIn(page);
  await page.goto(`${path}/edit`);
  await sees(page, "your sign-in has ended");
  await page.goto(await link());
  await page.waitForURL("**/edit");

  await page.getByLabel("Description").fill("Duas\nlinhas");
  await endSignIn(page);
  await press(page, "Save");
  await sees(page, "What you typed is kept");
  await page.getByLabel("API key").fill(shop.key);
  await press(page, "Continue");
  expect(await page.getByLabel("Description").inputValue()).toBe("Duas\nlinhas");
  expect((await shop.endpoints.get(endpoint.id)).description).toBe(null);
  await press(page, "Save");
  await sees(page, "Saved.");
});

test("after a second link, the first tab's form works or is kept, and it can always sign out", async () => {
  const { link, page, path } = await merchant();
  const second = await page.context().newPage();
  await page.goto(`${path}/edit`);
  await second.goto(await link());
  await page.getByLabel("Description").fill("One");
  await press(page, "Save");
  await sees(page, "Saved.");

  await page.goto(`${path}/edit`);
  await second.goto((await (await stage.recado.tenant()).portalLinks.create()).url);
  await page.getByLabel("Description").fill("Two");
  await press(page, "Save");
  await sees(page, "What you typed is kept");
  await second.goto(await link());
  await press(page, "Continue");
  expect(await page.getByLabel("Description").inputValue()).toBe("Two");

  await second.goto(await link());
  await press(page, "Sign out");
  await page.waitForURL("**/sign-in");
  await second.reload();
  await second.waitForURL("**/sign-in");
});

test("language and theme keep a refused form's typing, and a new secret", async () => {
  const { shop, host, page } = await merchant();
  await press(page, "Add endpoint");
  await page.locator("#url").fill("not a URL");
  await page.keyboard.press("Enter");
  await page.locator(".error").waitFor();
  await page.locator("#url").fill(`${host.url}/2`);
  await press(page, "Português");
  expect(await page.locator("html[lang=pt-BR] #url").inputValue()).toBe(`${host.url}/2`);
  expect((await shop.endpoints.list().page()).data).toHaveLength(1);

  await page.locator("#url").press("Enter");
  const secret = await page.locator("pre#secret").textContent();
  await press(page, "English");
  await sees(page, "Copy your signing secret");
  await press(page, "Dark");
  expect(await page.locator("html[data-theme=dark] pre#secret").textContent()).toBe(secret);
  expect((await shop.endpoints.list().page()).data).toHaveLength(2);
});
