import type { z } from "zod";
import { membersOf } from "../lib/json-text.js";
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

/**
 * Refuses a body with too many fields, after checking only the first ones. Checking 60,000 unknown keys
 * one by one would hold up the isolate, and the error names only the first few.
 */
export function refuseIfTooWide(schema: z.ZodType, body: unknown): void {
  const keys = typeof body === "object" && body && !Array.isArray(body) ? Object.keys(body) : [];
  if (keys.length <= MAX_FIELDS) return;
  const first = keys.slice(0, MAX_FIELDS);
  const start = Object.fromEntries(
    first.map((key) => [key, (body as Record<string, unknown>)[key]]),
  );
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
