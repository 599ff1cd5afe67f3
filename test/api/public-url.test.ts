import { expect, test } from "vitest";
import { admin, expectProblem, tenant } from "../support/api.js";
import { setEnv } from "../support/env.js";
import { visitor } from "../support/visitor.js";

test.each([
  [undefined, "https://recado.test"],
  ["", "https://recado.test"],
  ["https://webhooks.example.com", "https://webhooks.example.com"],
  [" https://Webhooks.Example.com/\n", "https://webhooks.example.com"],
  ["http://localhost:8787", "http://localhost:8787"],
])("with PUBLIC_URL %j, a portal link starts with %s and signs in", async (PUBLIC_URL, base) => {
  const shop = await tenant();
  setEnv({ PUBLIC_URL });
  const { url } = await shop.post("/v1/portal-links");
  const { pathname } = new URL(url);
  expect(url).toBe(base + pathname);
  expect((await visitor().get(pathname)).path).toBe(`/dashboard/t/${shop.id}/live`);
});

test.each([
  "webhooks.example.com",
  "localhost:8787",
  "ftp://webhooks.example.com",
  "https://example.com/webhooks",
  "https://example.com/?a=1",
  "https://example.com/#top",
  "https://user:password@example.com",
])("PUBLIC_URL %s is reported by name, and not shown", async (PUBLIC_URL) => {
  setEnv({ PUBLIC_URL });
  const answer = await admin.call("GET", "/v1/tenants");
  expectProblem(answer, 503, "not_configured", "PUBLIC_URL");
  expect(answer.text).not.toContain("password");
});
