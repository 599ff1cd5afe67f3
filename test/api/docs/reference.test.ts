import { expect, test } from "vitest";
import { PROBLEMS } from "../../../src/contract/problem.js";
import { send } from "../../support/api.js";
import { setEnv } from "../../support/env.js";

async function sectionOf(id) {
  const { text } = await send("/docs");
  return new RegExp(`id="${id}">.*?</section>`, "s").exec(text)[0];
}

test("a route shows its fields' rules, its path's parameters and its headers", async () => {
  const publish = await sectionOf("publishEvent");
  for (const rule of [
    "^[\\w-]{1,64}$",
    "Up to 200 characters.",
    "Recado-Tenant",
    "Idempotency-Key",
  ])
    expect(publish).toContain(rule);
  expect(await sectionOf("createKey")).toContain("Required for a tenant");
  expect(await sectionOf("listEvents")).toContain("From 1 to 100. Default 50.");
  expect(await sectionOf("svixGetEndpoint")).toContain("<code>endpoint_id</code>");
  expect(await sectionOf("createEndpoint")).toContain("<code>rotation_ends_at</code>");
});

test("the examples call PUBLIC_URL, and the page outlives a bad one", async () => {
  setEnv({ PUBLIC_URL: "https://hooks.example.com" });
  expect(await sectionOf("listEvents")).toContain("https://hooks.example.com/v1/events");
  setEnv({ PUBLIC_URL: "hooks.example.com" });
  expect(await sectionOf("listEvents")).not.toContain("hooks.example.com");
});

test("each error has its anchor, and the policy allows nothing inline", async () => {
  const { text, headers } = await send("/docs");
  for (const code of Object.keys(PROBLEMS)) expect(text).toContain(`id="${code}"`);
  expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'(?!.*unsafe)/);
});

test("the OpenAPI document carries the example answers", async () => {
  const { responses } = (await send("/openapi.json")).body.paths["/v1/events"].post;
  expect(responses[202].content["application/json"].example).toMatchObject({ type: "order.paid" });
});
