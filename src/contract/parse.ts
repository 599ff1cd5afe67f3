import type { z } from "zod";
import { membersOf } from "../lib/json-text.js";
import type { FieldError } from "./common.js";
import { fieldProblem, fieldsProblem } from "./problem.js";

function fieldName(path: PropertyKey[]): string {
  const parts = path.map((part) => (typeof part === "number" ? `[${part}]` : `.${String(part)}`));
  return parts.join("").replace(/^\./, "").slice(0, 200) || "body";
}

function fieldErrors(issue: z.core.$ZodIssue): FieldError[] {
  if (issue.code === "unrecognized_keys") {
    const detail = "unknown field; remove it or check its spelling";
    return issue.keys.map((key) => ({ field: fieldName([...issue.path, key]), detail }));
  }
  const { message } = (issue.code === "invalid_key" && issue.issues[0]) || issue;
  const detail = message.endsWith("received undefined") ? "is required" : message;
  return [{ field: fieldName(issue.path), detail }];
}

const MAX_REPORTED = 20;

/** The parsed value, or a 400 that names each bad field. */
export function parse<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const issues = result.error.issues.slice(0, MAX_REPORTED);
  throw fieldsProblem("invalid_request", issues.flatMap(fieldErrors).slice(0, MAX_REPORTED));
}

/** Parsers disagree on which of two equal keys counts, so an object may not have them. */
export function uniqueMembers(text: string, path = ""): Map<string, string> {
  const members = new Map<string, string>();
  for (const [key, value] of membersOf(text)) {
    const field = (path + key).slice(0, 200);
    if (members.has(key))
      throw fieldProblem("invalid_request", field, "appears twice; send it once");
    if (key === "__proto__")
      throw fieldProblem("invalid_request", field, "is not allowed as a key");
    members.set(key, value);
  }
  return members;
}
