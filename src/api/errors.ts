import type { ProblemBody } from "../contract/common.js";
import { PROBLEMS } from "../contract/problem.js";
import { type AppContext, reportError } from "../platform/http/context.js";
import { PORTUGUESE_PATHS } from "./compat/routes.js";

/** Answers with the error as an RFC 9457 problem. */
export function problemResponse(error: unknown, c: AppContext): Response {
  const problem = reportError(c, error);
  const { code, status, stored } = problem;
  const { detail, errors } = problem.worded(PORTUGUESE_PATHS.test(c.req.path) ? "pt-BR" : "api");
  const body: ProblemBody = {
    type: `/docs#${code}`,
    title: PROBLEMS[code][1],
    status,
    code,
    detail,
    errors: errors.length > 0 ? errors : undefined,
    stored,
    request_id: c.get("requestId"),
  };
  if (status === 401) c.header("www-authenticate", "Bearer");
  return c.body(JSON.stringify(body), status, { "content-type": "application/problem+json" });
}
