import fc from "fast-check";
import { expect, test } from "vitest";
import { ROUTES } from "../../src/api/routes.js";
import { VERSION } from "../../src/version.js";
import { admin, expectProblem, send, tenant } from "../support/api.js";
import { settle } from "../support/clock.js";
import { setEnv } from "../support/env.js";
import { furnished, isSvix } from "../support/svix.js";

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
  expect((await send("/health")).body).toEqual({ status: "ok", version: VERSION });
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
    if (schema.anyOf) return fc.oneof(...schema.anyOf.map(near));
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

const routesByName = new Map(
  Object.values(ROUTES).flatMap((routes) => routes.map((route) => [route.name, route])),
);

/** Gives `check` generated requests for one operation. `ids` are real values for its path. */
async function generateFor({ method, path, parameters = [], requestBody }, ids, check) {
  const within = (place, valuesOf) =>
    Object.fromEntries(
      parameters.filter((one) => one.in === place).map((one) => [one.name, valuesOf(one)]),
    );
  const oddId = fc.constantFrom("%", "%ff", "%00", "a%2Fb", "x".repeat(999));
  const nearId = ({ name }) => fc.oneof({ arbitrary: fc.constant(ids(name)), weight: 4 }, oddId);
  const query = within("query", ({ schema }) => near(schema));
  const schema = requestBody?.content["application/json"].schema;
  const request = fc.record({
    params: fc.record(within("path", nearId)),
    query: fc.record(query, { requiredKeys: [] }),
    body: /GET|DELETE/.test(method)
      ? fc.constant(undefined)
      : fc.oneof(
          { arbitrary: (schema ? near(schema) : fc.constant({})).map(JSON.stringify), weight: 8 },
          oddText,
          fc.uint8Array(),
        ),
  });
  const property = fc.asyncProperty(request, ({ params, query, body }) => {
    const search = new URLSearchParams(
      Object.entries(query).map(([name, value]) => [
        name,
        typeof value === "string" ? value : JSON.stringify(value),
      ]),
    );
    return check(
      method,
      `${path.replace(/\{(\w+)\}/g, (_, name) => params[name])}?${search}`,
      body,
    );
  });
  const numRuns = schema || Object.keys(query).length > 0 ? 60 : 10;
  await fc.assert(property, { seed: 7, numRuns });
}

test("generated requests get no 5xx from any route, and successes fit their schemas", async () => {
  setEnv({ RATE_LIMITER: undefined });
  for (const operation of (await operations()).filter((one) => !isSvix(one))) {
    const { operationId, path } = operation;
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
    const { id } = Object.entries(owners).find(([name]) => path.includes(name))?.[1] ?? endpoint;
    const headers = { "recado-tenant": shop.id, "recado-environment": "live" };
    const check = async (...request) => {
      const response = await admin.call(...request, headers);
      // A degraded health is a 503 by design.
      const status = response.body?.status === "degraded" ? 200 : response.status;
      expect(status, `${operationId}: ${response.text}`).toBeLessThan(500);
      if (status < 300) routesByName.get(operationId).result.parse(response.body ?? response.text);
      else expect(response.body.detail).toBeTruthy();
    };
    await generateFor(operation, () => id, check);
  }
});

test("in Svix's API they get no 5xx either, and every answer has Svix's shape", async () => {
  setEnv({ RATE_LIMITER: undefined });
  for (const operation of (await operations()).filter(isSvix)) {
    const route = routesByName.get(operation.operationId);
    const { app, ids, request } = await furnished();
    const check = async (...sent) => {
      const { status, body, text } = await app.api.call(...sent);
      expect(status, `${route.name}: ${text}`).toBeLessThan(500);
      (status < 300 ? route.result : route.errorBody).parse(body);
      expect(Array.isArray(body?.detail), text).toBe(status === 422);
      return status;
    };
    expect(await check(...request(route)), route.name).toBeLessThan(300);
    await generateFor(
      operation,
      (name) => ids[name],
      async (...sent) => void (await check(...sent)),
    );
  }
});
