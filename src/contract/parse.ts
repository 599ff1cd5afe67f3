import type { z } from "zod";
import { isObject, membersOf } from "../lib/json-text.js";
import { messageOf } from "./messages/zod.js";
import { type BadField, fieldProblem, fieldsProblem, say } from "./problem.js";

function fieldName(path: PropertyKey[]): string {
  const parts = path.map((part) => (typeof part === "number" ? `[${part}]` : `.${String(part)}`));
  return parts.join("").replace(/^\./, "").slice(0, 200) || "body";
}

const MAX_REPORTED = 20;
/** Zod's issue for a missing field differs from that for a wrong type only in its input. */
const WITH_INPUT = { reportInput: true };

function fieldErrors(issue: z.core.$ZodIssue): BadField[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys
      .slice(0, MAX_REPORTED)
      .map((key) => ({ field: fieldName([...issue.path, key]), detail: say.unknownField }));
  }
  const cause = (issue.code === "invalid_key" && issue.issues[0]) || issue;
  const isMissing = cause.code === "invalid_type" && cause.input === undefined;
  const detail = isMissing && !("wording" in cause) ? say.required : messageOf(cause);
  return [{ field: fieldName(issue.path), detail }];
}

/** No object of a request has this many fields, outside the JSON that is the caller's own. */
const MAX_FIELDS = 200;

/** These fields of a publish take any object, so looking inside them would only slow it. */
const DATA_FIELDS = ["data", "payload"];

/** Returns a copy that has only the first fields of each object that is too wide, if there is one. */
function narrowed(value: unknown, skipped: string[] = []): object | undefined {
  if (!isObject(value)) return undefined;
  const keys = Object.keys(value);
  const kept = keys.slice(0, MAX_FIELDS);
  const inner = kept.map((key) => (skipped.includes(key) ? undefined : narrowed(value[key])));
  if (kept.length === keys.length && !inner.some(Boolean)) return undefined;
  return Object.fromEntries(kept.map((key, index) => [key, inner[index] ?? value[key]]));
}

/**
 * Refuses a body with too many fields, after checking only the first ones. Checking 60,000 unknown keys
 * one by one would hold up the isolate, and the error names only the first few.
 */
export function refuseIfTooWide(schema: z.ZodType, body: unknown): void {
  const start = narrowed(body, DATA_FIELDS);
  if (!start) return;
  const keys = Object.keys(body as object);
  // The wide object is an inner one, which passes if it is the caller's own JSON, as an example is.
  if (keys.length <= MAX_FIELDS) return void parse(schema, start);
  const first = Object.keys(start);
  const errors = (schema.safeParse(start, WITH_INPUT).error?.issues ?? []).flatMap(fieldErrors);
  // A field that seems to be missing may be among those that were not checked.
  const named = errors.filter(({ field }) => first.includes(field)).slice(0, MAX_REPORTED);
  const tooMany = { field: "body", detail: say.tooManyFields(keys.length) };
  throw fieldsProblem("invalid_request", named.length > 0 ? named : [tooMany]);
}

/** Returns the parsed value, or throws a 400 that names each bad field. */
export function parse<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value, WITH_INPUT);
  if (result.success) return result.data;
  const issues = result.error.issues.slice(0, MAX_REPORTED);
  throw fieldsProblem("invalid_request", issues.flatMap(fieldErrors).slice(0, MAX_REPORTED));
}

/** Returns each member's text, and refuses a repeated key, since parsers disagree on which one counts. */
export function uniqueMembers(text: string, path = ""): Map<string, string> {
  const members = new Map<string, string>();
  for (const [key, value] of membersOf(text)) {
    const field = (path + key).slice(0, 200);
    if (members.has(key)) throw fieldProblem("invalid_request", field, say.repeatedField);
    if (key === "__proto__") throw fieldProblem("invalid_request", field, say.forbiddenKey);
    members.set(key, value);
  }
  return members;
}
