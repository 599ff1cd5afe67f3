import type { Context, MiddlewareHandler } from "hono";
import { routePath } from "hono/route";
import { RECADO } from "../../contract/audit.js";
import { newId } from "../../contract/ids.js";
import type { ErrorMessage } from "../../contract/messages/message.js";
import { Problem } from "../../contract/problem.js";
import { causeOf, log } from "../../lib/log.js";
import { brandErrors } from "../brand.js";
import { openDirectory } from "../d1/databases.js";
import { configurationErrors, type Env } from "../env.js";
import { planOf } from "../plan.js";
import type { Runtime } from "../runtime.js";
import { toProblem } from "./errors.js";

export interface AppEnv {
  Bindings: Env;
  Variables: { requestId: string; tenantId?: string; code?: string; isLogged?: boolean };
}

export type AppContext = Context<AppEnv>;

function assertConfigured(errors: ErrorMessage[]): void {
  if (errors.length === 0) return;
  const en = errors.map((error) => error.en).join(" ");
  const pt = errors.map((error) => error.pt ?? error.en).join(" ");
  throw new Problem("not_configured", { en, pt });
}

export async function runtimeOf(c: AppContext): Promise<Runtime> {
  assertConfigured(configurationErrors(c.env));
  return {
    env: c.env,
    directory: await openDirectory(c.env),
    left: { wakes: planOf(c.env).wakes },
    actor: RECADO,
    requestId: c.get("requestId"),
    defer: (work) => c.executionCtx.waitUntil(work),
  };
}

/** Only /health and the dashboard check this. A wrong colour is worth an alarm, but not a refused event. */
export function assertBrandValid(env: Env): void {
  assertConfigured(brandErrors(env));
}

/** Gives each request an id and one log line, which names the route's pattern and never its URL. */
export const traceRequest: MiddlewareHandler<AppEnv> = async (c, next) => {
  const startedAt = Date.now();
  const requestId = newId("req");
  c.set("requestId", requestId);
  await next();
  c.res.headers.set("x-request-id", requestId);
  if (c.get("isLogged")) return;
  log(c.res.status >= 500 ? "error" : "info", "request", {
    request_id: requestId,
    method: c.req.method,
    route: routePath(c),
    status: c.res.status,
    code: c.get("code"),
    tenant_id: c.get("tenantId"),
    duration_ms: Date.now() - startedAt,
  });
};

/** Returns the problem to tell the caller. The cause of Recado's own failure goes to the log instead. */
export function reportError(c: AppContext, error: unknown): Problem {
  const problem = toProblem(error);
  c.set("code", problem.code);
  if (problem !== error && problem.status >= 500 && problem.code !== "tenant_moving") {
    log("error", "request.failed", { request_id: c.get("requestId"), cause: causeOf(error) });
  }
  if (problem.retryAfter) c.header("retry-after", String(problem.retryAfter));
  return problem;
}
