import fc from "fast-check";
import { expect, test } from "vitest";
import { ROUTES } from "../../src/api/routes.js";
import { admin, expectProblem, send, tenant } from "../support/api.js";
import { settle } from "../support/clock.js";
import { setEnv } from "../support/env.js";

async function operations() {
  const { body: document } = await send("/openapi.json");
  return Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      ...operation,
      path,
      method: method.toUpperCase(),
    })),
  );
}

test("the document and the reference cover every route, with no key and no outside address", async () => {
  const names = Object.values(ROUTES).flatMap((routes) => routes.map(({ name }) => name));
  expect((await operations()).map(({ operationId }) => operationId).sort()).toEqual(
    names.toSorted(),
  );
  const { text } = await send("/docs");
  for (const name of names) expect(text).toContain(`id="${name}"`);
  expect(text).toContain("events[].idempotency_key");
  expect(text).not.toMatch(/(src|href)="(https?:)?\/\//);
  expect((await send("/health")).body).toEqual({ status: "ok" });
  expectProblem(await send("/v1/nothing"), 404, "not_found");
});

const oddText = fc.oneof(
  fc.constantFrom(
    "",
    " ",
    "\0",
    "\ud800",
    "'; DROP TABLE events; --",
    "%",
    "*",
    "a.*",
    "__proto__",
    "constructor",
    "-1",
    "1e99",
    "x".repeat(3000),
  ),
  fc.constantFrom(
    "0000-01-01T00:00:00+23:59",
    "9999-12-31T23:59:59.999999-23:59",
    "https://example.com/%",
    "https://[",
    "https://a:1:2",
  ),
  fc.string({ unit: "binary" }),
);
const oddValue = fc.oneof(
  oddText,
  fc.constantFrom(null, true, 0, -1, 0.5, 1e308, 2 ** 53, [], {}),
  fc.jsonValue({ maxDepth: 2 }),
);

/** Values that follow a schema in most places, so that a bad one gets past the first checks. */
function near(schema) {
  const type = [schema.type].flat()[0];
  const plausible = () => {
    if (schema.enum) return fc.constantFrom(...schema.enum);
    if (schema.format === "date-time")
      return fc.date({ noInvalidDate: true }).map((date) => date.toISOString());
    if (schema.items) return fc.array(near(schema.items), { minLength: 1, maxLength: 3 });
    if (schema.properties) {
      const fields = Object.entries(schema.properties).map(([name, field]) => [
        name,
        name === "url" ? fc.oneof(fc.constant("https://example.com/"), oddText) : near(field),
      ]);
      return fc.record(Object.fromEntries(fields), { requiredKeys: schema.required ?? [] });
    }
    if (type === "object")
      return fc.dictionary(fc.oneof(fc.constant("X-A"), oddText), oddValue, { maxKeys: 2 });
    if (type === "string") return fc.constantFrom("order.paid", "a");
    return type === "boolean"
      ? fc.boolean()
      : fc.constantFrom(schema.minimum ?? 1, schema.maximum ?? 1);
  };
  return fc.oneof({ arbitrary: plausible(), weight: 4 }, oddValue);
}

test("generated requests get no 5xx from any route, and successes fit their schemas", async () => {
  setEnv({ RATE_LIMITER: undefined });
  const results = new Map(
    Object.values(ROUTES).flatMap((routes) => routes.map(({ name, result }) => [name, result])),
  );
  for (const { operationId, method, path, parameters = [], requestBody } of await operations()) {
    const shop = await tenant();
    const endpoint = await shop.endpoint(500);
    const event = await shop.publish();
    await settle();
    const owners = {
      deliveries: (await shop.deliveries())[0],
      entregas: (await shop.deliveries())[0],
      events: event,
      tenants: shop,
      keys: { id: shop.keyId },
    };
    const realId = (Object.entries(owners).find(([name]) => path.includes(name))?.[1] ?? endpoint)
      .id;
    const query = parameters
      .filter((parameter) => parameter.in === "query")
      .map(({ name, schema }) => [name, near(schema)]);
    const schema = requestBody?.content["application/json"].schema;
    const request = fc.record({
      id: fc.oneof(
        { arbitrary: fc.constant(realId), weight: 4 },
        fc.constantFrom("%", "%ff", "%00", "a%2Fb", "x".repeat(999)),
      ),
      query: fc.record(Object.fromEntries(query), { requiredKeys: [] }),
      body: /GET|DELETE/.test(method)
        ? fc.constant(undefined)
        : fc.oneof(
            { arbitrary: (schema ? near(schema) : fc.constant({})).map(JSON.stringify), weight: 8 },
            oddText,
            fc.uint8Array(),
          ),
    });
    const property = fc.asyncProperty(request, async ({ id, query, body }) => {
      const search = new URLSearchParams(
        Object.entries(query).map(([name, value]) => [
          name,
          typeof value === "string" ? value : JSON.stringify(value),
        ]),
      );
      const headers = { "recado-tenant": shop.id, "recado-environment": "live" };
      const response = await admin.call(
        method,
        `${path.replace(/\{\w+\}/, id)}?${search}`,
        body,
        headers,
      );
      // A degraded health is a 503 by design.
      const status = response.body?.status === "degraded" ? 200 : response.status;
      expect(status, `${operationId}: ${response.text}`).toBeLessThan(500);
      if (status < 300) results.get(operationId).parse(response.body ?? response.text);
      else expect(response.body.detail).toBeTruthy();
    });
    await fc.assert(property, { seed: 7, numRuns: schema || query.length > 0 ? 60 : 10 });
  }
});
