import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { Recado } from "../../dist/client/index.js";
import { press, sees, useDashboard } from "../support/browser.js";
import { eventually, listener } from "../support/local.js";

const stage = useDashboard();
const order = (number) => ({ type: "order.paid", reference: String(number), data: { number } });

async function merchant(settings, answer) {
  const shop = await stage.recado.tenant(settings);
  const host = await listener(answer);
  const signIn = async () => stage.open((await shop.portalLinks.create()).url);
  const statuses = async () =>
    (await shop.deliveries.list().page()).data.map(({ status }) => status);
  return { shop, host, signIn, statuses };
}

test("a merchant adds an endpoint, copies its secret, and watches a test arrive", async () => {
  let answer;
  const answered = new Promise((resolve) => {
    answer = resolve;
  });
  const { shop, host, signIn } = await merchant({}, () => answered);
  await stage.recado.admin.eventTypes.put("order.paid", { description: "An order was paid." });
  const page = await signIn();
  await sees(page, "No endpoints yet");
  await press(page, "Add endpoint");
  await page.getByLabel("URL", { exact: true }).fill("https://shop.internal/hooks");
  await page.getByLabel("An order was paid.").check();
  await press(page, "Add endpoint");
  await page.locator("#url[aria-invalid=true]:focus").waitFor();
  expect(await page.locator("#url-notes .error").count()).toBe(1);

  await page.getByLabel("URL", { exact: true }).fill(` ${host.url} `);
  await page.keyboard.press("Enter");
  await press(page, "Copy");
  await sees(page, /^Copied$/);
  const secret = await page.evaluate(() => navigator.clipboard.readText());
  await page.reload();
  expect(await page.content()).not.toContain(secret);
  expect((await shop.endpoints.list().page()).data).toMatchObject([
    { url: host.url, event_types: ["order.paid"] },
  ]);

  await press(page, "Send test");
  await sees(page, "being sent now");
  answer(200);
  await sees(page, "Your server accepted this event");
  const [{ body, headers }] = host.requests;
  expect(new Webhook(secret).verify(body, headers)).toMatchObject({ type: "webhook.test" });
});

test("“why didn't order 2207 arrive?” is answered and mended in three clicks", async () => {
  let status = 404;
  const { shop, host, signIn, statuses } = await merchant(
    { policy: { retry_schedule: [] } },
    () => status,
  );
  await shop.endpoints.create({ url: host.url });
  await shop.events.publishBatch([2206, 2207, 2208].map(order));
  await eventually(statuses).toEqual(Array(3).fill("exhausted"));
  const page = await signIn();
  await sees(page, "has been failing since");

  await page.getByRole("searchbox").fill("2207");
  await press(page, "Search");
  await press(page, "order.paid");
  await sees(page, "nothing at this URL that takes a POST");
  status = 200;
  await press(page, "Resend");
  await sees(page, "Your server accepted this event");
  expect(await statuses()).toEqual(["exhausted", "delivered", "exhausted"]);
});

test("a merchant disables, cancels, skips, recovers, rotates, edits and deletes", async () => {
  const { shop, host, signIn, statuses } = await merchant({ profile: "qorvie" });
  const { id } = await shop.endpoints.create({ url: host.url });
  const page = await signIn();
  await page.locator("tbody a").click();
  await press(page, "Disable");
  await sees(page, "was disabled by hand");
  await shop.events.publishBatch([1, 2, 3].map(order));

  await press(page, "See all");
  await press(page, "order.paid");
  await sees(page, "Held, because the endpoint is disabled");
  await press(page, "Cancel delivery");
  await sees(page, "This delivery was canceled");
  await press(page, "Enable");
  await sees(page, "Deliveries waiting for this endpoint: 2.");
  await page.getByLabel("Skip them").check();
  await press(page, "Enable");
  await eventually(statuses).toEqual(Array(3).fill("canceled"));

  await press(page, "Recover");
  await page.getByLabel("canceled or skipped").check();
  await press(page, "Count them");
  await press(page, "Send them");
  await eventually(statuses).toEqual(Array(3).fill("delivered"));
  await press(page, "Back to the endpoint");

  await press(page, "Rotate secret");
  await sees(page, "You get a new secret");
  await press(page, "Rotate secret");
  await press(page, "I have copied it");
  await press(page, "Finish rotation");
  await press(page, "Edit");
  await page.getByLabel("Description").fill("Conceição's shop");
  await press(page, "Save");
  await sees(page, "Saved.");
  expect(await shop.endpoints.get(id)).toMatchObject({
    description: "Conceição's shop",
    rotation_ends_at: null,
  });

  await press(page, "Delete");
  await sees(page, "can't be undone");
  await press(page, "Delete");
  await sees(page, "No endpoints yet");
});

test("deliveries are filtered and paged, by keyboard, in the reader's language and theme", async () => {
  const { shop, host, signIn, statuses } = await merchant();
  await shop.endpoints.create({ url: host.url });
  await shop.events.publishBatch(Array.from({ length: 60 }, (_, number) => order(number)));
  await eventually(statuses).toEqual(Array(50).fill("delivered"));
  const page = await signIn();
  await press(page, "Deliveries");
  await page.waitForURL("**/deliveries");
  for (const key of ["Tab", "Enter", "Tab", "Tab", "d", "Tab", "Enter"])
    await page.keyboard.press(key);
  await page.waitForURL(/status=delivered/);
  await press(page, "Next");
  await sees(page, "Previous");
  await press(page, "Dark");
  await press(page, "Português");
  await sees(page, "Entregas");
  expect(await page.locator("html[data-theme=dark] tbody tr").count()).toBe(10);
});

test("the operator adds a tenant and a key, publishes, and follows a failing endpoint", async () => {
  const page = await stage.asOperator();
  await press(page, "Add tenant");
  await page.getByLabel("Id", { exact: true }).fill("loja-ana");
  await press(page, "Add tenant");
  await press(page, "Issue key");
  await sees(page, "Scopes");
  await press(page, "Issue key");
  const shop = new Recado({
    url: stage.recado.url,
    key: await page.locator("#secret").textContent(),
  });
  await stage.recado.admin.tenants.put("loja-ana", { policy: { retry_schedule: [3600] } });
  const host = await listener((count) => (count === 1 ? 503 : 200));
  await shop.endpoints.create({ url: host.url });

  await press(page, "I have copied it");
  await press(page, "Open Test");
  await sees(page, "Test mode");
  await press(page, "Publish");
  await page.getByLabel("Data").fill('{ "total": 2.50 }');
  await press(page, "Publish");
  await eventually(() => shop.deliveries.list().page()).toMatchObject({
    data: [{ attempt_count: 1 }],
  });
  expect(host.requests[0].body).toContain('{"total":2.50}');

  await press(page, "Operator");
  await press(page, "Incidents");
  await page
    .getByRole("row", { name: "loja-ana" })
    .getByRole("link", { name: "Inspector" })
    .click();
  await sees(page, /Waiting for the next delivery to fall due, until .* \(in \d+ minutes\)/);
  await shop.deliveries.resend((await shop.deliveries.list().page()).data[0].id);
  await sees(page, "Waiting for an event");

  await page.goto("/dashboard/admin/tenants/loja-ana");
  await press(page, "Revoke");
  await sees(page, "stop working");
  await press(page, "Revoke");
  await sees(page, "The key was revoked");
  await expect(shop.endpoints.list().page()).rejects.toMatchObject({ status: 401 });
  await press(page, "Sign out");
  await page.waitForURL("**/sign-in");
});
