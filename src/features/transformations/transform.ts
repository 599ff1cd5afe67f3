import { z } from "zod";
import { Url } from "../../contract/common.js";
import { CustomHeaders } from "../../contract/endpoints.js";
import { MAX_SCRIPT_RESULT_BYTES } from "../../contract/limits.js";
import { say } from "../../contract/messages/index.js";
import type { ErrorMessage } from "../../contract/messages/message.js";
import { parse } from "../../contract/parse.js";
import { fieldProblem, Problem } from "../../contract/problem.js";
import { Method, type Transformation } from "../../contract/transformations.js";
import { utf8 } from "../../lib/bytes.js";
import { membersOf } from "../../lib/json-text.js";
import { isOwnedHeader } from "../../platform/security/headers.js";
import { withData } from "../../profiles/profile.js";
import { afterRoundTrip } from "../../sandbox/big-integers.js";
import { RESULT_TOO_LARGE, runScript, type ScriptCost } from "./run.js";

/* This file has the contract between Recado and a script: what `handler` is given, and what it may return. */

export interface Webhook {
  eventType: string;
  /** The payload is JSON text. */
  payload: string;
  /** This is null where a script may not choose the request's method, URL and headers. */
  url: string | null;
  headerPrefix: string;
}

/** Holds what a script chose for its request. */
export interface Routing {
  method: Method;
  /** This is null if the script left the endpoint's URL. */
  url: URL | null;
  headers: Record<string, string>;
}

type Verdict =
  /** `payload` is null if the script left it alone. */
  | { do: "send"; payload: string | null; routing: Routing | null }
  | { do: "skip" }
  | { do: "fail"; problem: ErrorMessage };

export type Transformed = Verdict & { cost: ScriptCost; logs: string[] };

/** Maps each property of the script's result to its JSON text. */
type Returned = Map<string, string>;

const ROUTING_PROPERTIES = ["method", "url", "headers"];

const ScriptMethod = z.string().toUpperCase().pipe(Method);
const ScriptUrl = z.object({ url: Url });
const ScriptHeaders = z.object({ headers: CustomHeaders });

const refuse = (property: string, cause: ErrorMessage): Problem =>
  fieldProblem("invalid_request", property, cause);

function readHeaders(text: string, prefix: string): Record<string, string> {
  if (text === "null") return {};
  if (!text.startsWith("{")) throw refuse("headers", say.notAnObject);
  // A number or a boolean becomes its text, as it would in `fetch`.
  const given = membersOf(text).map(([name, value]) => [
    name.toLowerCase(),
    /^[-\dtf]/.test(value) ? value : JSON.parse(value),
  ]);
  const { headers } = parse(ScriptHeaders, { headers: Object.fromEntries(given) });
  const owned = Object.keys(headers).find((name) => isOwnedHeader(name, prefix));
  if (owned) throw refuse(`headers.${owned}`, say.reservedHeader);
  return headers;
}

function readRouting(returned: Returned, webhook: Webhook): Routing | null {
  if (webhook.url === null) {
    const set = ROUTING_PROPERTIES.find((name) => returned.has(name));
    if (set) throw refuse(set, say.onlyPayloadAndCancel);
    return null;
  }
  const valueOr = (name: string, unset: string): unknown =>
    JSON.parse(returned.get(name) ?? "null") ?? unset;
  const method = ScriptMethod.safeParse(valueOr("method", "POST")).data;
  if (!method) throw refuse("method", say.badMethod);
  const url = valueOr("url", webhook.url);
  return {
    method,
    url: url === webhook.url ? null : new URL(parse(ScriptUrl, { url }).url),
    headers: readHeaders(returned.get("headers") ?? "null", webhook.headerPrefix),
  };
}

/** Throws a `Problem` that names the first property that can't be used. */
function readResult(output: string, webhook: Webhook): Verdict {
  const returned: Returned = new Map(output.startsWith("{") ? membersOf(output) : []);
  if (JSON.parse(returned.get("cancel") ?? "false")) return { do: "skip" };
  const payload = returned.get("payload");
  if (payload === undefined) return { do: "fail", problem: say.notAWebhook };
  // Svix has this property, and a script that relies on it must not seem to work.
  if (returned.has("rawPayload")) throw refuse("rawPayload", say.onlyJsonBodies);
  if (utf8(output).length > MAX_SCRIPT_RESULT_BYTES)
    return { do: "fail", problem: RESULT_TOO_LARGE };
  const isChanged = payload !== webhook.payload && payload !== afterRoundTrip(webhook.payload);
  return {
    do: "send",
    payload: isChanged ? payload : null,
    routing: readRouting(returned, webhook),
  };
}

function verdictOf(output: string, webhook: Webhook): Verdict {
  try {
    return readResult(output, webhook);
  } catch (error) {
    const [bad] = error instanceof Problem ? error.errors : [];
    if (!bad) throw error;
    return { do: "fail", problem: say.badResult(bad.detail, bad.field) };
  }
}

/** Runs a transformation on one event. Its variables must be in the clear. */
export async function transform(
  { code, variables }: Transformation,
  webhook: Webhook,
): Promise<Transformed> {
  const { eventType, url, payload } = webhook;
  const routing = url === null ? {} : { method: "POST", url, headers: {} };
  const fields = { eventType, env: variables, cancel: false, ...routing };
  const { output, problem, ...run } = await runScript(code, withData(fields, "payload", payload));
  return { ...run, ...(problem ? { do: "fail", problem } : verdictOf(output, webhook)) };
}
