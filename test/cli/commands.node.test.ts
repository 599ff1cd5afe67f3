import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { listener, recado, service } from "../support/local.js";

test.each(["standard", "qorvie", "svix"])(
  "demo fails, retries and verifies a %s event",
  async (name) => {
    const run = await recado(["demo", "--json", "--profile", name]).done;
    expect(run.code).toBe(0);
    const steps = run.facts().map(({ event }) => event);
    expect(steps).toEqual(["published", "failed", "verified", "delivered"]);
  },
);

test("inspect prints the dispatcher's view, or the API's refusal", async () => {
  const worker = await service();
  onTestFinished(worker.stop);
  const shop = await worker.tenant();
  const { id } = await shop.endpoints.create({ url: (await listener()).url });
  await shop.endpoints.disable(id);
  await shop.events.publish({ type: "order.paid", data: {} });
  const env = { RECADO_URL: worker.url, RECADO_KEY: shop.key };
  const inspect = (...args) => recado(["inspect", ...args], { env }).done;
  expect((await inspect(id)).stdout).toMatch(/^state +disabled$[\s\S]*^pending +1$/m);
  expect((await inspect(id, "--json")).facts()).toMatchObject([{ state: "disabled", pending: 1 }]);
  const refused = await inspect("whk_none", "--json");
  expect([refused.code, ...refused.facts()]).toMatchObject([1, { error: { code: "not_found" } }]);
});

test("the command, /health, package.json and the changelog agree on the version", async () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  const worker = await service();
  onTestFinished(worker.stop);
  expect((await recado(["--version"]).done).stdout.trim()).toBe(version);
  expect(await (await fetch(`${worker.url}/health`)).json()).toEqual({ status: "ok", version });
  expect(/^## (\S+)/m.exec(readFileSync("CHANGELOG.md", "utf8"))[1]).toBe(version);
});

test.each([
  [0, ["--help"]],
  [0, ["listen", "--help"]],
  [2, []],
  [2, ["sned"]],
  [2, ["inspect", "whk_1"]],
  [2, ["dev", "--port", "x"]],
  [2, ["dev", "--shards", "-1"]],
])("exits %i for %j", async (code, args) => {
  expect((await recado(args, { env: { RECADO_KEY: undefined } }).done).code).toBe(code);
});

test("with --json, bad usage is JSON too", async () => {
  const run = await recado(["dev", "--port", "x", "--json"]).done;
  expect(run.facts()).toMatchObject([{ error: { code: "bad_usage" } }]);
});
