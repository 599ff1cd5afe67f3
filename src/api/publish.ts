import { z } from "zod";
import type { FieldError } from "../contract/common.js";
import { BatchItem, batchOf, EventInput, IdempotencyKey, Published } from "../contract/events.js";
import type { TenantId } from "../contract/ids.js";
import { BATCH_LEVELS, EVENT_LEVELS } from "../contract/nesting.js";
import { parse, uniqueMembers } from "../contract/parse.js";
import { fieldProblem, fieldsProblem, Problem } from "../contract/problem.js";
import { type AppContext, runtimeOf } from "../http/context.js";
import { readJson } from "../http/json-body.js";
import { elementsOf, minify } from "../lib/json-text.js";
import {
  type Caller,
  environmentOf,
  forgetAccess,
  loadTenants,
  tenantIdOf,
} from "../operations/access.js";
import type { Runtime } from "../operations/context.js";
import { type Draft, type Prepared, prepare, publish } from "../operations/publish.js";
import { isStaleTenantError } from "../store/shard/publishing.js";
import { callerOf, jsonResponse, namedAccount, type Route, readQuery } from "./route.js";

const PublishHeaders = z.object({
  "Idempotency-Key": IdempotencyKey
    // The runtime turns bytes that aren't UTF-8 into U+FFFD, which would make two keys one.
    .refine((key) => !key.includes("\ufffd"), "must be ASCII or UTF-8")
    .optional()
    .describe("The same key and event replay the first answer."),
});
const LooseBatch = batchOf(z.unknown());

/** One event of a request. Reading it throws if it is bad. */
interface Item {
  namedTenant: unknown;
  read(): Draft & Pick<BatchItem, "tenant_id">;
}

function toItem(
  schema: z.ZodType<BatchItem>,
  value: unknown,
  text: string,
  extra: Partial<Draft>,
): Item {
  return {
    namedTenant: (value as { tenant_id?: unknown } | null)?.tenant_id,
    read() {
      const members = text.startsWith("{") ? uniqueMembers(text) : undefined;
      const input = parse(schema, value);
      const data = minify(members?.get("data") ?? "");
      return input.idempotency_key ? { ...input, data } : { ...input, ...extra, data };
    },
  };
}

async function readItems(c: AppContext, inBatch: boolean): Promise<Item[]> {
  readQuery(c);
  const header = { "Idempotency-Key": c.req.header("idempotency-key") };
  const key = parse(PublishHeaders, header)["Idempotency-Key"];
  const { value, text } = await readJson(c.req.raw, inBatch ? BATCH_LEVELS : EVENT_LEVELS);
  if (!inBatch) return [toItem(EventInput, value, text, { idempotency_key: key })];

  const { events } = parse(LooseBatch, value);
  return elementsOf(uniqueMembers(text).get("events") ?? "").map((itemText, index) => {
    // The header covers each item without a key of its own. No key can hold a line break.
    const shared = {
      idempotency_key: index === 0 ? key : `${key}\n${index}`,
      batchSize: events.length,
    };
    return toItem(BatchItem, events[index], itemText, key ? shared : {});
  });
}

/** One problem that lists every bad item. Its code is theirs if they agree. */
function batchProblem(problems: [index: number, problem: Problem][]): Problem {
  const [code, other] = new Set(problems.map(([, problem]) => problem.code));
  const errors = problems.flatMap(([index, problem]) =>
    problem.errors.map(({ field, detail }): FieldError => {
      const place = field === "body" ? "" : `.${field}`;
      return { field: `events[${index}]${place}`, detail, index };
    }),
  );
  return fieldsProblem(code && !other ? code : "invalid_request", errors);
}

async function prepareAll(
  c: AppContext,
  rt: Runtime,
  caller: Caller,
  items: Item[],
  inBatch: boolean,
): Promise<Prepared[]> {
  const named = namedAccount(c);
  const environment = environmentOf(caller, named.environment);
  if (named.tenant) tenantIdOf(caller, named.tenant);
  const ids = items
    .map((item) => item.namedTenant ?? named.tenant)
    .filter((id): id is TenantId => typeof id === "string");
  const tenants = await loadTenants(rt, caller, [...new Set(ids)], true);

  const results = await Promise.allSettled(
    items.map(async (item) => {
      const draft = item.read();
      const field = draft.tenant_id ? "tenant_id" : "Recado-Tenant";
      const tenantId = tenantIdOf(caller, draft.tenant_id ?? named.tenant, field);
      const tenant = tenants.get(tenantId);
      if (!tenant) throw fieldProblem("not_found", field, "no such tenant; create it first");
      if (!draft.tenant_id) c.set("tenantId", tenantId);
      return prepare({ tenant, tenantId, environment }, draft);
    }),
  );
  const problems = results.flatMap((result, index): [number, Problem][] => {
    if (result.status === "fulfilled") return [];
    if (!inBatch || !(result.reason instanceof Problem)) throw result.reason;
    return [[index, result.reason]];
  });
  if (problems.length > 0) throw batchProblem(problems);
  return results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
}

async function respond(c: AppContext, inBatch: boolean): Promise<Response> {
  const rt = await runtimeOf(c);
  const identify = (): Promise<Caller> => callerOf(c, rt, "events:write", true);
  const caller = await identify();
  const items = await readItems(c, inBatch);
  const publishAs = async (who: Caller): Promise<Published[]> =>
    publish(rt, await prepareAll(c, rt, who, items, inBatch), inBatch);
  const published = await publishAs(caller).catch(async (error) => {
    if (!isStaleTenantError(error)) throw error;
    forgetAccess();
    return publishAs(await identify());
  });
  if (published.every((event) => event.replayed)) c.header("idempotent-replayed", "true");
  else c.set("isLogged", true);
  return jsonResponse(c, inBatch ? { data: published } : published[0], 202);
}

const common = { method: "post", needs: "events:write", status: 202, scoped: true } as const;

export const publishRoutes: Route[] = [
  {
    ...common,
    name: "publishEvent",
    path: "/v1/events",
    summary: "Publish an event",
    description:
      "A 202 means that the event is stored, with a delivery for each endpoint that matches.",
    headers: PublishHeaders,
    body: EventInput,
    result: Published,
    respond: (c) => respond(c, false),
  },
  {
    ...common,
    name: "publishBatch",
    path: "/v1/events/batch",
    summary: "Publish up to 100 events",
    description: "All or none. An error lists every bad item by index.",
    headers: PublishHeaders,
    body: batchOf(BatchItem),
    result: z.object({ data: z.array(Published) }),
    respond: (c) => respond(c, true),
  },
];
