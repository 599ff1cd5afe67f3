import type { ErrorMessage } from "../../../contract/messages/message.js";
import { say } from "../../../contract/problem.js";
import { isKnownFormat } from "../schemas/keywords.js";
import { memberIn, type Part, textIn } from "./parts.js";

/** A schema of one of these dialects is one of 2020-12, once its keywords are rewritten. */
const REWRITTEN_DIALECT =
  /^https?:\/\/(spec\.openapis\.org\/oas\/|json-schema\.org\/draft-0[46]\/)/;

const BOUNDS = { exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" };

/**
 * Rewrites what OpenAPI and YAML spell in their own way. It changes nothing in a schema that Recado takes as
 * it is, which is what lets an export be applied without a change.
 */
export function withStandardKeywords(
  written: Map<string, Part>,
  notes: ErrorMessage[],
): Map<string, Part> {
  const keywords = new Map(written);
  keywords.delete("xml");
  if (REWRITTEN_DIALECT.test(textIn(keywords.get("$schema")) ?? "")) keywords.delete("$schema");

  // In OpenAPI 3.0, these are flags on the bound beside them.
  for (const [exclusive, inclusive] of Object.entries(BOUNDS)) {
    const [flag, bound] = [keywords.get(exclusive)?.value, keywords.get(inclusive)];
    if (flag === true && bound) keywords.set(exclusive, bound).delete(inclusive);
    else if (typeof flag === "boolean") keywords.delete(exclusive);
  }

  // Without quotes, the `null` of `type: [string, null]` is no name.
  const type = keywords.get("type");
  if (Array.isArray(type?.value)) {
    const names = type.value.map((name) => ({ ...name, value: name.value ?? "null" }));
    keywords.set("type", { ...type, value: names });
  }

  // A schema's examples are a list, but are often written by name, as a media type's are.
  const examples = keywords.get("examples");
  if (examples?.value instanceof Map) {
    const values = [...examples.value.values()].map((named) => memberIn(named, "value") ?? named);
    keywords.set("examples", { ...examples, value: values });
  }

  // OpenAPI lets a document make up formats, which only describe a value.
  const format = keywords.get("format");
  if (
    typeof format?.value === "string" &&
    !isKnownFormat(format.value) &&
    !keywords.has("pattern")
  ) {
    keywords.set("x-format", format).delete("format");
    notes.push(say.formatUnchecked(format.value.slice(0, 100)));
  }

  for (const keyword of ["title", "description"])
    if (keywords.get(keyword)?.value === null) keywords.delete(keyword);
  return keywords;
}

/**
 * By the letter, `nullable` only adds to the `type` beside it, so an `enum` or a `$ref` there still refuses
 * null. Those who write it mean that null fits.
 */
function withNullAllowed(written: Map<string, Part>): Map<string, Part> {
  const [nullable, type] = [written.get("nullable"), written.get("type")];
  if (nullable?.value !== true || !type) return written;
  const keywords = new Map(written);
  const only = keywords.get("const");
  if (only) keywords.set("enum", { ...only, value: [only] }).delete("const");
  const values = keywords.get("enum");
  if (Array.isArray(values?.value) && !values.value.some(({ value }) => value === null))
    keywords.set("enum", { ...values, value: [...values.value, { ...nullable, value: null }] });

  // Without a `type` beside it, `nullable` lets null past every subschema.
  const allOf = keywords.get("allOf") ?? { ...type, value: [] };
  const isComposed = ["$ref", "allOf", "anyOf", "oneOf"].some((keyword) => keywords.has(keyword));
  if (isComposed && Array.isArray(allOf.value)) {
    const typed = { ...type, value: new Map([["type", type]]) };
    keywords.set("allOf", { ...allOf, value: [...allOf.value, typed] }).delete("type");
  }
  return keywords;
}

/**
 * By the letter, a discriminator changes no outcome, so `oneOf` refuses an event that fits two children.
 * Those who write one mean that its property tells them apart.
 */
function withOverlapAllowed(written: Map<string, Part>): Map<string, Part> {
  if (!written.has("discriminator") || written.has("anyOf")) return written;
  return new Map([...written].map(([key, part]) => [key === "oneOf" ? "anyOf" : key, part]));
}

/** Loosens the keywords that would refuse what their authors take for valid. It is not for an export. */
export function asAuthorsMean(written: Map<string, Part>): Map<string, Part> {
  return withOverlapAllowed(withNullAllowed(written));
}
