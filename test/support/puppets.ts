import puppeteer from "puppeteer-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { findBrowser } from "./browser.js";
import { eventually, service } from "./local.js";

/* Playwright can drive neither a stock Firefox nor the back/forward cache, so these tests use Puppeteer. */

const chromium = (args) => ({
  executablePath: findBrowser("CHROMIUM", "chromium"),
  // Chromium has no sandbox for root, and won't start unless it is told so.
  args: [...args, ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])],
});

export const BROWSERS = {
  "Chromium with the back/forward cache": () =>
    chromium(["--enable-features=BackForwardCache,CacheControlNoStoreEnterBackForwardCache"]),
  "Chromium without the cache": () => chromium(["--disable-back-forward-cache"]),
  Firefox: () => ({ browser: "firefox", executablePath: findBrowser("FIREFOX", "firefox-esr") }),
};

/** Runs in every page, ahead of its own script. */
function watchPage() {
  const count = (name) => sessionStorage.setItem(name, Number(sessionStorage.getItem(name)) + 1);
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted) count("restored");
    window.isFresh = !persisted;
  });
  addEventListener("securitypolicyviolation", () => count("errors"));
  addEventListener("error", () => count("errors"));
}

/** A tab, with the few things that a person does in one. Each waits for what it needs. */
function driving(page, base) {
  /** Reads nothing from a page that is being replaced. */
  const read = (reader, ...args) => page.evaluate(reader, ...args).catch(() => undefined);
  const isReady = () =>
    eventually(() =>
      read(() => window.isFresh && !window.isLeft && document.body.dataset.zone),
    ).toBeTruthy();
  async function leaveBy(act) {
    await page.evaluate(() => Object.assign(window, { isLeft: true }) && undefined);
    await act();
    await isReady();
  }
  const tab = {
    page,
    read,
    leaveBy,
    goto: (path) => leaveBy(() => page.goto(new URL(path, base).href)),
    back: () => leaveBy(() => read(() => history.back())),
    sees: (text) => eventually(() => read(() => document.body.textContent)).toMatch(text),
    /** The last link or button with this name. */
    async press(name) {
      const control = await page.waitForFunction(
        (name) =>
          [...document.querySelectorAll("a, button")].findLast(
            (one) => one.textContent.trim() === name,
          ),
        {},
        name,
      );
      await leaveBy(() => control.click());
    },
    async type(id, text) {
      await page.$eval(`#${id}`, (control) => {
        for (let part = control; part; part = part.parentElement)
          if (part.matches("details")) part.open = true;
        control.focus();
        control.select();
      });
      await (text ? page.keyboard.type(text) : page.keyboard.press("Backspace"));
    },
    async fill(values) {
      for (const [id, text] of Object.entries(values)) await tab.type(id, text);
    },
    enter: () => leaveBy(() => page.keyboard.press("Enter")),
    value: (id) => page.$eval(`#${id}`, ({ value }) => value),
    /** How often a page has come back from the back/forward cache. */
    restores: () => read(() => Number(sessionStorage.getItem("restored"))),
  };
  return tab;
}

/** The real Worker and one of `BROWSERS`, for the tests of one file or `describe`. */
export function usePuppet(name, options) {
  const stage = { recado: null, open, asOperator, asMerchant };
  let browser;
  beforeAll(async () => {
    [stage.recado, browser] = await Promise.all([
      service(options),
      puppeteer.launch({ ...BROWSERS[name](), env: { ...process.env, TZ: "UTC" } }),
    ]);
  });
  afterAll(() => Promise.all([browser?.close(), stage.recado?.stop()]));

  /** A fresh profile. A script error or a breach of the page's policy fails the test. */
  async function open(path) {
    const context = await browser.createBrowserContext();
    const page = await context.newPage();
    await page.evaluateOnNewDocument(watchPage);
    const tab = driving(page, stage.recado.url);
    onTestFinished(async () => {
      const errors = await tab.read(() => sessionStorage.getItem("errors"));
      await context.close();
      expect(errors).toBeNull();
    });
    await tab.goto(path);
    return tab;
  }

  async function asOperator() {
    const tab = await open("/dashboard");
    await tab.fill({ name: "Marta", key: stage.recado.secrets.ADMIN_TOKEN });
    await tab.enter();
    return tab;
  }

  async function asMerchant(shop) {
    return open((await shop.portalLinks.create()).url);
  }
  return stage;
}
