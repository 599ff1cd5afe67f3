import type { OutputUnit, Schema } from "@cfworker/json-schema";
import { say } from "../../../contract/messages/index.js";
import { type ErrorMessage, englishOnly } from "../../../contract/messages/message.js";
import type { BadField } from "../../../contract/problem.js";
import { findRepeatedKey, isObject } from "../../../lib/json-text.js";
import { OverBudget, WorkBudget } from "./budget.js";
import type { Rule } from "./compile.js";
import { errorsOf, NO_ALTERNATIVE, Unfolder } from "./unfold.js";
import { fieldAt, keysOf, type Path } from "./values.js";

/* A check's budget depends only on its data's size, so the limit on a request bounds a whole batch too. */
const BASE_STEPS = 50_000;
const STEPS_PER_CHARACTER = 12;

const MAX_MISMATCHES = 20;
const MAX_ERRORS_READ = 200;
/** Longer data is checked only up to its first mismatch, since all its errors might not fit in memory. */
const MAX_FULLY_CHECKED = 256 * 1024;

const TOO_COSTLY =
  "takes too much work to check against its schema; simplify the schema or send less";

/** Errors with these keywords only announce the errors that follow them. */
const WRAPPERS = new Set(["properties", "prefixItems", "allOf", "unevaluatedProperties"]);

/** The library's messages quote the data, so these messages are made from the schema alone. */
const DEMANDS: Record<string, (schema: Schema) => string> = {
  type: ({ type }) => `must be of type ${[type].flat().join(" or ")}`,
  minimum: ({ minimum }) => `must be at least ${minimum}`,
  maximum: ({ maximum }) => `must be at most ${maximum}`,
  exclusiveMinimum: ({ exclusiveMinimum }) => `must be more than ${exclusiveMinimum}`,
  exclusiveMaximum: ({ exclusiveMaximum }) => `must be less than ${exclusiveMaximum}`,
  multipleOf: ({ multipleOf }) => `must be a multiple of ${multipleOf}`,
  minLength: ({ minLength }) => `must have at least ${minLength} characters`,
  maxLength: ({ maxLength }) => `must have at most ${maxLength} characters`,
  minItems: ({ minItems }) => `must have at least ${minItems} items`,
  maxItems: ({ maxItems }) => `must have at most ${maxItems} items`,
  minProperties: ({ minProperties }) => `must have at least ${minProperties} keys`,
  maxProperties: ({ maxProperties }) => `must have at most ${maxProperties} keys`,
  format: ({ format }) => `must have the format ${format}`,
  not: ({ detail }) => detail ?? "fits what the schema rules out with not",
  anyOf: () => NO_ALTERNATIVE,
  oneOf: () => "must fit exactly one of the schema's alternatives",
};

/** The library throws on a key with half a surrogate pair, so that half is checked as U+FFFD. */
function withWellFormedKeys(_: string, value: unknown): unknown {
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, member], index) => {
    if (key.isWellFormed()) return [key, member];
    // The index keeps two such keys apart.
    let name = `${key.toWellFormed()}${index}\ufffd`;
    while (Object.hasOwn(value, name)) name += "\ufffd";
    return [name, member];
  });
  return Object.fromEntries(entries);
}

function pathOf({ instanceLocation, keyword, error }: OutputUnit, data: unknown): Path {
  let value = data;
  const path = keysOf(instanceLocation).map((key) => {
    const step = Array.isArray(value) ? Number(key) : key;
    value = (value as Record<string, unknown>)[key];
    return step;
  });
  // Only the message says which key is missing.
  return keyword === "required" ? [...path, error.slice(error.indexOf('"') + 1, -2)] : path;
}

function detailOf({ keyword, keywordLocation }: OutputUnit, unfolded: Schema): ErrorMessage {
  if (keyword === "required") return say.required;
  if (keyword === "false") return englishOnly("is not allowed");
  const keys = keysOf(keywordLocation).slice(0, -1);
  const demand = DEMANDS[keyword]?.(keys.reduce((outer, key) => outer[key], unfolded));
  return englishOnly(demand ?? `fails ${keyword}`);
}

function describe(errors: OutputUnit[], data: unknown, unfolded: Schema, root: string): BadField[] {
  const causes = errors.filter(({ keyword }) => !WRAPPERS.has(keyword)).slice(0, MAX_ERRORS_READ);
  // Keys count as unevaluated once the subschema that has them fails, so other errors come first.
  const direct = causes.filter(({ keyword }) => keyword !== "false");
  const details = new Map<string, ErrorMessage>();
  let union: string | undefined;
  for (const error of direct.length > 0 ? direct : causes) {
    // An alternative's errors are skipped, since they name paths that may be right for another.
    if (union && error.keywordLocation.startsWith(union)) continue;
    if (error.keyword === "anyOf" || error.keyword === "oneOf") union = `${error.keywordLocation}/`;
    const field = fieldAt(root, pathOf(error, data));
    if (details.has(field)) continue;
    details.set(field, detailOf(error, unfolded));
    if (details.size === MAX_MISMATCHES) break;
  }
  return [...details].map(([field, detail]) => ({ field, detail }));
}

/** The library overflows the stack at about 100,000 errors. Only the first errors are returned then. */
function allErrors(data: unknown, unfolded: Schema): OutputUnit[] {
  try {
    return errorsOf(data, unfolded, false);
  } catch (error) {
    if (error instanceof RangeError) return errorsOf(data, unfolded);
    throw error;
  }
}

/** Returns one error for each path of the JSON text that doesn't fit. Field names start with `root`. */
export function findMismatches(schema: Rule, text: string, root: string): BadField[] {
  // The check would see the last of two equal keys, and an endpoint's filter the first.
  const repeated = findRepeatedKey(text);
  if (repeated) return [{ field: fieldAt(root, repeated), detail: say.repeatedField }];
  const data = JSON.parse(text, /\\ud[89a-f]/i.test(text) ? withWellFormedKeys : undefined);
  const budget = new WorkBudget(BASE_STEPS + STEPS_PER_CHARACTER * text.length);
  try {
    const unfolded = new Unfolder(budget).unfold(schema, data);
    const errors =
      text.length > MAX_FULLY_CHECKED ? errorsOf(data, unfolded) : allErrors(data, unfolded);
    return describe(errors, data, unfolded, root);
  } catch (error) {
    // A long chain of references at each level of deep data can exhaust the stack before the budget.
    if (error instanceof OverBudget || error instanceof RangeError)
      return [{ field: root, detail: englishOnly(TOO_COSTLY) }];
    throw error;
  }
}
