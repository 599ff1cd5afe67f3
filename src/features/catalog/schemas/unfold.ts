import { type OutputUnit, type Schema, validate } from "@cfworker/json-schema";
import { canonicalValue, isObject } from "../../../lib/json-text.js";
import type { WorkBudget } from "./budget.js";
import type { Rule } from "./compile.js";
import { matches } from "./pattern.js";

/*
 * The library can't be interrupted, and its work has no bound: patterns backtrack, `uniqueItems`
 * compares every pair, and references multiply. So a schema is first unfolded over the data, into
 * one with no references that has a subschema for each value. The keywords whose cost can run away
 * are settled on the way. Unfolding is paid for from a budget, and the library then visits each
 * unfolded subschema once.
 */

/** It costs this many steps for the library to visit one subschema, or to make one error. */
const VISIT = 10;
/** This many characters can be scanned or copied in one step. */
const CHARACTERS_PER_STEP = 8;

export const NO_ALTERNATIVE = "fits none of the schema's alternatives";

export function errorsOf(value: unknown, unfolded: Schema, stopsEarly = true): OutputUnit[] {
  return validate(value, unfolded, "2020-12", {}, stopsEarly).errors;
}

/** Returns a subschema that nothing fits, with the reason to give. */
function failing(detail: string): Schema {
  return { not: {}, detail };
}

export class Unfolder {
  #depth = 0;

  constructor(private readonly budget: WorkBudget) {}

  unfold(rule: Rule, value: unknown): Schema {
    this.#payForVisit(rule, value);
    if (rule.isNever) return failing("is not allowed");
    if (rule.takesNull && value === null) return {};
    this.#depth++;
    const allOf = rule.allOf.map((part) => this.unfold(part, value));
    const schema: Schema = { ...rule.assertions };
    for (const keyword of ["anyOf", "oneOf"] as const) {
      const possible = rule[keyword]?.filter((choice) => !this.#isRuledOut(choice, value));
      if (!possible) continue;
      const choices = possible.map((choice) => this.unfold(choice, value));
      if (choices.length > 1) schema[keyword] = choices;
      else allOf.push(choices[0] ?? failing(NO_ALTERNATIVE));
    }
    if (rule.not) schema.not = this.unfold(rule.not, value);
    if (rule.condition) allOf.push(...this.#unfoldCondition(rule.condition, value));
    if (isObject(value)) {
      for (const [key, dependent] of rule.dependents)
        if (Object.hasOwn(value, key)) allOf.push(this.unfold(dependent, value));
      schema.properties = this.#unfoldProperties(rule, value, schema);
    } else if (Array.isArray(value)) {
      const described = rule.items ? value : value.slice(0, rule.prefixItems.length);
      schema.prefixItems = described.map((item, index) =>
        this.unfold((rule.prefixItems[index] ?? rule.items) as Rule, item),
      );
    }
    const failure = this.#failureOf(rule, value);
    if (failure) allOf.push(failing(failure));
    if (allOf.length > 0) schema.allOf = allOf;
    this.#depth--;
    return schema;
  }

  #payForVisit({ assertions, dependents }: Rule, value: unknown): void {
    // The library copies an error once for each level above it.
    const visit = VISIT + this.#depth / 16;
    let steps = assertions.multipleOf ? 2 * visit : visit;
    if (typeof value === "string") steps += value.length / CHARACTERS_PER_STEP;
    else if (isObject(value)) {
      steps += dependents.length;
      for (const key of Object.keys(value)) steps += 2 + key.length / CHARACTERS_PER_STEP;
      for (const key of assertions.required ?? []) steps += Object.hasOwn(value, key) ? 1 : visit;
    }
    this.budget.spend(steps);
  }

  #fits(rule: Rule, value: unknown): boolean {
    return errorsOf(value, this.unfold(rule, value)).length === 0;
  }

  #canonicalValue(value: unknown): string {
    const text = canonicalValue(value);
    this.budget.spend(1 + text.length / (typeof value === "string" ? CHARACTERS_PER_STEP : 1));
    return text;
  }

  #unlisted({ allowed }: Rule, value: unknown): Set<string> | undefined {
    return allowed.find((texts) => !texts.has(this.#canonicalValue(value)));
  }

  /**
   * Returns whether an alternative is plainly for another type, or another value of a tag such as `kind`.
   * Dropping those keeps a tree of unions cheap, and lets errors name paths in the alternative that is
   * left.
   */
  #isRuledOut(rule: Rule, value: unknown): boolean {
    this.budget.spend(2);
    if (rule.takesNull && value === null) return false;
    const types = [rule.assertions.type ?? []].flat();
    const actual = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
    const isOfType = types.some((type) => (type === "integer" ? "number" : type) === actual);
    if (types.length > 0 && !isOfType) return true;
    if (isObject(value)) {
      this.budget.spend(rule.properties.size);
      for (const [key, tag] of rule.properties)
        if (Object.hasOwn(value, key) && this.#unlisted(tag, value[key])?.size === 1) return true;
    } else if (this.#unlisted(rule, value)) return true;
    return rule.allOf.some((part) => this.#isRuledOut(part, value));
  }

  /** Only the branch that is taken is unfolded. A test that passes is kept too, for `unevaluatedProperties`. */
  #unfoldCondition(condition: NonNullable<Rule["condition"]>, value: unknown): Schema[] {
    const { test, ifMet, otherwise } = condition;
    const taken = this.#fits(test, value) ? [test, ifMet] : [otherwise];
    return taken.flatMap((rule) => (rule ? [this.unfold(rule, value)] : []));
  }

  #unfoldProperties(
    rule: Rule,
    object: Record<string, unknown>,
    into: Schema,
  ): Record<string, Schema> {
    // With no prototype, `__proto__` is a key like any other.
    const properties: Record<string, Schema> = Object.create(null);
    const { additionalProperties, unevaluatedProperties, propertyNames } = rule;
    const badNames: Record<string, Schema> = Object.create(null);
    for (const [key, value] of Object.entries(object)) {
      const named = rule.properties.get(key);
      const rules = named ? [named] : [];
      for (const [pattern, matched] of rule.patternProperties)
        if (matches(pattern, key, this.budget)) rules.push(matched);
      if (rules.length === 0 && additionalProperties) rules.push(additionalProperties);
      const [first, ...more] = rules.map((applied) => this.unfold(applied, value));
      if (first) properties[key] = more.length > 0 ? { allOf: [first, ...more] } : first;
      // The library then refuses the keys that neither this nor another subschema has taken.
      else if (unevaluatedProperties && this.#fits(unevaluatedProperties, value))
        properties[key] = {};
      if (propertyNames && !this.#fits(propertyNames, key))
        badNames[key] = failing("is not an allowed name");
    }
    if (unevaluatedProperties) into.unevaluatedProperties = false;
    return Object.assign(properties, badNames);
  }

  /** Checks the keywords that are too costly to leave to the library, and returns the first failure. */
  #failureOf(rule: Rule, value: unknown): string | undefined {
    const { pattern, uniqueItems, contains } = rule;
    const listed = this.#unlisted(rule, value);
    if (listed) {
      const isShort = listed.size <= 10 && [...listed].every(({ length }) => length <= 40);
      return isShort
        ? `must be ${[...listed].join(" or ")}`
        : "is not a value that the schema lists";
    }
    if (typeof value === "string" && pattern && !matches(pattern.parsed, value, this.budget))
      return `must match ${pattern.source}`;
    if (!Array.isArray(value)) return undefined;
    if (uniqueItems && new Set(value.map((item) => this.#canonicalValue(item))).size < value.length)
      return "must not hold an item twice";
    if (!contains) return undefined;
    const count = value.filter((item) => this.#fits(contains.rule, item)).length;
    if (count < contains.min)
      return `must hold at least ${contains.min} of what contains describes`;
    if (count > contains.max) return `must hold at most ${contains.max} of what contains describes`;
    return undefined;
  }
}
