import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { all, eventually, listener } from "../support/local.js";
import { usePuppet } from "../support/puppets.js";

/* The main flows, in a second engine. forms.test.ts runs in Firefox too. */

const stage = usePuppet("Firefox");
const order = (number) => ({ type: "order.paid", reference: String(number), data: { number } });

test("a merchant adds an endpoint, copies its secret, watches a test arrive, rotates and deletes", async () => {
  const shop = await stage.recado.tenant();
  const host = await listener();
  const tab = await stage.asMerchant(shop);
  await tab.press("Add endpoint");
  await tab.fill({ url: "not a URL", rate_limit: "x" });
  await tab.enter();
  await tab.press("Português");
  await tab.sees("Escreva um número");
  await tab.press("English");
  await tab.fill({ rate_limit: "", url: ` ${host.url} ` });
  await tab.enter();
  await tab.page.click("[data-copy]");
  await tab.sees("Copied");
  const secret = await tab.page.$eval("pre#secret", ({ textContent }) => textContent);
  await tab.leaveBy(() => tab.page.reload());
  expect(await tab.page.content()).not.toContain(secret);

  await tab.press("Send test");
  await tab.sees("Your server accepted this event");
  const [{ body, headers }] = host.requests;
  expect(new Webhook(secret).verify(body, headers)).toMatchObject({ type: "webhook.test" });

  await tab.back();
  for (const name of [
    "Rotate secret",
    "Rotate secret",
    "I have copied it",
    "Finish rotation",
    "Delete",
    "Delete",
  ])
    await tab.press(name);
  await tab.sees("No endpoints yet");
});

test("a merchant finds an order, resends it, and recovers the rest, on a narrow screen", async () => {
  const shop = await stage.recado.tenant({ policy: { retry_schedule: [] } });
  let status = 404;
  await shop.endpoints.create({ url: (await listener(() => status)).url });
  await shop.events.publishBatch([2206, 2207, 2208].map(order));
  await eventually(() => all(shop.deliveries.list({ status: "exhausted" }))).toHaveLength(3);
  const tab = await stage.asMerchant(shop);
  await tab.page.setViewport({ width: 375, height: 720 });
  await tab.page.type("[type=search]", "#2207");
  await tab.enter();
  const overflow = () =>
    document.documentElement.scrollWidth - document.documentElement.clientWidth;
  expect(await tab.read(overflow)).toBe(0);
  await tab.press("order.paid");
  await tab.sees("nothing at this URL that takes a POST");
  status = 200;
  await tab.press("Resend");
  await tab.sees("Your server accepted this event");

  await tab.leaveBy(() => tab.page.click("#facts a"));
  for (const name of ["Recover", "Count them", "Send them"]) await tab.press(name);
  await tab.sees(/Everything that it sent has arrived.*2 of 2/s);
});

test("the operator adds a tenant and a key, publishes, pauses, withdraws, and is named in the audit", async () => {
  const tab = await stage.asOperator();
  await tab.press("Add tenant");
  await tab.fill({ id: "loja-ana", name: "Loja da Ana" });
  await tab.enter();
  for (const name of ["Issue key", "Issue key", "I have copied it", "Open Live", "Publish"])
    await tab.press(name);
  await tab.fill({ reference: "3300" });
  await tab.enter();
  await tab.sees("No endpoint took this event");

  for (const name of ["Operator", "Incidents", "Pause or resume", "Pause Live", "Withdraw events"])
    await tab.press(name);
  await tab.fill({ reference: "3300" });
  await tab.enter();
  await tab.press("Withdraw them for good");
  await tab.sees("Events withdrawn: 1 of 1");
  for (const name of ["Incidents", "Pause or resume", "Resume Live", "Audit"])
    await tab.press(name);
  await tab.sees(/Marta.*Resumed sending.*Loja da Ana/s);
  await tab.press("Sign out");
  expect(await tab.value("name")).toBe("Marta");
});
