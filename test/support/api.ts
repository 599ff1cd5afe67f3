import { createExecutionContext, waitOnExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect } from "vitest";
import worker from "../../src/index.js";
import { watched } from "./clock.js";
import { receiver } from "./network.js";

/** One request to the Worker, with the work that it deferred. */
export async function send(path, init) {
  const ctx = createExecutionContext();
  const response = await worker.fetch(new Request(`https://recado.test${path}`, init), env, ctx);
  const text = await response.text();
  await waitOnExecutionContext(ctx);
  const isJson = response.headers.get("content-type")?.includes("json");
  return {
    status: response.status,
    headers: response.headers,
    text,
    body: isJson ? JSON.parse(text) : undefined,
  };
}

/** `call` returns any answer. The verbs expect a success, and return its body. */
export function client(key, fixedHeaders = {}) {
  const call = (method, path, body, headers = {}) => {
    const isRaw =
      typeof body === "string" || body instanceof Uint8Array || body instanceof ReadableStream;
    return send(path, {
      method,
      body: isRaw ? body : JSON.stringify(body),
      headers: {
        authorization: `Bearer ${key}`,
        ...(body !== undefined && { "content-type": "application/json" }),
        ...fixedHeaders,
        ...headers,
      },
    });
  };
  const verb = (method) => async (path, body, headers) => {
    const response = await call(method, path, body, headers);
    expect(response.status, response.text).toBeLessThan(300);
    return response.body;
  };
  return {
    key,
    call,
    get: verb("GET"),
    post: verb("POST"),
    put: verb("PUT"),
    patch: verb("PATCH"),
    delete: verb("DELETE"),
  };
}

export const admin = client(env.ADMIN_TOKEN);

export const ALL_SCOPES = ["events:write", "webhooks:read", "webhooks:write"];

export async function keyFor(request) {
  const { id, secret } = await admin.post("/v1/keys", { environment: "live", ...request });
  return { ...client(secret), keyId: id };
}

/** A tenant's client in one environment, with shortcuts. */
export async function account(id, environment = "live") {
  const api = await keyFor({ tenant_id: id, environment, scopes: ALL_SCOPES });
  const event = (fields) => ({ type: "order.paid", data: { order: 2207 }, ...fields });
  const all = async (path) => {
    const items = [];
    for (let cursor = ""; ; cursor = `&starting_after=${items.at(-1).id}`) {
      const page = await api.get(`${path}${path.includes("?") ? "" : "?limit=100"}${cursor}`);
      items.push(...page.data);
      if (!page.has_more) return items;
    }
  };
  return {
    ...api,
    id,
    environment,
    all,
    publish: (fields, headers) => api.post("/v1/events", event(fields), headers),
    /** Publishes one batch, and returns its events' ids. */
    async publishMany(count, fields) {
      const events = Array.from({ length: count }, () => event(fields));
      return (await api.post("/v1/events/batch", { events })).data.map((published) => published.id);
    },
    deliveries: (query = "") => all(`/v1/deliveries?limit=100&${query}`),
    /** An endpoint with a receiver of its own, as `host`. */
    async endpoint(answer, settings) {
      const host = receiver(answer);
      const created = await api.post("/v1/endpoints", { url: host.url, ...settings });
      watched.add(created.id);
      return { ...created, host, path: `/v1/endpoints/${created.id}` };
    },
  };
}

let tenants = 0;

export async function tenant(settings = {}) {
  const id = `tenant-${++tenants}`;
  await admin.put(`/v1/tenants/${id}`, settings);
  return account(id);
}

/** The notices about one tenant, oldest first. */
export async function noticesAbout(shop) {
  const operator = client(env.ADMIN_TOKEN, {
    "recado-tenant": "_operator",
    "recado-environment": shop.environment,
  });
  return (await operator.get(`/v1/events?limit=100&reference=${shop.id}`)).data;
}

export const badFields = ({ body }) => body.errors?.map(({ field }) => field);

export function expectProblem(response, status, code, detail = "") {
  expect({ status: response.status, code: response.body?.code }, response.text).toEqual({
    status,
    code,
  });
  expect(response.headers.get("content-type")).toBe("application/problem+json");
  expect(response.body.detail).toContain(detail);
}
