import { z } from "zod";

/* Compares two OpenAPI documents from the side of a program that was written for the older one. */

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** Replaces each `$ref` and `allOf`, so that renaming or splitting a component is no change. */
function inline(node, document) {
  if (Array.isArray(node)) return node.map((item) => inline(item, document));
  if (typeof node !== "object" || node === null) return node;
  const { $ref, allOf = [], ...own } = node;
  const target = $ref
    ?.split("/")
    .slice(1)
    .reduce((parent, key) => parent[key], document);
  const rest = mapValues(own, (value) => inline(value, document));
  if (!target && allOf.length === 0) return rest;
  const parts = [...inline(target ? [target, ...allOf] : allOf, document), rest];
  return Object.assign({}, ...parts, {
    properties: Object.assign({}, ...parts.map(({ properties }) => properties)),
    required: parts.flatMap(({ required = [] }) => required),
  });
}

/** Each operation by its id. Its parameters take the form of an object's schema, as a body does. */
export function operationsOf(document) {
  const operations = Object.entries(inline(document.paths, document)).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => {
      const { operationId, parameters = [], requestBody, responses } = operation;
      const parametersIn = (place) => {
        const found = parameters.filter((parameter) => parameter.in === place);
        return {
          type: "object",
          properties: Object.fromEntries(found.map(({ name, schema }) => [name, schema])),
          required: found.filter(({ required }) => required).map(({ name }) => name),
        };
      };
      const described = {
        method: method.toUpperCase(),
        path,
        inputs: {
          path: parametersIn("path"),
          query: parametersIn("query"),
          header: parametersIn("header"),
          body: requestBody?.content["application/json"]?.schema ?? { type: "object" },
        },
        needsBody: requestBody?.required ?? false,
        responses: mapValues(responses, ({ content = {} }) =>
          mapValues(content, ({ schema }) => schema),
        ),
      };
      return [operationId, described];
    }),
  );
  return Object.fromEntries(operations);
}

/** One schema for each type that a value may have. */
function alternatives({ anyOf, oneOf, ...schema }) {
  const branches = anyOf ?? oneOf;
  if (branches) return branches.flatMap((branch) => alternatives({ ...schema, ...branch }));
  const values = "const" in schema ? [schema.const] : schema.enum;
  return [schema.type ?? "any"]
    .flat()
    .map((type) =>
      type === "null" ? { type } : { ...schema, type, enum: values?.filter((v) => v !== null) },
    );
}

/** Each type of `from` needs a counterpart in `to` in which `compare` finds no fault. */
function matchTypes(from, to, at, verb, compare) {
  return alternatives(from).flatMap((one) => {
    const faults = alternatives(to)
      .filter(({ type }) => [one.type, "any", one.type === "integer" && "number"].includes(type))
      .map((other) => compare(one, other));
    if (faults.length === 0) return [`${at} ${verb} ${one.type}`];
    return faults.sort((a, b) => a.length - b.length)[0];
  });
}

/** The schemas of an array's items and of a map's values, where there are any. */
function contents(before, after, at, compare) {
  const schemaOf = (value) => (typeof value === "object" ? value : {});
  return ["items", "additionalProperties"]
    .filter((key) => before[key] !== false)
    .filter((key) => typeof before[key] === "object" || typeof after[key] === "object")
    .flatMap((key) => compare(schemaOf(before[key]), schemaOf(after[key]), `${at}[]`));
}

/** Whether one pattern is wider than another is judged by these, since it can't be read off. */
const SAMPLES = [
  ...Array.from({ length: 128 }, (_, code) => String.fromCharCode(code)).flatMap((character) => [
    character,
    `a${character}`,
    `a${character}b`,
  ]),
  ...[8, 40, 64, 200, 255, 256, 4096].map((length) => "a".repeat(length)),
  ...["", "order.*", "a.b.c.*", "Order_2.paid-late.v1", "X-Huskpay", "Bearer a/b+c=", "Conceição"],
];

function patternFaults(before, after, at) {
  if (!after.pattern) return [];
  const { pattern = "", minLength = 0, maxLength = Infinity } = before;
  const refused = (before.enum ?? SAMPLES)
    .filter((text) => text.length >= minLength && text.length <= maxLength)
    .find((text) => new RegExp(pattern).test(text) && !new RegExp(after.pattern).test(text));
  return refused === undefined ? [] : [`${at} refuses ${JSON.stringify(refused)}`];
}

const LOWER_BOUNDS = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const UPPER_BOUNDS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];
const OTHER_RULES = ["format", "multipleOf", "uniqueItems", "propertyNames", "not"];

function inputFaults(released, current, at) {
  return matchTypes(released, current, at, "refuses", (before, after) => [
    ...[
      ...LOWER_BOUNDS.filter((key) => after[key] > (before[key] ?? -Infinity)),
      ...UPPER_BOUNDS.filter((key) => after[key] < (before[key] ?? Infinity)),
      ...OTHER_RULES.filter((key) => key in after && after[key] !== before[key]),
    ].map((key) => `${at} has a stricter ${key}`),
    ...(after.enum && !before.enum?.every((value) => after.enum.includes(value))
      ? [`${at} takes fewer values`]
      : []),
    ...("default" in before && JSON.stringify(before.default) !== JSON.stringify(after.default)
      ? [`${at} has another default`]
      : []),
    ...(before.additionalProperties && after.additionalProperties === false
      ? [`${at} refuses other keys`]
      : []),
    ...patternFaults(before, after, at),
    ...(after.required ?? [])
      .filter((name) => !before.required?.includes(name))
      .map((name) => `${at}.${name} is newly required`),
    ...Object.entries(before.properties ?? {}).flatMap(([name, field]) =>
      after.properties?.[name]
        ? inputFaults(field, after.properties[name], `${at}.${name}`)
        : [`${at}.${name} is gone`],
    ),
    ...contents(before, after, at, inputFaults),
  ]);
}

function outputFaults(released, current, at) {
  return matchTypes(current, released, at, "may now be", (after, before) => [
    ...(before.format && after.format !== before.format ? [`${at} has another format`] : []),
    ...(after.enum && before.enum?.some((value) => !after.enum.includes(value))
      ? [`${at} lost a value`]
      : []),
    ...Object.entries(before.properties ?? {}).flatMap(([name, field]) => {
      if (!after.properties?.[name]) return [`${at}.${name} is gone`];
      if (before.required?.includes(name) && !after.required?.includes(name))
        return [`${at}.${name} may now be absent`];
      return outputFaults(field, after.properties[name], `${at}.${name}`);
    }),
    ...contents(before, after, at, outputFaults),
  ]);
}

/** An ed25519 endpoint has no secret to show, and no released program can have made one. */
function withoutEd25519(schema) {
  const anyOf = schema.anyOf?.filter(
    ({ required = [] }) => required.includes("secret") || !required.includes("public_key"),
  );
  return anyOf?.length ? { anyOf } : schema;
}

/** A sentence for each thing that the current document breaks. Additions break nothing. */
export function breakingChanges(released, current) {
  const operations = operationsOf(current);
  return Object.entries(operationsOf(released)).flatMap(([id, before]) => {
    const after = operations[id];
    if (!after) return [`${id} is gone`];
    if (after.method !== before.method || after.path !== before.path) return [`${id} has moved`];
    return [
      ...(after.needsBody && !before.needsBody ? [`${id} body is newly required`] : []),
      ...Object.entries(before.inputs).flatMap(([place, schema]) =>
        inputFaults(schema, after.inputs[place], `${id} ${place}`),
      ),
      ...Object.entries(before.responses).flatMap(([status, content]) =>
        Object.entries(content).flatMap(([mediaType, schema]) =>
          after.responses[status]?.[mediaType]
            ? outputFaults(
                schema,
                withoutEd25519(after.responses[status][mediaType]),
                `${id} ${status}`,
              )
            : [`${id} ${status} is gone`],
        ),
      ),
    ];
  });
}

/** Where a value departs from a schema. Fields that the schema doesn't know are allowed. */
export function departures(schema, value) {
  const open = JSON.stringify(schema, (key, rule) =>
    key === "additionalProperties" && rule === false ? undefined : rule,
  );
  return z.fromJSONSchema(JSON.parse(open)).safeParse(value).error?.issues ?? [];
}
