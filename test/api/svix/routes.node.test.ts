import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { service } from "../../support/local.js";
import { DOCUMENTED, servedRoutes } from "../../support/svix-document.js";

/* Holds the table of routes in docs/reference/svix.md against the real bundle. */

const rows = [
  ...readFileSync("docs/reference/svix.md", "utf8").matchAll(
    /^\|(.+?)\| (Served|Differs|Refused) +\|(.*)\|$/gm,
  ),
].map(([, cell, status, difference]) => ({
  status,
  difference: difference.trim(),
  routes: [...cell.matchAll(/`([A-Z ]+) (\S+)`/g)].flatMap(([, methods, path]) =>
    methods
      .split(" ")
      .map((method) => `${method} ${path.replace("…", "/app/{}").replace(/\{\w+\}/g, "{}")}`),
  ),
}));
const listedAs = (...statuses) =>
  rows.filter(({ status }) => statuses.includes(status)).flatMap(({ routes }) => routes);

let worker;
beforeAll(async () => {
  worker = await service();
});
afterAll(() => worker.stop());

test("the table lists each served route once, and no other as served", async () => {
  expect(listedAs("Served", "Differs").sort()).toEqual((await servedRoutes(worker.url)).sort());
});

test("it has every route of Svix's document, and says how each one differs", () => {
  const listed = listedAs("Served", "Differs", "Refused");
  expect(Object.keys(DOCUMENTED).filter((route) => !listed.includes(route))).toEqual([]);
  expect(rows.filter(({ status, difference }) => status === "Differs" && !difference)).toEqual([]);
});

test.each(listedAs("Refused"))("%s is refused", async (route) => {
  const [method, path] = route.split(" ");
  const response = await fetch(`${worker.url}/api/v1${path.replaceAll("{}", "a")}`, { method });
  expect([response.status, (await response.json()).code]).toEqual([501, "not_implemented"]);
});
