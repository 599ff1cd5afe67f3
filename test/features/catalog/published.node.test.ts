import { expect, test } from "vitest";
import { exportCatalog } from "../../../src/features/catalog/openapi/export.js";
import { notesOn, planCatalog } from "../../../src/features/catalog/openapi/plan.js";
import { findMismatches } from "../../../src/features/catalog/schemas/check.js";
import { compileSchema } from "../../../src/features/catalog/schemas/compile.js";
import { documentOf, webhook } from "../../support/documents.js";

/* These documents bend OpenAPI in the ways that platforms and their generators do. */

/** Reads a document's one type, and checks that its export would give the same. */
async function read(text, enforce = false) {
  const plan = await planCatalog(text, [], { enforce });
  const [{ type }] = plan;
  const [again] = await planCatalog(exportCatalog([type]), [], { enforce: false });
  expect(again.type).toEqual(type);
  const fits = (data) =>
    findMismatches(compileSchema(type.schema), JSON.stringify(data), "data").length === 0;
  return { ...type, fits, notes: notesOn(plan).map(({ en }) => en) };
}

const withBody = (media, schemas) => documentOf({ "a.b": webhook(media) }, schemas);

test("a made-up format checks nothing, and a known one still does", async () => {
  const properties = { at: { type: "integer", format: "unix-time" }, day: { format: "date" } };
  const { schema, fits, notes } = await read(withBody({ schema: { properties } }));
  expect(JSON.parse(schema).properties.at).toEqual({ type: "integer", "x-format": "unix-time" });
  expect([fits({ at: 1 }), fits({ day: "soon" })]).toEqual([true, false]);
  expect(notes).toEqual(["a.b: the format unix-time is not checked, and is kept as x-format."]);
});

test.each([
  ["paragraphs", `Paid.\n\nShip it.\n\n${"x".repeat(1000)}`, "Paid.\n\nShip it."],
  ["a heading and a paragraph", `# A\n\n${"x".repeat(1000)}`, `# A\n\n${"x".repeat(994)}…`],
  ["emoji", "🎉".repeat(1001), `${"🎉".repeat(999)}…`],
])("a long description of %s keeps its opening", async (_, description, kept) => {
  expect(await read(documentOf({ "a.b": { post: { description } } }))).toMatchObject({
    description: kept,
    notes: [expect.stringContaining("only its opening")],
  });
});

test.each([
  { example: { $ref: "#/components/examples/Paid" } },
  { example: { $ref: "#/components/examples/Paid/value" } },
  { examples: { paid: { value: { $ref: "#/components/examples/Paid/value" } } } },
])("the example of %j is what it refers to", async (media) => {
  const components = { examples: { Paid: { summary: "Paid", value: { id: 1 } } } };
  const text = JSON.stringify({
    openapi: "3.0.3",
    "x-webhooks": { a: webhook(media) },
    components,
  });
  expect((await read(text)).example).toBe('{"id":1}');
});

test("an example in a string is read as JSON, or else left out", async () => {
  const { example } = await read(withBody({ example: '{\n  "total": 10.50\n}\n' }));
  expect(example).toBe('{"total":10.50}');
  const tooDeep = "[".repeat(300) + "]".repeat(300);
  for (const text of ["paid", "{ id: ... }", '{"__proto__":1}', '{"a":1,"a":2}', tooDeep])
    expect(await read(withBody({ example: text }))).toMatchObject({
      example: null,
      notes: [expect.stringContaining("left out")],
    });
});

test("an example that doesn't fit is left out, unless the schema is to be enforced", async () => {
  const text = withBody({ schema: { required: ["id"] }, example: {} });
  expect(await read(text)).toMatchObject({
    example: null,
    notes: ["a.b: the example is left out (example.id: is required)."],
  });
  await expect(read(text, true)).rejects.toMatchObject({ code: "invalid_request" });
});

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });

test.each([
  { type: "string", enum: ["a"] },
  { type: "string", const: "a" },
  { type: "string", allOf: [ref("Code")] },
  { type: "string", oneOf: [ref("Code")] },
  { type: "string", ...ref("Code") },
  { allOf: [ref("Code")] },
  ref("Code"),
])("null fits %j with nullable, and nothing else is loosened", async (keywords) => {
  const schema = { properties: { code: { ...keywords, nullable: true } } };
  const { fits } = await read(withBody({ schema }, { Code: { type: "string", enum: ["a"] } }));
  expect([null, "a", "b", 1].map((code) => fits({ code }))).toEqual([true, true, false, false]);
});

test.each([
  '{"type":"string","enum":["a"],"nullable":true}',
  '{"oneOf":[{},{}],"discriminator":{"propertyName":"kind"}}',
  '{"description":"This is not the description of the type."}',
])("an export keeps a type with the schema %s as it is", async (schema) => {
  const catalog = [
    { name: "a", description: "", example: null, schema, enforce: true, deprecated: false },
  ];
  expect(await planCatalog(exportCatalog(catalog), catalog, {})).toMatchObject([
    { action: "keep" },
  ]);
});

test.each(["Payment", "Card"])(
  "a parent and its children may refer to each other, from %s",
  async (root) => {
    const child = (field) => ({ allOf: [ref("Payment"), { required: [field] }] });
    const Payment = {
      required: ["kind"],
      properties: { kind: { type: "string" } },
      discriminator: { propertyName: "kind", mapping: { card: ref("Card").$ref } },
      oneOf: [ref("Card"), ref("Pix")],
    };
    const schemas = { Payment, Card: child("last4"), Pix: child("key") };
    const { fits } = await read(withBody({ schema: ref(root) }, schemas));
    const events = [{ kind: "card", last4: "4242" }, { last4: "4242" }, { kind: "card" }];
    expect(events.map(fits)).toEqual([true, false, false]);
  },
);

test.each([
  ["order_paid", "webhooks.order_paid", "order_paid", "is the key"],
  ["PAYMENT_RECEIVED", "Hooks.onPayment", "PAYMENT_RECEIVED", "is the key"],
  ["newPet", "pet.new", "pet.new", "is the operationId"],
  ["Order was paid", "order.paid", "order.paid", "is the operationId"],
])("the key %s with the operationId %s names %s", async (key, operationId, name, words) => {
  expect(await read(documentOf({ [key]: { post: { operationId } } }))).toMatchObject({
    name,
    notes: [expect.stringContaining(words)],
  });
});

test("an event may fit two children, where a discriminator tells them apart", async () => {
  const schemas = {
    Card: { required: ["kind"], properties: { last4: { type: "string" } } },
    Pix: { required: ["kind"], properties: { key: { type: "string" } } },
  };
  const oneOf = [ref("Card"), ref("Pix")];
  const fitsOf = async (schema) => {
    const { fits } = await read(withBody({ schema }, schemas), true);
    return [{ kind: "Card" }, {}].map(fits);
  };
  expect(await fitsOf({ oneOf, discriminator: { propertyName: "kind" } })).toEqual([true, false]);
  expect(await fitsOf({ oneOf })).toEqual([false, false]);
});

test("a parent may list only its grandchildren, and a link to it may be described", async () => {
  const schemas = {
    Payment: { required: ["kind"], discriminator: { propertyName: "kind" }, oneOf: [ref("Debit")] },
    Card: { allOf: [{ ...ref("Payment"), description: "Any payment" }], required: ["last4"] },
    Debit: { allOf: [ref("Card")], required: ["bank"] },
  };
  // This only wraps the parent, and so keeps its choice of children.
  const { fits } = await read(withBody({ schema: { allOf: [ref("Payment")] } }, schemas));
  const card = { kind: "debit", last4: "4242" };
  expect([{ ...card, bank: 1 }, card, { kind: "debit", bank: 1 }].map(fits)).toEqual([
    true,
    false,
    false,
  ]);
});

test("a child may be the parent of others", async () => {
  const listing = (name) => ({ discriminator: { propertyName: "kind" }, oneOf: [ref(name)] });
  const schemas = {
    Payment: { ...listing("Card"), required: ["kind"] },
    Card: { ...listing("Debit"), allOf: [ref("Payment")] },
    Debit: { allOf: [ref("Card")], required: ["bank"] },
  };
  const { fits } = await read(withBody({ schema: ref("Debit") }, schemas));
  expect([{ kind: "debit", bank: 1 }, { bank: 1 }].map(fits)).toEqual([true, false]);
});

test.each(["application/json; charset=utf-8", "*/*", "application/*+json"])(
  "a body of %s is JSON",
  async (type) => {
    const requestBody = { content: { [type]: { schema: {} } } };
    expect((await read(documentOf({ a: { post: { requestBody } } }))).schema).toBe("{}");
  },
);

test.each([
  { post: { description: "", summary: "Paid." } },
  { description: "Paid.", post: { description: "" } },
])("an empty description gives way to the next in %j", async (a) => {
  expect((await read(documentOf({ a }))).description).toBe("Paid.");
});
