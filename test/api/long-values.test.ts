import { expect, test } from "vitest";
import { admin, expectProblem, tenant } from "../support/api.js";

const long = (part) => part.repeat(5_200_000 / part.length);
const event = { type: "a.b", data: {} };
const url = "https://shop.example.com";

test.each([
  ["type", "/v1/events", () => ({ ...event, type: long("a.") })],
  ["id", "/v1/events", () => ({ ...event, id: long("a") })],
  ["reference", "/v1/events", () => ({ ...event, reference: long("a") })],
  ["event_types[0]", "/v1/endpoints", () => ({ url, event_types: [long("a.")] })],
  ["url", "/v1/endpoints", () => ({ url: `${url}/${long("a/")}` })],
  ["description", "/v1/endpoints", () => ({ url, description: long("a") })],
  ["headers.a", "/v1/endpoints", () => ({ url, headers: { a: long("a ") } })],
  ["metadata.a", "/v1/endpoints", () => ({ url, metadata: { a: long("a") } })],
  ["filter.a", "/v1/endpoints", () => ({ url, filter: { a: long("a") } })],
])("megabytes in %s get a 400 that names it", async (field, path, body) => {
  const answer = await (await tenant()).call("POST", path, body());
  expectProblem(answer, 400, "invalid_request", `${field}: `);
});

test("megabytes in a tenant's settings get a 400 that names them", async () => {
  const path = `/v1/tenants/${(await tenant()).id}`;
  const prefix = await admin.call("PUT", path, { policy: { header_prefix: long("a-") } });
  const email = await admin.call("PUT", path, { contact_email: long("a.") });
  const fields = [prefix, email].map(({ body }) => body.errors[0].field);
  expect(fields).toEqual(["policy.header_prefix", "contact_email"]);
});

test("megabytes of a second's fraction are dropped from a time", async () => {
  const shop = await tenant();
  const { path } = await shop.endpoint();
  const time = `2026-01-01T00:00:00.123${long("4")}Z`;
  const published = await shop.post("/v1/events", { ...event, created_at: time });
  expect(published.created_at).toBe("2026-01-01T00:00:00.123Z");
  await shop.post(`${path}/recover`, { since: time });
});
