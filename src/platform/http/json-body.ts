import { syntaxCause } from "../../contract/messages/json-syntax.js";
import { depthGauge, EVENT_LEVELS } from "../../contract/nesting.js";
import { uniqueMembers } from "../../contract/parse.js";
import { fieldProblem, Problem, say } from "../../contract/problem.js";
import { utf8 } from "../../lib/bytes.js";
import { elementsOf } from "../../lib/json-text.js";
import { readText } from "./body.js";

export interface JsonBody {
  value: unknown;
  text: string;
}

export function assertNoRepeatedKeys(text: string, path = ""): void {
  if (text.startsWith("[")) {
    for (const element of elementsOf(text)) assertNoRepeatedKeys(element, path);
  } else if (text.startsWith("{")) {
    for (const [key, value] of uniqueMembers(text, path))
      assertNoRepeatedKeys(value, `${path}${key}.`);
  }
}

/** Parses an event's `data` that was typed into a form. */
export function parseData(text: string): unknown {
  depthGauge(0)(utf8(text));
  try {
    return JSON.parse(text);
  } catch (error) {
    throw fieldProblem("invalid_json", "data", say.notJson(syntaxCause(error)));
  }
}

function parseBody(body: string): JsonBody {
  const text = body || "{}";
  try {
    return { value: JSON.parse(text), text: text.trim() };
  } catch (error) {
    throw new Problem("invalid_json", say.bodyNotJson(syntaxCause(error)));
  }
}

/** Does what `readJson` does, whatever the Content-Type says. */
export async function readAsJson(request: Request): Promise<JsonBody> {
  return parseBody(await readText(request, depthGauge(EVENT_LEVELS)));
}

/** An empty body reads as `{}`. `outerLevels` is how many levels of the body lie around `data`. */
export async function readJson(
  request: Request,
  outerLevels = EVENT_LEVELS,
  maxBytes?: number,
): Promise<JsonBody> {
  const isJson = /^application\/([\w.-]+\+)?json\s*(;|$)/i.test(
    request.headers.get("content-type") ?? "",
  );
  const isEncoded = (request.headers.get("content-encoding") ?? "identity") !== "identity";
  const refuse = (chunk: Uint8Array): void => {
    if (chunk.length === 0) return;
    throw new Problem("unsupported_media_type", say.notJsonType);
  };
  const inspect = isJson && !isEncoded ? depthGauge(outerLevels) : refuse;
  return parseBody(await readText(request, inspect, maxBytes));
}
