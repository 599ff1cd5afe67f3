import { expect, test } from "vitest";
import { press, sees, useDashboard } from "../support/browser.js";
import { all, eventually, listener } from "../support/local.js";

const stage = useDashboard();
const order = (number) => ({ type: "order.paid", reference: String(number), data: { number } });
const today = () => new Date().toLocaleDateString("en-CA", { timeZone: "America/Sao_Paulo" });

/** A shop whose receiver has refused `count` events, which now await a retry. */
async function afterOutage(count) {
  const shop = await stage.recado.tenant({ policy: { retry_schedule: [3600] } });
  const receiver = { status: 503 };
  const host = await listener(() => receiver.status);
  const { id } = await shop.endpoints.create({ url: host.url });
  await shop.events.publishBatch(Array.from({ length: count }, (_, number) => order(number)));
  const deliveries = (query) => all(shop.deliveries.list(query));
  await eventually(() => deliveries({ failing: "true" })).toHaveLength(count);
  return { shop, id, receiver, deliveries };
}

test("Recover counts first, sends what awaits a retry but not what was canceled, and ends", async () => {
  const { shop, id, receiver, deliveries } = await afterOutage(43);
  for (const { id } of (await deliveries()).slice(0, 3)) await shop.deliveries.cancel(id);
  const page = await stage.open((await shop.portalLinks.create()).url);
  const form = `${page.url()}/endpoints/${id}/recover`;
  await page.goto(form);
  await sees(page, "When the events happened, not when they failed");

  await page.getByLabel("To", { exact: true }).fill("2020-01-01");
  await press(page, "Count them");
  await page.locator("#until-notes", { hasText: "comes before its start" }).waitFor();
  await page.getByLabel("From", { exact: true }).fill("2020-01-01");
  await press(page, "Count them");
  await sees(page, "nothing to send");
  expect(await page.getByRole("button", { name: "Send them" }).count()).toBe(0);

  await press(page, "Change the choice");
  await page.getByLabel("To", { exact: true }).fill(today());
  await press(page, "Count them");
  await sees(page, "Deliveries to send: 40.");
  await press(page, "Send them");
  await sees(page, "Finished, but your server didn't accept them all.");

  receiver.status = 200;
  await page.goto(form);
  await press(page, "Count them");
  await press(page, "Send them");
  await sees(page, "Finished. Everything that it sent has arrived.");
  await sees(page, "40 of 40");
  expect(await deliveries({ status: "delivered" })).toHaveLength(40);

  await shop.endpoints.update(id, { event_types: ["other"] });
  await shop.events.publish(order(44));
  await shop.endpoints.update(id, { event_types: ["*"] });
  await page.goto(form);
  await page.getByLabel("canceled or skipped").check();
  await page.getByLabel("never had").check();
  await press(page, "Count them");
  await sees(page, "Deliveries to send: 4.");
  await shop.endpoints.disable(id);
  await page.reload();
  await sees(page, "disabled, so nothing can be sent");
});

test("the operator recovers and withdraws across tenants, with a count before and a job after", async () => {
  const [one, other] = [await afterOutage(2), await afterOutage(3)];
  const tenants = `${one.shop.id}, ${other.shop.id}`;
  const page = await stage.asOperator();
  await press(page, "Recover and withdraw");
  await press(page, "Withdraw events");
  await page.getByLabel("Tenants").fill(tenants);
  await press(page, "Count them");
  await sees(page, "Give a type and a period, or else a reference.");
  expect(await page.locator(".error").count()).toBe(3);
  await page.getByLabel("Reference").fill("1");
  await press(page, "Count them");
  await sees(page, "Events to withdraw: 2. This can't be undone.");
  await press(page, "Withdraw them for good");
  await sees(page, "Finished Events withdrawn: 2 of 2");

  one.receiver.status = other.receiver.status = 200;
  await press(page, "Recover and withdraw");
  await press(page, "Recover across tenants");
  await page.getByLabel("Tenants").fill("nobody");
  await press(page, "Count them");
  await page.locator("#tenant_ids-notes", { hasText: "nobody" }).waitFor();
  await page.getByLabel("Tenants").fill(tenants);
  await press(page, "Count them");
  await sees(page, "Deliveries to send: 3.");
  await press(page, "Send them");
  await sees(page, "Finished Deliveries queued: 3 of 3");
  await eventually(() => other.deliveries({ status: "delivered" })).toHaveLength(2);
});
