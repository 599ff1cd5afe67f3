import { expect, test } from "vitest";
import { press, sees, useDashboard } from "../support/browser.js";
import { eventually, listener } from "../support/local.js";

const stage = useDashboard();
const SAO_PAULO = { timezoneId: "America/Sao_Paulo" };
const order = (reference) => ({ type: "order.paid", reference, data: {} });

/** A tenant whose receiver holds each request until the test answers it. */
async function slowShop(settings) {
  const shop = await stage.recado.tenant(settings);
  const open = [];
  const host = await listener(() => new Promise((resolve) => open.push(resolve)));
  await shop.endpoints.create({ url: host.url });
  const arrival = () => eventually(() => open.length).toBe(1);
  const answer = (status) => arrival().then(() => open.shift()(status));
  return { shop, arrival, answer };
}

test("a cancel in flight, and then a refused resend, are told as they happen", async () => {
  const { shop, arrival, answer } = await slowShop({ policy: { retry_schedule: [] } });
  const page = await stage.open((await shop.portalLinks.create()).url, SAO_PAULO);
  await shop.events.publish(order("1100"));
  await arrival();
  await page.getByRole("searchbox").fill("#1100");
  await press(page, "Search");
  await press(page, "order.paid");
  await press(page, "Cancel delivery");
  await sees(page, "had already left when it was canceled");
  await sees(page, "has already left, and may arrive");
  await answer(200);
  await sees(page, "Your server accepted this event");

  await press(page, "Resend");
  await sees(page, "has arrived once");
  await press(page, "Deliveries");
  await sees(page, "Resending");
  await answer(409);
  await sees(page, "Resend refused");
  await press(page, "order.paid");
  await sees(page, "This event arrived, and your server refused the resend");
});

test("Publish leads to its event, which follows its deliveries and its withdrawal", async () => {
  const { shop, answer } = await slowShop();
  const page = await stage.asOperator(SAO_PAULO);
  await page.goto(`/dashboard/t/${shop.id}/live/publish`);
  await page.getByLabel("Channels").fill("north");
  await press(page, "Publish");
  await sees(page, "published for 1 endpoint.");
  await sees(page, "Sending");
  await answer(200);
  await sees(page, "HTTP 200");
  // Copying leaves the body selected, and a selection otherwise holds back an update.
  await press(page, "Copy");
  await sees(page, /^Copied$/);
  await shop.events.withdraw(page.url().split("/").at(-1));
  await sees(page, "This event was withdrawn");
  expect(await page.locator("#body").count()).toBe(0);
});

test("on a phone, results come before the filters, which take a date as its whole day", async () => {
  const shop = await stage.recado.tenant();
  await shop.endpoints.create({ url: (await listener()).url });
  const { created_at: time } = await shop.events.publish(order("1100"));
  const day = new Date(time).toLocaleDateString("sv", { timeZone: SAO_PAULO.timezoneId });
  const phone = { ...SAO_PAULO, viewport: { width: 375, height: 720 } };
  const page = await stage.open((await shop.portalLinks.create()).url, phone);
  await sees(page, "Times are in America/Sao_Paulo");
  await press(page, "Deliveries");
  const top = async (selector) => (await page.locator(selector).boundingBox()).y;
  expect(await top("#results")).toBeLessThan(await top("#filters"));

  await page.locator("#created_after").fill(day);
  await page.locator("#created_before").fill(day);
  await press(page, "Filter");
  await sees(page, "Filters (2 in use)");
  expect(await page.locator("tbody tr").count()).toBe(1);
  await page.locator("#created_before").fill("2020-01-01");
  await press(page, "Filter");
  await page.locator("#created_before[aria-invalid=true]:focus").waitFor();
});
