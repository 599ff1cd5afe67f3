import { type DataFinder, sizeGauge } from "../../contract/data-size.js";
import { syntaxCause } from "../../contract/messages/json-syntax.js";
import { depthGauge, EVENT_LEVELS } from "../../contract/nesting.js";
import { fieldProblem, Problem, say } from "../../contract/problem.js";
import { utf8 } from "../../lib/bytes.js";
import { findRepeatedKey } from "../../lib/json-text.js";
import { readText } from "./body.js";

export interface JsonBody {
  value: unknown;
  text: string;
}

export function assertNoRepeatedKeys(text: string, path = ""): void {
  const found = findRepeatedKey(text, "__proto__");
  if (!found) return;
  const keys = found.filter((segment) => typeof segment === "string");
  const detail = keys.at(-1) === "__proto__" ? say.forbiddenKey : say.repeatedField;
  throw fieldProblem("invalid_request", (path + keys.join(".")).slice(0, 200), detail);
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

interface BodyLimits {
  /** This many levels of the body lie around `data`. */
  outerLevels?: number;
  /** A publish sets this, so that an event that is too large is refused as it streams in. */
  findData?: DataFinder;
  maxBytes?: number;
}

function gaugeFor({
  outerLevels = EVENT_LEVELS,
  findData,
}: BodyLimits): (chunk: Uint8Array) => void {
  const checkDepth = depthGauge(outerLevels);
  const checkSize = findData && sizeGauge(findData);
  return (chunk) => {
    checkDepth(chunk);
    checkSize?.(chunk);
  };
}

/** Does what `readJson` does, whatever the Content-Type says. */
export async function readAsJson(request: Request, limits: BodyLimits = {}): Promise<JsonBody> {
  return parseBody(await readText(request, gaugeFor(limits), limits.maxBytes));
}

/** An empty body reads as `{}`. */
export async function readJson(request: Request, limits: BodyLimits = {}): Promise<JsonBody> {
  const isJson = /^application\/([\w.-]+\+)?json\s*(;|$)/i.test(
    request.headers.get("content-type") ?? "",
  );
  const isEncoded = (request.headers.get("content-encoding") ?? "identity") !== "identity";
  const refuse = (chunk: Uint8Array): void => {
    if (chunk.length === 0) return;
    throw new Problem("unsupported_media_type", say.notJsonType);
  };
  const inspect = isJson && !isEncoded ? gaugeFor(limits) : refuse;
  return parseBody(await readText(request, inspect, limits.maxBytes));
}
