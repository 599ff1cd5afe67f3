import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { exportCatalog } from "../../../src/features/catalog/openapi/export.js";
import { planCatalog } from "../../../src/features/catalog/openapi/plan.js";
import { keysOf } from "../../../src/features/catalog/schemas/values.js";
import { documentOf, webhook } from "../../support/documents.js";

const SHOP = readFileSync("test/fixtures/catalog/shop.yaml", "utf8");
const plan = (text, catalog = [], enforce = false) => planCatalog(text, catalog, { enforce });
const typesIn = async (text) => (await plan(text)).map(({ type }) => type);
const refusalsOf = (text, catalog, enforce) =>
  plan(text, catalog, enforce).then(
    () => [],
    ({ errors }) => errors.map(({ detail }) => detail.en),
  );
const stored = (fields) => ({
  name: "a.b",
  description: "",
  example: null,
  schema: null,
  enforce: false,
  deprecated: false,
  ...fields,
});
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const withSchema = (schema, schemas) => documentOf({ "a.b": webhook({ schema }) }, schemas);
const withExample = (yaml) =>
  `openapi: 3.1\nwebhooks:\n  a.b:\n    post:\n      requestBody:\n        content:\n          application/json:\n            example: ${yaml}\n`;

test.each([
  ["as it is", SHOP],
  ["with a BOM and CRLF", `\uFEFF${SHOP.replaceAll("\n", "\r\n")}`],
  ["as YAML 1.1", `%YAML 1.1\n---\n${SHOP}`],
])("a 3.0 document is read %s", async (_, text) => {
  const [invoice, category] = await typesIn(text);
  expect(invoice).toMatchObject({
    name: "invoice.paid",
    description: "Uma fatura foi paga, com ação.",
    example:
      '{"id":12345678901234567890,"total":10.50,"due":"2026-08-15","note":null,"2":"no","1":"yes","method":{"kind":"card"}}',
  });
  const schema = JSON.parse(invoice.schema);
  expect(schema).not.toHaveProperty("xml");
  expect(schema.properties.total).toEqual({ type: "number", exclusiveMinimum: 0, maximum: 1000 });
  expect(schema.properties.method).toMatchObject({
    anyOf: [{ $ref: "#/$defs/Card" }],
    discriminator: { mapping: { card: "#/$defs/Card" } },
  });
  expect(category).toMatchObject({
    name: "category.moved",
    deprecated: true,
    example: '{"children":[]}',
  });
  expect(JSON.parse(category.schema).properties.children.items).toEqual({ $ref: "#" });
});

test("YAML's numbers become JSON's", async () => {
  const [{ example }] = await typesIn(withExample("[+1, .5, -.5, 2., 0x1F, 1e3, -0]"));
  expect(example).toBe("[1,0.5,-0.5,2,31,1e3,-0]");
});

test("references by $id, by $anchor and into a pasted schema's definitions are local", async () => {
  const schemas = {
    Money: {
      $id: "https://example.com/money",
      $ref: "#/$defs/n",
      $defs: { n: { type: "number" } },
    },
    Tag: { $anchor: "tag", type: "string" },
  };
  const properties = {
    a: { $ref: "https://example.com/money" },
    b: { $ref: "#tag" },
    c: { $ref: "#/definitions/c" },
  };
  const [{ schema }] = await typesIn(withSchema({ properties, definitions: { c: true } }, schemas));
  expect(JSON.parse(schema)).toEqual({
    properties: { a: { $ref: "#/$defs/Money" }, b: { $ref: "#/$defs/Tag" }, c: properties.c },
    definitions: { c: true },
    $defs: {
      Money: { $ref: "#/$defs/Money/$defs/n", $defs: { n: { type: "number" } } },
      Tag: { type: "string" },
    },
  });
});

test("enforcement changes only when the option or the document says so", async () => {
  const enforced = [stored({ schema: "{}", enforce: true })];
  expect(await plan(withSchema({}), enforced)).toMatchObject([{ action: "keep" }]);
  expect(await plan(withSchema({}), [stored({ schema: "{}" })], true)).toMatchObject([
    { fields: ["enforce"] },
  ]);
  const off = documentOf({ "a.b": webhook({ schema: {} }, { "x-recado-enforce": false }) });
  expect(await plan(off, enforced, true)).toMatchObject([{ type: { enforce: false } }]);
  expect(await refusalsOf(documentOf({ "a.b": { post: {} } }), enforced)).toEqual([
    expect.stringContaining("is enforced, but has no schema"),
  ]);
});

describe("a refusal", () => {
  const levels = Array.from({ length: 30 }, (_, n) => n);
  const aliasBomb = `l0: &l0 [x, x]\n${levels.map((n) => `l${n + 1}: &l${n + 1} [*l${n}, *l${n}]`).join("\n")}`;
  const wide = Array.from({ length: 2000 }, (_, n) => `k${n}: 1`).join(", ");
  const mergeBomb = `a: &a { ${wide} }\nb: { <<: [${"*a, ".repeat(2000)}] }`;
  const doubling = Object.fromEntries([
    ...levels.map((n) => [`L${n}`, { allOf: [ref(`L${n + 1}`), ref(`L${n + 1}`)] }]),
    ["L30", {}],
  ]);
  const sharing = Array.from({ length: 400 }, (_, n) => [`t${n}`, webhook({ schema: ref("Big") })]);

  test.each([
    ["an empty file", "", "not an OpenAPI 3.0 or 3.1 document"],
    ["Swagger", 'swagger: "2.0"', "not an OpenAPI"],
    ["no webhooks", documentOf({}), "has no webhooks"],
    [
      "bad syntax",
      '{"openapi": "3.1.0",\n "webhooks": [}',
      "line 2, column 15: this is not valid YAML or JSON",
    ],
    ["a comment in JSON", '{"openapi": "3.1.0",\n // old\n "webhooks": {}}', 'near "// old"'],
    ["NaN in JSON", '{"openapi": "3.1.0", "x-total": NaN}', "not valid YAML or JSON"],
    [
      "a space that only looks like one",
      "openapi:\u00a03.1.0\nwebhooks: {}",
      "openapi:<U+00A0>3.1.0",
    ],
    ["two documents", "a: 1\n---\nb: 2", "a second YAML document"],
    ["a repeated key", "a: 1\na: 2", "line 2, column 1"],
    ["an alias of itself", "a: &a [*a]", "the alias *a"],
    ["an alias bomb", aliasBomb, "over 16 MiB"],
    ["one large object merged many times", mergeBomb, "over 16 MiB"],
    ["deep nesting", "[".repeat(300) + "]".repeat(300), "200"],
    ["references that double", withSchema(ref("L0"), doubling), "over 1000 subschemas"],
    [
      "one large schema in many types",
      documentOf(Object.fromEntries(sharing), { Big: { title: "x".repeat(60_000) } }),
      "over 16 MiB",
    ],
    ["a loop of references", withSchema(ref("A"), { A: ref("A") }), "only to other $refs"],
    [
      "a dangling reference",
      withSchema(ref("Gone")),
      "#/components/schemas/Gone refers to nothing",
    ],
    [
      "another file",
      withSchema({ items: { $ref: "./a.yaml#/A" } }),
      "./a.yaml#/A is to another document",
    ],
    ["a bad name", documentOf({ "a b": { post: {} } }), "type a b: name"],
    [
      "one name twice",
      documentOf({ "a.b": { post: {} }, c: { post: { "x-event-type": "a.b" } } }),
      "has the name a.b too",
    ],
    ["no operation", documentOf({ a: {} }), "has no operation"],
    [
      "an XML body",
      documentOf({ a: { post: { requestBody: { content: { "text/xml": {} } } } } }),
      "not JSON",
    ],
    [
      "a description that is not text",
      documentOf({ a: { post: { summary: ["x"] } } }),
      "description",
    ],
    ["a number that may be text", withExample("{ zip: 01310 }"), "01310 is not a number"],
    ["a key that the API forbids", withExample("{ __proto__: 1 }"), "/example/__proto__"],
  ])("says what is wrong with %s", async (_, text, words) => {
    expect(await refusalsOf(text)).toEqual([expect.stringContaining(words)]);
  });

  test("names every type that has a flaw, with the place in the user's file", async () => {
    const text = SHOP.replace("total: 10.50", "total: 0").replace("type: array", "tipe: array");
    expect(await refusalsOf(text, [], true)).toEqual([
      "line 43, column 9, type invoice.paid: example.total: must be more than 0 (at #/components/examples/Card/value/total)",
      expect.stringMatching(
        /^line 78, column 11, type category.moved: .*#\/components\/schemas\/Category\/properties\/children\/tipe/,
      ),
    ]);
  });
});

describe("an export", () => {
  const schemas = [
    { example: { a: 1 }, examples: [{ a: 2 }] },
    {
      $ref: "#/$defs/a b",
      $defs: { "a b": { items: { $ref: "#" } }, "c/d%": true },
      not: { $ref: "#/$defs/c~1d%25" },
    },
    {
      $schema: "http://json-schema.org/draft-07/schema#",
      definitions: { a: { $id: "#a" } },
      items: [{ $ref: "#a" }],
    },
    {
      $id: "https://example.com/order",
      properties: { $id: { $ref: "money" }, $ref: { $ref: "https://example.com/order#tag" } },
      $defs: {
        money: { $id: "money", $ref: "#/$defs/n", $defs: { n: {} } },
        tag: { $anchor: "tag" },
      },
    },
    {
      oneOf: [{ $ref: "#/$defs/a" }],
      discriminator: { mapping: { a: "#/$defs/a", b: "B" } },
      $defs: { a: {} },
    },
    { $defs: {} },
  ];
  const catalog = [
    stored({ name: "bare" }),
    stored({
      name: "x-list",
      description: " two\nlines\u2028\n",
      example: '[1.0,{"2":1e400,"1":98765432109876543210}]',
      deprecated: true,
    }),
    ...["a:b", "a/b", "a_b"].map((name) =>
      stored({ name, schema: `{"title":"${name}"}`, enforce: true }),
    ),
    ...schemas.map((schema, n) => stored({ name: `schema.s${n}`, schema: JSON.stringify(schema) })),
  ];

  test("gives the same catalog when it is applied to an empty one", async () => {
    expect(await typesIn(exportCatalog(catalog))).toEqual(catalog);
    const shop = await typesIn(SHOP);
    expect(await typesIn(exportCatalog(shop))).toEqual(shop);
    expect(await typesIn(exportCatalog([]))).toEqual([]);
  });

  test("changes nothing, however the stored strings were escaped", async () => {
    const escaped = [stored({ example: String.raw`{"a":"\u00e9\/\ud83d\ude00\\"}` })];
    expect(await plan(exportCatalog(escaped), escaped)).toMatchObject([{ action: "keep" }]);
  });

  test("has only references that are pointers from its top", () => {
    const refs = [];
    const document = JSON.parse(exportCatalog(catalog), (key, value) => {
      if (key === "$ref" && typeof value === "string") refs.push(value);
      return value;
    });
    expect(refs.length).toBeGreaterThan(15);
    for (const pointer of refs)
      expect(
        keysOf(pointer).reduce((outer, key) => outer?.[key], document),
        pointer,
      ).toBeDefined();
    for (const name of Object.keys(document.components.schemas)) expect(name).toMatch(/^[\w.-]+$/);
  });
});
