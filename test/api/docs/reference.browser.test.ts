import { expect, test } from "vitest";
import { useDashboard } from "../../support/browser.js";

/* The dashboard's page test runs axe on this page, and reference.verifiers.test.ts its examples. */

const stage = useDashboard();

test("a request is reached and copied with the keyboard alone", async () => {
  const page = await stage.open("/docs");
  await page.getByRole("navigation").getByText("Events", { exact: true }).focus();
  for (const key of ["Enter", "Tab", "Enter"]) await page.keyboard.press(key);
  await page.waitForURL("**#publishEvent");
  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("button", { name: "Copied" }).waitFor();
  const copied = await page.evaluate("navigator.clipboard.readText()");
  expect(copied).toContain(`curl -X POST "${stage.recado.url}/v1/events"`);
  expect(copied).toBe(await page.locator("#publishEvent .request").textContent());
});
