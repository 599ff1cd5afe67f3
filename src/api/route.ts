import { z } from "zod";
import { type Actor, ActorName } from "../contract/audit.js";
import { parse, refuseIfTooWide } from "../contract/parse.js";
import { fieldProblem, Problem, say } from "../contract/problem.js";
import {
  actorOf,
  authenticate,
  authorize,
  type Caller,
  environmentOf,
  type NamedAccount,
  type Need,
  openAccount,
} from "../features/access/access.js";
import { type AppContext, runtimeOf } from "../platform/http/context.js";
import { assertNoRepeatedKeys, type JsonBody, readJson } from "../platform/http/json-body.js";
import type { Runtime, TenantContext } from "../platform/runtime.js";

const Nothing = z.strictObject({});

export const ActorHeader = z.object({
  "Recado-Actor": ActorName.optional().describe(
    "Who is behind this call, for the audit. UTF-8, which may be percent-encoded.",
  ),
});

/** One description of a route drives its checks, the OpenAPI document and the reference. */
export interface Spec<
  Params = z.ZodObject,
  Query = z.ZodObject,
  Body = z.ZodType,
  Result = z.ZodType,
> {
  /** The OpenAPI operation id. */
  name: string;
  method: "get" | "post" | "put" | "patch" | "delete";
  path: string;
  summary: string;
  description?: string;
  needs: Need;
  /** A field for each `{parameter}` of the path. */
  params?: Params;
  headers?: z.ZodObject;
  query?: Query;
  body?: Body;
  /** Raises the limit on the body, which is then not searched for repeated keys. */
  maxBodyBytes?: number;
  status?: 200 | 201 | 202 | 204;
  result: Result;
  /** For an answer whose status depends on it. */
  statusOf?(result: z.output<Result>): 200 | 503;
  /** Unless it is JSON. */
  contentType?: string;
}

export interface Route extends Spec {
  /** Whether it acts for one tenant and environment. */
  scoped: boolean;
  /** Unless its errors are RFC 9457's. */
  errorBody?: z.ZodType;
  respond(c: AppContext): Promise<Response>;
}

/** An answer that is already text, and is sent as it is. */
export class RawText {
  constructor(readonly text: string) {}
}

interface Input<Params, Query, Body> {
  params: z.output<Params>;
  query: z.output<Query>;
  body: z.output<Body>;
  /** The body as it was written. */
  bodyText: string;
  caller: Caller;
  c: AppContext;
}

type Handler<Ctx, Params, Query, Body, Result> = (
  ctx: Ctx,
  input: Input<Params, Query, Body>,
) => Promise<z.output<Result> | RawText>;

export async function callerOf(
  c: AppContext,
  rt: Runtime,
  needs: Spec["needs"],
  cached = false,
): Promise<Caller> {
  const token = /^Bearer +(.+)$/i.exec(c.req.header("authorization") ?? "")?.[1];
  if (!token) throw new Problem("unauthorized", say.noCredential);
  const caller = await authenticate(rt, token, cached);
  authorize(caller, needs);
  return caller;
}

export function namedAccount(c: AppContext): NamedAccount {
  return {
    tenant: c.req.header("recado-tenant") || undefined,
    environment: c.req.header("recado-environment") || undefined,
  };
}

/** Many clients can put only ASCII in a header, so a name may be percent-encoded. */
function decodeName(header: string | undefined): string | undefined {
  try {
    return decodeURIComponent(header ?? "") || undefined;
  } catch {
    return header;
  }
}

/** Who the audit says is calling. */
export function actorIn(c: AppContext, caller: Caller): Actor {
  const header = { "Recado-Actor": decodeName(c.req.header("recado-actor")) };
  return actorOf(caller, parse(ActorHeader, header)["Recado-Actor"]);
}

export function readQuery(c: AppContext, schema: z.ZodType = Nothing): unknown {
  const entries = Object.entries(c.req.queries()).map(([name, values]) => {
    if (values.length > 1) throw fieldProblem("invalid_request", name, say.repeatedField);
    return [name, values[0]];
  });
  return parse(schema, Object.fromEntries(entries));
}

async function readBody(
  c: AppContext,
  { method, body = Nothing, maxBodyBytes }: Spec,
): Promise<JsonBody> {
  if (method === "get" || method === "delete") return { value: undefined, text: "" };
  const { value, text } = await readJson(c.req.raw, undefined, maxBodyBytes);
  refuseIfTooWide(body, value);
  if (!maxBodyBytes) assertNoRepeatedKeys(text);
  return { value: parse(body, value), text };
}

export function jsonResponse(
  c: AppContext,
  result: unknown,
  status: 200 | 201 | 202 | 204 | 503 = 200,
  contentType = "application/json",
): Response {
  if (status === 204) return c.body(null, status);
  const text = result instanceof RawText ? result.text : JSON.stringify(result);
  return c.body(text, status, { "content-type": contentType, "cache-control": "no-store" });
}

function route<
  Ctx,
  Params extends z.ZodObject,
  Query extends z.ZodObject,
  Body extends z.ZodType,
  Result extends z.ZodType,
>(
  spec: Spec<Params, Query, Body, Result>,
  enter: (rt: Runtime, caller: Caller, c: AppContext) => Promise<Ctx>,
  handle: Handler<Ctx, Params, Query, Body, Result>,
): Omit<Route, "scoped"> {
  return {
    ...spec,
    async respond(c) {
      const rt = await runtimeOf(c);
      const caller = await callerOf(c, rt, spec.needs);
      rt.actor = actorIn(c, caller);
      const ctx = await enter(rt, caller, c);
      const params = parse(spec.params ?? Nothing, c.req.param()) as z.output<Params>;
      const query = readQuery(c, spec.query) as z.output<Query>;
      const { value, text: bodyText } = await readBody(c, spec);
      const body = value as z.output<Body>;
      const result = await handle(ctx, { params, query, body, bodyText, caller, c });
      const status = spec.statusOf?.(result as z.output<Result>) ?? spec.status;
      return jsonResponse(c, result, status, spec.contentType);
    },
  };
}

/** A route that acts for one tenant and environment. */
export function tenantRoute<
  Params extends z.ZodObject,
  Query extends z.ZodObject,
  Body extends z.ZodType,
  Result extends z.ZodType,
>(
  spec: Spec<Params, Query, Body, Result>,
  handle: Handler<TenantContext, Params, Query, Body, Result>,
): Route {
  const enter = async (rt: Runtime, caller: Caller, c: AppContext): Promise<TenantContext> => {
    const account = await openAccount(rt, caller, namedAccount(c));
    c.set("tenantId", account.tenantId);
    return account;
  };
  return { ...route(spec, enter, handle), scoped: true };
}

/** A route that belongs to no one tenant. */
export function platformRoute<
  Params extends z.ZodObject,
  Query extends z.ZodObject,
  Body extends z.ZodType,
  Result extends z.ZodType,
>(
  spec: Spec<Params, Query, Body, Result>,
  handle: Handler<Runtime, Params, Query, Body, Result>,
): Route {
  const enter = async (rt: Runtime, caller: Caller, c: AppContext): Promise<Runtime> => {
    if (caller.environment) environmentOf(caller, namedAccount(c).environment);
    return rt;
  };
  return { ...route(spec, enter, handle), scoped: false };
}

export const READ = { method: "get", needs: "webhooks:read" } as const;
export const WRITE = { method: "post", needs: "webhooks:write" } as const;

/** The parameters of a path that ends in `{id}`, or has it in the middle. */
export function byId<Id extends z.ZodType>(id: Id): z.ZodObject<{ id: Id }> {
  return z.object({ id });
}
