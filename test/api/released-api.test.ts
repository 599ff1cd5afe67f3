import { describe, expect, test } from "vitest";
import published from "../fixtures/format-1/openapi.json";
import second from "../fixtures/format-2/openapi.json";
import { ALL_SCOPES, admin, keyFor, send, tenant } from "../support/api.js";
import { settle } from "../support/clock.js";
import { breakingChanges, departures, operationsOf } from "../support/openapi.js";

// The release answered null for a type with no example, although its document did not say so.
// An example may now be an array too, but no released program can have saved one.
const released = structuredClone(published);
released.components.schemas.EventType.properties.example.type = ["object", "null", "array"];

const OPERATIONS = operationsOf(released);

test.each([
  [1, released],
  [2, second],
])("today's OpenAPI document only adds to that of format %i", async (_, document) => {
  // A tenant's retention is a fraction only once its operator has set one.
  const fractions = [
    "putTenant 200",
    "getTenant 200",
    "deleteTenant 200",
    "listTenants 200.data[]",
  ].map((answer) => `${answer}.policy.retention_days may now be number`);
  expect(breakingChanges(document, (await send("/openapi.json")).body)).toEqual(fractions);
});

describe("the comparison", () => {
  /** What it finds once `edit` has changed the request and the answer of a publish. */
  function findings(edit) {
    const document = structuredClone(released);
    const operation = document.paths["/v1/events"].post;
    const input = operation.requestBody.content["application/json"].schema;
    edit({ operation, input, output: document.components.schemas.Published });
    return breakingChanges(released, document).filter((text) => text.startsWith("publishEvent "));
  }

  test.each([
    ["is gone", ({ operation }) => Object.assign(operation, { operationId: "publish" })],
    ["202 is gone", ({ operation }) => delete operation.responses[202]],
    ["body.reference is gone", ({ input }) => delete input.properties.reference],
    ["body.id is newly required", ({ input }) => input.required.push("id")],
    ["body.id refuses null", ({ input }) => input.properties.id.type.pop()],
    ["body.type has a stricter maxLength", ({ input }) => input.properties.type.maxLength--],
    [
      "body.type takes fewer values",
      ({ input }) => Object.assign(input.properties.type, { enum: ["order.paid"] }),
    ],
    [
      'body.id refuses "-"',
      ({ input }) => Object.assign(input.properties.id, { pattern: "^\\w{1,64}$" }),
    ],
    [
      "header.Idempotency-Key is newly required",
      ({ operation }) => Object.assign(operation.parameters[0], { required: true }),
    ],
    ["202.replayed is gone", ({ output }) => delete output.properties.replayed],
    ["202.replayed may now be absent", ({ output }) => output.required.pop()],
    [
      "202.id may now be null",
      ({ output }) => Object.assign(output.properties.id, { type: ["string", "null"] }),
    ],
  ])("finds that publishEvent %s", (finding, edit) => {
    expect(findings(edit)).toEqual([`publishEvent ${finding}`]);
  });

  test("allows new fields and wider inputs", () => {
    const found = findings(({ input, output }) => {
      input.properties.channel = { type: "string" };
      input.properties.id.pattern = "^[\\w:-]{1,128}$";
      input.properties.type.maxLength++;
      output.properties.channel = { type: "string" };
      output.required.push("channel");
    });
    expect(found).toEqual([]);
  });
});

/** A tenant with a delivery that failed once and is pending, so that no list is empty. */
async function scene() {
  const shop = await tenant();
  const endpoint = await shop.endpoint(500, { description: "Orders", headers: { "X-Shop": "7" } });
  const event = await shop.publish({ reference: "2207" });
  await settle();
  const [delivery] = await shop.deliveries();
  return { shop, endpoint, event, delivery };
}

// The tests' clock starts at the beginning of 2100.
const [SINCE, UNTIL] = ["2099-12-31T00:00:00Z", "2100-01-08T00:00:00-03:00"];
const CREATED = { created_after: SINCE, created_before: UNTIL };
const SECRET = `whsec_${btoa("a-secret-that-a-merchant-chose-1")}`;
const EVENT = {
  type: "order.paid",
  data: { order: 2208 },
  id: "order-2208",
  created_at: "2026-08-15 14:02:55+00",
  reference: "2208",
};

const settings = ({ host }) => ({
  url: `${host.url}/new`,
  event_types: ["order.*", "refund.created"],
  description: null,
  headers: { Authorization: "Bearer a/b+c=" },
  ordering: "strict",
  max_in_flight: 1,
  rate_limit: 600,
});
const webhook = ({ host }) => ({ url: `${host.url}/novo`, eventos: ["*"], descricao: "Pedidos" });

const list = () => ({ query: { limit: 100 } });
const onEndpoint = ({ endpoint }) => ({ id: endpoint.id });
const onDelivery = ({ delivery }) => ({ id: delivery.id });
const poll = () => ({
  query: { limit: 100, order: "desc", type: "order.*", reference: "2207", ...CREATED },
});
const rotate = ({ endpoint }) => ({
  id: endpoint.id,
  body: { overlap_seconds: 60, secret: SECRET },
});
async function listTypes() {
  await admin.put("/v1/event-types/order.paid", { description: "An order was paid." });
  return list();
}
const platform = () => keyFor({ kind: "platform", scopes: [...ALL_SCOPES, "tenants:write"] });

/** A request for each released operation. It is made with the tenant's key unless `as` says so. */
const REQUESTS = {
  publishEvent: () => ({ body: EVENT, headers: { "Idempotency-Key": "paid 2208" } }),
  publishBatch: async ({ shop }) => ({
    as: await platform(),
    body: { events: [{ ...EVENT, idempotency_key: "paid 2208", tenant_id: shop.id }] },
  }),
  listEvents: poll,
  getEvent: ({ event }) => ({ id: event.id }),

  createEndpoint: ({ endpoint }) => ({ body: { ...settings(endpoint), secret: SECRET } }),
  listEndpoints: list,
  getEndpoint: ({ shop, endpoint }) => ({
    as: admin,
    id: endpoint.id,
    headers: { "Recado-Tenant": shop.id, "Recado-Environment": "live" },
  }),
  updateEndpoint: ({ endpoint }) => ({ id: endpoint.id, body: settings(endpoint) }),
  deleteEndpoint: onEndpoint,
  testEndpoint: onEndpoint,
  rotateSecret: rotate,
  finishRotation: onEndpoint,
  disableEndpoint: onEndpoint,
  async enableEndpoint({ shop, endpoint }) {
    await shop.post(`${endpoint.path}/disable`);
    return { id: endpoint.id, body: { backlog: "skip" } };
  },
  recoverEndpoint: ({ endpoint }) => ({
    id: endpoint.id,
    body: { since: SINCE, until: UNTIL, statuses: ["pending", "exhausted"] },
  }),
  inspectEndpoint: onEndpoint,
  getEndpointStats: ({ endpoint }) => ({
    id: endpoint.id,
    query: { interval: "day", since: SINCE, until: UNTIL },
  }),

  listDeliveries: ({ endpoint, event }) => ({
    query: {
      limit: 100,
      endpoint_id: endpoint.id,
      event_id: event.id,
      status: "pending",
      reference: "2207",
      ...CREATED,
    },
  }),
  getDelivery: onDelivery,
  resendDelivery: onDelivery,
  cancelDelivery: onDelivery,

  listEventTypes: listTypes,
  putEventType: () => ({
    as: admin,
    id: "order.shipped",
    body: { description: "An order left.", example: { order: 2207 } },
  }),
  async deleteEventType() {
    await admin.put("/v1/event-types/order.lost", { description: "An order was lost." });
    return { as: admin, id: "order.lost" };
  },
  createPortalLink: () => ({ body: { scopes: ["webhooks:read"] } }),

  putTenant: async () => ({
    as: await platform(),
    id: "loja-da-ana",
    body: {
      name: "Loja da Ana",
      contact_email: "ana@example.com",
      locale: "pt-BR",
      profile: "loja",
      policy: {
        retry_schedule: [0.5, 60],
        jitter: 0.5,
        timeout_seconds: 30,
        max_endpoints: 100,
        disable_after_seconds: 3600,
        disable_after_failures: 10,
        retention_days: 3650,
        header_prefix: "X-Ana",
      },
    },
  }),
  getTenant: async ({ shop }) => ({ as: await platform(), id: shop.id }),
  deleteTenant: ({ shop }) => ({ as: admin, id: shop.id }),
  listTenants: () => ({ as: admin, ...list() }),
  createKey: async ({ shop }) => ({
    as: await platform(),
    body: {
      kind: "tenant",
      tenant_id: shop.id,
      environment: "live",
      scopes: ALL_SCOPES,
      name: "A",
    },
  }),
  listKeys: async ({ shop }) => ({
    as: await platform(),
    query: { limit: 100, tenant_id: shop.id, kind: "tenant" },
  }),
  revokeKey: async ({ shop }) => ({ as: await platform(), id: shop.keyId }),
  listAllEndpoints: () => ({ as: admin, query: { limit: 100, status: "enabled", failing: true } }),
  getEncryptionStatus: () => ({ as: admin }),

  listStorefrontEvents: poll,
  listarTipos: listTypes,
  listarEntregas: ({ endpoint }) => ({
    query: { limit: 100, endpointId: endpoint.id, status: "pendente" },
  }),
  reenviarEntrega: onDelivery,
  criarWebhook: ({ endpoint }) => ({ body: webhook(endpoint) }),
  listarWebhooks: list,
  consultarWebhook: onEndpoint,
  editarWebhook: ({ endpoint }) => ({
    id: endpoint.id,
    body: { ...webhook(endpoint), ativo: false },
  }),
  removerWebhook: onEndpoint,
  testarWebhook: onEndpoint,
  rotacionarSegredo: rotate,
};

test.each(Object.keys(OPERATIONS))("%s answers a released request as it did", async (name) => {
  const { method, path, inputs, responses } = OPERATIONS[name];
  const given = await scene();
  const { as = given.shop, id, query = {}, body, headers } = await REQUESTS[name](given);
  // Rules that the document can't express are tried only on the fields that a request sends.
  const { starting_after: isPaged, ...filters } = inputs.query.properties;
  expect(Object.keys(query).sort()).toEqual(Object.keys(filters).sort());
  expect(Object.keys(body ?? {}).sort()).toEqual(Object.keys(inputs.body.properties ?? {}).sort());

  const status = Object.keys(responses).find((code) => code.startsWith("2"));
  async function call(cursor) {
    const url = `${path.replace(/\{\w+\}/, id)}?${new URLSearchParams({ ...query, ...cursor })}`;
    const response = await as.call(method, url, body, headers);
    expect(response.status, response.text).toBe(Number(status));
    expect(departures(responses[status]["application/json"], response.body)).toEqual([]);
    return response.body;
  }
  const answer = await call();
  if (isPaged) {
    const items = (page) => page.data ?? page.dados;
    const [first] = items(answer);
    expect(first, "An empty list would fit any schema.").toBeDefined();
    const next = await call({ starting_after: first.id ?? first.name ?? first.tipo });
    expect(items(next)).toEqual(items(answer).slice(1));
  }
});

test("an error fits the released schema, which a wrong answer does not", async () => {
  const schema = OPERATIONS.publishBatch.responses.default["application/problem+json"];
  const shop = await tenant();
  const { body } = await shop.call("POST", "/v1/events/batch", { events: [{ data: {} }] });
  expect(body).toMatchObject({ status: 400, errors: [{ field: "events[0].type", index: 0 }] });
  expect(departures(schema, body)).toEqual([]);
  expect(departures(schema, { ...body, code: undefined })).toMatchObject([{ path: ["code"] }]);
});
