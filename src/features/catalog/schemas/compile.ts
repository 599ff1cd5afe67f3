import type { Schema } from "@cfworker/json-schema";
import { englishOnly } from "../../../contract/messages/message.js";
import { fieldProblem, type Problem } from "../../../contract/problem.js";
import { utf8 } from "../../../lib/bytes.js";
import { canonical, isObject } from "../../../lib/json-text.js";
import { Assertions, checkedFormat, Keywords, whyUnenforced } from "./keywords.js";
import { type Pattern, parsePattern } from "./pattern.js";
import { fieldAt, keysOf, type Path, pointerTo } from "./values.js";

export const MAX_SCHEMA_BYTES = 64 * 1024;
/** Subschemas within subschemas, as written. */
export const MAX_SCHEMA_DEPTH = 32;
export const MAX_PATTERN_LENGTH = 1000;
/** How many subschemas may apply to one value, counting each time that a `$ref` brings one in. */
export const MAX_APPLIED = 1000;

/** A subschema that has been checked, with the drafts' different spellings made one. */
export interface Rule {
  path: Path;
  /** The schema `false`. */
  isNever?: boolean;
  /** `nullable` without a `type`, which is how OpenAPI 3.0 documents make a reference nullable. */
  takesNull?: boolean;
  assertions: Schema;
  /** For `const` and `enum`, the canonical text of each value. */
  allowed: Set<string>[];
  pattern?: { source: string; parsed: Pattern };
  /** Holds the target of `$ref` too. */
  allOf: Rule[];
  anyOf?: Rule[];
  oneOf?: Rule[];
  not?: Rule;
  condition?: { test: Rule; ifMet?: Rule; otherwise?: Rule };
  /** What an object must also fit if it has the key. */
  dependents: [key: string, rule: Rule][];
  properties: Map<string, Rule>;
  patternProperties: [Pattern, Rule][];
  additionalProperties?: Rule;
  unevaluatedProperties?: Rule;
  propertyNames?: Rule;
  prefixItems: Rule[];
  items?: Rule;
  uniqueItems?: boolean;
  contains?: { rule: Rule; min: number; max: number };
}

/** What a `$ref` is resolved against when the schema has no `$id`. Nothing is ever fetched. */
const NO_ID = "https://schema.invalid/";

function refusal(path: Path, detail: string): Problem {
  return fieldProblem("invalid_request", fieldAt("schema", path), englishOnly(detail));
}

function patternAt(path: Path, source: string): Pattern {
  if (source.length > MAX_PATTERN_LENGTH)
    throw refusal(path, `is longer than ${MAX_PATTERN_LENGTH} characters`);
  try {
    return parsePattern(source);
  } catch (error) {
    throw refusal(path, `is not a usable pattern: ${(error as Error).message.split(": ").at(-1)}`);
  }
}

function urlAt(path: Path, reference: string, base: string): { document: string; hash: string } {
  const url = URL.parse(reference, base);
  if (!url) throw refusal(path, "is not a valid reference");
  return { document: url.href.replace(/#.*/, ""), hash: url.hash };
}

function keywordsAt(path: Path, schema: unknown, isDraft7: boolean): Keywords {
  if (typeof schema === "boolean") return {};
  if (!isObject(schema)) throw refusal(path, "must be a schema: an object, true or false");
  const { data, error } = Keywords.safeParse(schema);
  if (error) {
    const [issue] = error.issues;
    throw refusal([...path, ...((issue?.path ?? []) as Path)], `${issue?.message}`);
  }
  for (const keyword of Object.keys(schema)) {
    const reason = whyUnenforced(keyword, schema, isDraft7);
    if (reason) throw refusal([...path, keyword], reason);
  }
  // Draft 7 ignores what stands beside a `$ref`, so an `$id` there neither names it nor moves its base.
  return isDraft7 && data.$ref !== undefined ? { ...data, $id: undefined } : data;
}

function assertionsOf(words: Keywords): Schema {
  const { type, nullable, format } = words;
  const withNull = type && nullable && { type: [...new Set([type, "null"].flat())] };
  return { ...Assertions.parse(words), ...withNull, format: checkedFormat(format) } as Schema;
}

class Compiler {
  /** By JSON Pointer from the root. */
  readonly rules = new Map<string, Rule>();
  /** The place of each `$id` and `$anchor`, by its full URL. */
  readonly #named = new Map<string, Path>([[NO_ID, []]]);
  readonly #references: { from: Rule; reference: string; base: string }[] = [];

  constructor(private readonly isDraft7: boolean) {}

  read(schema: unknown, path: Path, outerBase = NO_ID, depth = 1): Rule {
    if (depth > MAX_SCHEMA_DEPTH)
      throw refusal(path, `is nested over ${MAX_SCHEMA_DEPTH} schemas deep; move it to $defs`);
    const words = keywordsAt(path, schema, this.isDraft7);
    const base = this.#register(words, path, outerBase);

    const sub = (value: unknown, ...keys: Path): Rule =>
      this.read(value, [...path, ...keys], base, depth + 1);
    const one = (keyword: keyof Keywords): Rule | undefined =>
      words[keyword] === undefined ? undefined : sub(words[keyword], keyword);
    const list = (keyword: keyof Keywords): Rule[] | undefined =>
      (words[keyword] as unknown[] | undefined)?.map((value, index) => sub(value, keyword, index));
    const byKey = (keyword: keyof Keywords, takesNames = false): [string, Rule][] =>
      Object.entries(words[keyword] ?? {}).map(([key, value]) => {
        if (!key.isWellFormed()) throw refusal([...path, keyword, key], "must be valid Unicode");
        const isNames = takesNames && Array.isArray(value);
        return [key, sub(isNames ? { required: value } : value, keyword, key)];
      });

    byKey("$defs");
    byKey("definitions");
    const [test, contained] = [one("if"), one("contains")];
    const isTuple = Array.isArray(words.items);
    const rule: Rule = {
      path,
      isNever: schema === false,
      takesNull: words.nullable && !words.type,
      assertions: assertionsOf(words),
      allowed: [words.enum, words.const === undefined ? undefined : [words.const]].flatMap(
        (values) => (values ? [new Set(values.map(canonical))] : []),
      ),
      pattern:
        words.pattern === undefined
          ? undefined
          : { source: words.pattern, parsed: patternAt([...path, "pattern"], words.pattern) },
      allOf: list("allOf") ?? [],
      anyOf: list("anyOf"),
      oneOf: list("oneOf"),
      not: one("not"),
      condition: test && { test, ifMet: one("then"), otherwise: one("else") },
      dependents: [
        ...byKey("dependentRequired", true),
        ...byKey("dependentSchemas"),
        ...byKey("dependencies", true),
      ],
      properties: new Map(byKey("properties")),
      patternProperties: byKey("patternProperties").map(([source, matched]) => [
        patternAt(matched.path, source),
        matched,
      ]),
      additionalProperties: one("additionalProperties"),
      unevaluatedProperties: one("unevaluatedProperties"),
      propertyNames: one("propertyNames"),
      prefixItems: list(isTuple ? "items" : "prefixItems") ?? [],
      items: one(isTuple ? "additionalItems" : "items"),
      uniqueItems: words.uniqueItems,
      contains: contained && {
        rule: contained,
        min: words.minContains ?? 1,
        max: words.maxContains ?? Infinity,
      },
    };
    if (words.$ref !== undefined)
      this.#references.push({ from: rule, reference: words.$ref, base });
    this.rules.set(pointerTo(path), rule);
    return rule;
  }

  /** Returns the URL that references within this subschema start from. */
  #register({ $id, $anchor }: Keywords, path: Path, outerBase: string): string {
    const name = (url: string, keyword: string): void => {
      if ((this.#named.get(url) ?? path).join() !== path.join())
        throw refusal([...path, keyword], "is already the name of another subschema");
      this.#named.set(url, path);
    };
    const { document, hash } = urlAt([...path, "$id"], $id ?? "#", outerBase);
    // Some generators give each subschema a pointer as its `$id`, which names nothing new.
    if ($id && !hash.startsWith("#/")) name(document + hash, "$id");
    if ($anchor) name(`${document}#${$anchor}`, "$anchor");
    return document;
  }

  #find(document: string, hash: string): Rule | undefined {
    const isPointer = hash.startsWith("#/");
    const start = this.#named.get(isPointer ? document : document + hash);
    try {
      return start && this.rules.get(pointerTo([...start, ...(isPointer ? keysOf(hash) : [])]));
    } catch {
      // A stray % can't be decoded, and so names nothing.
      return undefined;
    }
  }

  resolveReferences(): void {
    for (const { from, reference, base } of this.#references) {
      const path = [...from.path, "$ref"];
      const { document, hash } = urlAt(path, reference, base);
      if (!this.#named.has(document))
        throw refusal(path, "refers to another document, which is never fetched; copy it to $defs");
      const target = this.#find(document, hash);
      if (!target) throw refusal(path, "refers to nothing in this schema");
      from.allOf.push(target);
    }
  }
}

/** The subschemas that apply to the same value as the rule itself. */
function appliedBy({ allOf, anyOf, oneOf, not, condition, dependents }: Rule): Rule[] {
  const applied = [allOf, anyOf, oneOf, not, Object.values(condition ?? {})].flat();
  return [...applied, ...dependents.map(([, rule]) => rule)].filter((rule) => rule !== undefined);
}

/** Recursion is fine when each round goes a level down in the data, since that ends. */
function assertFinite(rules: Iterable<Rule>): void {
  const counts = new Map<Rule, number>();
  const open = new Set<Rule>();
  const tooMany = `applies over ${MAX_APPLIED} subschemas to one value; simplify it`;
  const count = (rule: Rule): number => {
    open.add(rule);
    if (open.size > MAX_APPLIED) throw refusal(rule.path, tooMany);
    let total = 1;
    for (const next of appliedBy(rule)) {
      if (open.has(next))
        throw refusal(rule.path, "loops: its $ref leads back to it without going into the data");
      total += counts.get(next) ?? count(next);
    }
    if (total > MAX_APPLIED) throw refusal(rule.path, tooMany);
    open.delete(rule);
    counts.set(rule, total);
    return total;
  };
  for (const rule of rules) count(rule);
}

/** Takes minified JSON text. A schema that can't be enforced as written is a 400 that names the place. */
export function compileSchema(text: string): Rule {
  if (utf8(text).length > MAX_SCHEMA_BYTES)
    throw refusal([], `is larger than ${MAX_SCHEMA_BYTES / 1024} KiB`);
  const schema = JSON.parse(text);
  const compiler = new Compiler(
    typeof schema?.$schema === "string" && schema.$schema.includes("draft-07"),
  );
  const root = compiler.read(schema, []);
  compiler.resolveReferences();
  assertFinite(compiler.rules.values());
  return root;
}
