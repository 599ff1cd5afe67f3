import { expect, test } from "vitest";
import { expectFitsAndPassesAxe, press, sees, useDashboard } from "../support/browser.js";
import { listener } from "../support/local.js";

const stage = useDashboard();
const SCREENS = {
  wide: { viewport: { width: 1200, height: 800 }, colorScheme: "light", locale: "en" },
  narrow: { viewport: { width: 320, height: 720 }, colorScheme: "dark", locale: "pt-BR" },
};

test.each([
  ["wide", "Add endpoint", "Fill in the ARN", "Send test", "Rejected"],
  ["narrow", "Adicionar endpoint", "Preencher o ARN", "Enviar teste", "Rejeitado"],
])(
  "a queue is added and tested on a %s screen",
  async (screen, add, fillIn, sendTest, rejected) => {
    const shop = await stage.recado.tenant();
    const page = await stage.open((await shop.portalLinks.create()).url, SCREENS[screen]);
    await press(page, add);
    await page.getByText("OAuth 2.0").waitFor();
    await expectFitsAndPassesAxe(page, `${screen}-plain`);
    await page.getByText("OAuth 2.0").click();
    await page.locator("#client_secret").fill("for-oauth-alone");
    await expectFitsAndPassesAxe(page, `${screen}-oauth`);
    for (const [kind, name] of [
      ["s3", "S3 / R2"],
      ["eventbridge", "Amazon EventBridge"],
      ["sqs", "Amazon SQS"],
    ]) {
      await press(page, name);
      await page.waitForURL(`**/new?kind=${kind}`);
      await expectFitsAndPassesAxe(page, `${screen}-${kind}`);
    }

    await page.locator("#url").fill("https://sqs.sa-east-1.amazonaws.com/123456789012/orders");
    await page.locator("#secret_access_key").fill("a-secret");
    await press(page, fillIn);
    await sees(page, "arn:aws:sqs:sa-east-1:123456789012:orders");
    await page.locator("[data-copy=policy]").click();
    await expect
      .poll(() => page.evaluate(() => navigator.clipboard.readText()))
      .toContain('"Action": "sqs:SendMessage"');

    // This server answers 200 to anything, as no queue does.
    const { origin } = new URL((await listener()).url);
    await page.locator("#url").fill(`${origin}/123456789012/orders`);
    await press(page, add);
    await page.locator("#region[aria-invalid=true]").fill("sa-east-1");
    await expectFitsAndPassesAxe(page, `${screen}-sqs-errors`);
    await page.locator("#access_key_id").fill("AKIAIOSFODNN7EXAMPLE");
    await page.keyboard.press("Enter");
    await page.locator("[data-next]").click();
    await sees(page, "AKIAIOSFODNN7EXAMPLE");
    await page.locator("details:has(#policy) > summary").click();
    await expectFitsAndPassesAxe(page, `${screen}-queue`);
    await press(page, sendTest);
    await sees(page, rejected);
    await expectFitsAndPassesAxe(page, `${screen}-rejected`);
  },
);
