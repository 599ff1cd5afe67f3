import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { listenOn } from "../../dist/cli/local/ports.js";
import { press, sees, useDashboard } from "../support/browser.js";
import { listener, scratch, service } from "../support/local.js";

/* Chromium sends every *.localhost to loopback, and takes each for a site of its own. */

const stage = useDashboard({ args: ["--test-third-party-cookie-phaseout"] });
const LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="48" height="24"/>';

function certificate() {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(scratch(), name));
  const options = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost".split(" ");
  execFileSync("openssl", [...options, "-keyout", key, "-out", cert], { stdio: "ignore" });
  return { key: readFileSync(key), cert: readFileSync(cert) };
}

/** One HTTPS server: Recado as hooks.localhost, and a page with a frame under any other name. */
async function sites() {
  const server = createServer(certificate(), async (request, response) => {
    const url = new URL(request.url, `https://${request.headers.host}`);
    if (url.pathname === "/logo.svg")
      return response.writeHead(200, { "content-type": "image/svg+xml" }).end(LOGO);
    if (url.pathname === "/canary") {
      response.setHeader("set-cookie", "canary=1; Secure; SameSite=None");
      return response.end(`cookies: ${request.headers.cookie ?? ""}`);
    }
    if (url.hostname !== "hooks.localhost") {
      const frame = `<iframe src="${url.searchParams.get("show")}" width="1000" height="900"></iframe>`;
      return response.writeHead(200, { "content-type": "text/html" }).end(`<h1>Panel</h1>${frame}`);
    }
    const { method, headers } = request;
    const body = method === "POST" ? await buffer(request) : undefined;
    const answer = await recado.miniflare.dispatchFetch(url, {
      method,
      headers,
      body,
      redirect: "manual",
    });
    const bytes = Buffer.from(await answer.arrayBuffer());
    const kept = [...answer.headers].filter(
      ([name]) => !/^(content-length|.*-encoding)$/.test(name),
    );
    response.writeHead(answer.status, kept.flat()).end(bytes);
  });
  onTestFinished(() => server.close().closeAllConnections());
  const port = await listenOn(server, 0);
  const at = (name) => `https://${name}.localhost:${port}`;
  const vars = {
    PUBLIC_URL: at("hooks"),
    FRAME_ANCESTORS: at("panel"),
    BRAND_NAME: "Pague & <Leve>",
    BRAND_COLOR: "#ffd400",
    BRAND_LOGO_URL: `${at("panel")}/logo.svg`,
  };
  const recado = await service({ vars });
  onTestFinished(recado.stop);
  const framing = (site, url) => `${at(site)}/?${new URLSearchParams({ show: url })}`;
  return { recado, at, framing };
}

test("a merchant works inside the named site's frame, with third-party cookies blocked", async () => {
  const { recado, at, framing } = await sites();
  const shop = await recado.tenant();
  const { id } = await shop.endpoints.create({ url: (await listener()).url });
  const page = await stage.open(framing("panel", `${at("hooks")}/canary`), {
    ignoreHTTPSErrors: true,
  });
  const frame = page.frameLocator("iframe");
  await page.reload();
  expect(await frame.locator("body").textContent(), "an ordinary cookie").toBe("cookies: ");

  const link = { locale: "pt-BR", return_url: `${at("panel")}/back` };
  await page.goto(framing("panel", (await shop.portalLinks.create(link)).url));
  await sees(frame, "America/Sao_Paulo");
  expect(await frame.locator(".brand").textContent()).toBe("Pague & <Leve>");
  await expect.poll(() => frame.locator(".brand img").evaluate((img) => img.naturalWidth)).toBe(48);
  await press(frame, "English");
  await frame.locator("html[lang=en] tbody a").click();
  await press(frame, "Edit");
  await frame.getByLabel("Description").fill("Saved in a frame");
  await press(frame, "Save");
  await sees(frame, "Saved.");
  expect((await shop.endpoints.get(id)).description).toBe("Saved in a frame");

  await press(frame, "Sign out");
  await sees(frame, "open this page from your platform's panel");
  expect(await frame.locator("#key").isVisible()).toBe(false);
  await press(frame, "Back to Pague & <Leve>");
  await page.waitForURL(link.return_url);
});

test("an origin that isn't named gets no frame, and the operator can't sign in inside one", async () => {
  const { recado, at, framing } = await sites();
  const shop = await recado.tenant();
  const page = await (await stage.open("about:blank", { ignoreHTTPSErrors: true }))
    .context()
    .newPage();
  const refusal = () =>
    page.waitForEvent("console", (line) => line.text().includes("frame-ancestors"));

  await Promise.all([
    refusal(),
    page.goto(framing("elsewhere", (await shop.portalLinks.create()).url)),
  ]);
  expect(await page.frameLocator("iframe").locator(".masthead").count()).toBe(0);

  await page.goto(framing("panel", `${at("hooks")}/dashboard`));
  const back = page.frameLocator("iframe").getByRole("link", { name: "Back to Pague" });
  expect(await back.getAttribute("href")).toBe(at("panel"));
  await page.frameLocator("iframe").getByText("Sign in with a key").click();
  await page.frameLocator("iframe").locator("#key").fill(recado.secrets.ADMIN_TOKEN);
  await page.keyboard.press("Enter");
  await sees(page.frameLocator("iframe"), "can't be shown in a frame");
});
