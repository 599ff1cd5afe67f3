import { expect, test } from "vitest";
import { press, sees, useDashboard } from "../support/browser.js";
import { listener } from "../support/local.js";

const stage = useDashboard();
const SAO_PAULO = { timezoneId: "America/Sao_Paulo" };

test("an endpoint's page and inspector follow a backlog out, and its chart fits a phone", async () => {
  let answer;
  const answered = new Promise((resolve) => {
    answer = resolve;
  });
  const shop = await stage.recado.tenant();
  const host = await listener(() => answered);
  const filter = { total: { $gte: 10 } };
  const { id } = await shop.endpoints.create({
    url: `${host.url}?via=pix`,
    uid: "erp",
    filter,
    signing: "ed25519",
  });
  await shop.endpoints.create({ url: `${host.url}?via=boleto`, event_types: ["other"] });
  await shop.endpoints.disable(id);
  await shop.events.publishBatch(
    [10, 20].map((total) => ({ type: "order.paid", data: { total } })),
  );
  const path = `/dashboard/t/${shop.id}/live/endpoints/${id}`;
  const inspector = await stage.asOperator(SAO_PAULO);
  await inspector.goto(`${path}/inspector`);

  const page = await stage.open((await shop.portalLinks.create()).url, SAO_PAULO);
  await press(page, "Enable");
  await sees(page, "Deliveries waiting for this endpoint: 2.");
  await sees(page, "?via=pix");
  await press(page, "Enable");
  await sees(page, "released to be sent: 2.");
  answer(200);
  await sees(page, "Healthy");
  await sees(page, "Succeeded: 2");
  await sees(inspector, "Healthy");
  await sees(inspector, "HTTP 200");
  await press(page, "Copy");
  await sees(page, /^Copied$/);
  const { public_key } = await shop.endpoints.get(id);
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(public_key);

  await page.setViewportSize({ width: 375, height: 700 });
  await page.goto(`${path}?lang=pt-BR`);
  await page.getByText("Ver como tabela").click();
  const [table, card] = await Promise.all(
    [".periods", "#chart details"].map((part) => page.locator(part).boundingBox()),
  );
  expect(table.width).toBeLessThanOrEqual(card.width);
});

test("Finish rotation in an old tab is refused, even once the tab has caught up", async () => {
  const shop = await stage.recado.tenant();
  const { id } = await shop.endpoints.create({ url: (await listener()).url });
  await shop.endpoints.rotateSecret(id, { overlap_seconds: 3600 });
  const page = await stage.open((await shop.portalLinks.create()).url, SAO_PAULO);
  await page.locator("tbody a").click();
  await sees(page, "A rotation is under way");
  await shop.endpoints.rotateSecret(id, { overlap_seconds: 604_800 });
  await sees(page, "in 7 days");
  await press(page, "Finish rotation");
  await sees(page, "nothing was finished");
  await press(page, "Rotate secret");
  await sees(page, "Choosing Now stops it too");
  await page.getByLabel("The old secret stops").selectOption("Now");
  await press(page, "Rotate secret");
  await sees(page, "Copy your signing secret");
  expect((await shop.endpoints.get(id)).rotation_ends_at).toBeNull();
});
