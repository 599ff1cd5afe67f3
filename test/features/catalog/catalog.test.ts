import { env } from "cloudflare:workers";
import { describe, expect, test, vi } from "vitest";
import { RECADO } from "../../../src/contract/audit.js";
import { deleteEventType, putEventType } from "../../../src/features/catalog/event-types.js";
import { openDirectory } from "../../../src/platform/d1/databases.js";
import { account, admin, expectProblem, keyFor, tenant } from "../../support/api.js";
import { settle, skip } from "../../support/clock.js";
import { d1, rows } from "../../support/d1.js";
import { network } from "../../support/network.js";

const EXAMPLE = '{"id":9007199254740993123,"price":10.50,"20":1,"3":2}';
const ORDER = {
  type: "object",
  required: ["id", "total"],
  additionalProperties: false,
  properties: {
    id: { type: "string", pattern: "^ord_" },
    total: { type: "integer", minimum: 0 },
    items: { type: "array", items: { $ref: "#/$defs/item" } },
  },
  $defs: { item: { required: ["sku"], properties: { sku: { type: "string" } } } },
};
const MIB = 1024 * 1024;
const GOOD = { id: "ord_1", total: 5 };

// The tests share one catalog, so each has a type of its own.
let types = 0;
const newType = () => `catalog.t${++types}`;
const pathOf = (type) => `/v1/event-types/${encodeURIComponent(type)}`;
const save = (type, fields) => admin.put(pathOf(type), { description: "", ...fields });
/** `members` is JSON text, for what JSON.stringify can't write. */
const saveText = (type, members) =>
  admin.call("PUT", pathOf(type), `{"description":"",${members}}`);
const listed = (api = admin) => api.call("GET", "/v1/event-types?limit=100");
const entryOf = async (type) => (await listed()).body.data.find(({ name }) => name === type);
const publish = (shop, type, data, fields) =>
  shop.call("POST", "/v1/events", { type, data, ...fields });
const errorsOf = ({ body }) => Object.fromEntries(body.errors.map((e) => [e.field, e.detail]));
const bodiesOf = ({ host }) => host.requests.map((request) => request.body);
const nested = (depth) => (depth === 1 ? {} : { items: nested(depth - 1) });

async function enforced(schema) {
  const type = newType();
  await save(type, { schema, enforce: true });
  return type;
}

describe("saving a type", () => {
  test("an example may be as large as an event's data, and no larger", async () => {
    const type = newType();
    const saveOf = (bytes) => saveText(type, `"example": { "a": "${"a".repeat(bytes - 8)}" }`);
    expect((await saveOf(MIB)).status).toBe(200);
    for (const bytes of [MIB + 1, 4 * MIB])
      expectProblem(await saveOf(bytes), 413, "payload_too_large", "example: is over");
    await admin.delete(pathOf(type));
  });

  test("the example and the schema keep their numbers and key order", async () => {
    const schema = '{"properties":{"20":{"maximum":9007199254740993123},"3":{"minimum":1.50}}}';
    const members = `"example":${EXAMPLE},"schema":${schema}`;
    const saved = await saveText(newType(), members.replaceAll(",", " ,\n"));
    expect(saved.text).toContain(members);
    expect((await listed(await tenant())).text).toContain(members);
  });

  test.each(["orders/create", "shop:orders/paid.v2"])(
    "%s is catalogued, subscribed to, published and removed",
    async (type) => {
      await save(type, { schema: ORDER, enforce: true });
      expect(await entryOf(type)).toMatchObject({ schema: ORDER, enforce: true });
      const shop = await tenant();
      const erp = await shop.endpoint(200, { event_types: [type] });
      await shop.publish({ type, data: GOOD });
      await shop.publish({ type: "orders/delete" });
      expectProblem(await publish(shop, type, {}), 422, "schema_mismatch");
      await settle();
      expect(bodiesOf(erp).map((body) => JSON.parse(body).type)).toEqual([type]);
      await admin.delete(pathOf(type));
      expect(await entryOf(type)).toBeUndefined();
      await shop.publish({ type, data: {} });
    },
  );

  test("a slash in the name need not be encoded", async () => {
    const saved = await admin.put("/v1/event-types/orders/update", { description: "" });
    expect(saved.name).toBe("orders/update");
    await admin.delete("/v1/event-types/orders/update");
  });

  test("a schema and enforce stay when left out, and null removes them", async () => {
    const type = await enforced(ORDER);
    const kept = await save(type, { description: "Paid" });
    expect(kept).toMatchObject({ description: "Paid", schema: ORDER, enforce: true });
    expectProblem(await saveText(type, '"schema":null'), 400, "invalid_request", "needs a schema");
    await save(type, { schema: null, enforce: null });
    expect(await entryOf(type)).toMatchObject({ schema: null, enforce: false });
  });

  test("saving the same again leaves no second entry in the audit", async () => {
    const type = await enforced(ORDER);
    await save(type, { schema: ORDER });
    expect((await admin.get(`/v1/admin/audit?target_id=${type}`)).data).toHaveLength(1);
  });

  test("the example must fit the schema", async () => {
    const type = await enforced(ORDER);
    const refused = await saveText(type, '"example":{"id":"ord_1"}');
    expectProblem(refused, 400, "invalid_request", "example.total: is required");
  });

  test("a field that is sent twice is refused", async () => {
    const refused = await saveText(newType(), '"example":5,"example":{}');
    expectProblem(refused, 400, "invalid_request", "example: appears twice");
  });

  const doubling = Object.fromEntries(
    Array.from({ length: 40 }, (_, n) => {
      const half = n ? { $ref: `#/$defs/d${n - 1}` } : {};
      return [`d${n}`, { allOf: [half, half] }];
    }),
  );
  test.each([
    ["an unknown type", { properties: { a: { type: "text" } } }, ".properties.a.type", "one of"],
    ["a misspelt keyword", { items: { requierd: ["a"] } }, ".items.requierd", "spelling"],
    ["a value that is no schema", { anyOf: [{}, 7] }, ".anyOf[1]", "must be a schema"],
    ["a keyword with no effect", { else: {} }, ".else", "without if"],
    ["an unknown format", { format: "cpf" }, ".format", "not a known format"],
    ["another draft", { $schema: "http://json-schema.org/draft-04/schema#" }, ".$schema", "07"],
    ["a broken pattern", { pattern: "(" }, ".pattern", "not a usable pattern"],
    ["a backreference", { pattern: "(a)\\1" }, ".pattern", "backreferences"],
    ["a long pattern", { pattern: "a".repeat(1001) }, ".pattern", "1000 characters"],
    ["a dangling $ref", { items: { $ref: "#/$defs/gone" } }, ".items.$ref", "refers to nothing"],
    ["a $ref to itself", { $ref: "#" }, "", "loops"],
    ["a longer loop", { $defs: { a: { not: { $ref: "#/$defs/a" } } } }, ".$defs.a", "loops"],
    ["a remote $ref", { $ref: "https://schemas.example.com/a.json" }, ".$ref", "never fetched"],
    ["references that multiply", { $defs: doubling }, ".$defs.d8", "over 1000 subschemas"],
    ["too many bytes", { title: "ç".repeat(33_000) }, "", "64 KiB"],
    ["too many levels", nested(33), ".items".repeat(32), "over 32 schemas deep"],
  ])("a schema with %s is refused, with its place", async (_, schema, place, reason) => {
    const type = newType();
    const refused = await saveText(type, `"schema":${JSON.stringify(schema)}`);
    expectProblem(refused, 400, "invalid_request", reason);
    expect(Object.keys(errorsOf(refused))).toEqual([`schema${place}`]);
    expect(await entryOf(type)).toBeUndefined();
    expect(network.fetches).toBe(0);
  });

  test("a schema at the limits is saved", async () => {
    await enforced(nested(32));
    await enforced({ title: "a".repeat(64 * 1024 - '{"title":""}'.length) });
  });

  test("a value in a schema can't be nested deeper than an event's data", async () => {
    const deep = "[".repeat(30_000) + "]".repeat(30_000);
    const refused = await saveText(newType(), `"schema":{"items":{"const":${deep}}}`);
    expectProblem(refused, 400, "invalid_request", "nested over 100 levels");
  });

  test("a test key can't change or delete an enforced type", async () => {
    const type = await enforced(ORDER);
    const key = await keyFor({ kind: "platform", environment: "test", scopes: ["tenants:write"] });
    const change = { description: "", enforce: false };
    expectProblem(await key.call("PUT", pathOf(type), change), 403, "forbidden");
    expectProblem(await key.call("DELETE", pathOf(type)), 403, "forbidden");
    expect(await entryOf(type)).toMatchObject({ schema: ORDER, enforce: true });
  });

  // The routes above turn every key away, so they never reach this rule.
  test("the operations let a test key manage only the types that are not enforced", async () => {
    const [locked, open] = [await enforced(ORDER), newType()];
    const rt = { env, directory: await openDirectory(env), actor: RECADO, requestId: "req_1" };
    const caller = { environment: "test" };
    const put = (type, fields) => putEventType(rt, caller, type, { description: "", ...fields });
    await put(locked, {});
    await put(open, { schema: "{}" });
    for (const change of [
      () => put(locked, { enforce: false }),
      () => put(locked, { schema: "{}" }),
      () => put(open, { enforce: true }),
      () => deleteEventType(rt, caller, locked),
    ])
      await expect(change()).rejects.toMatchObject({ code: "forbidden" });
    await deleteEventType(rt, caller, open);
    expect(await entryOf(open)).toBeUndefined();
    expect(await entryOf(locked)).toMatchObject({ schema: ORDER, enforce: true });
  });
});

describe("publishing an enforced type", () => {
  test("a mismatch names each path, quotes no value and stores nothing", async () => {
    const [shop, type] = [await tenant(), await enforced(ORDER)];
    const data = { id: "private", items: [{ sku: "a" }, { sku: 7 }, {}], "a/b~%": "private" };
    const refused = await publish(shop, type, data);
    expectProblem(refused, 422, "schema_mismatch");
    expect(errorsOf(refused)).toEqual({
      "data.total": "is required",
      "data.id": "must match ^ord_",
      "data.items[1].sku": "must be of type string",
      "data.items[2].sku": "is required",
      "data.a/b~%": "is not allowed",
    });
    expect(refused.text).not.toContain("private");
    expect(await shop.all("/v1/events")).toEqual([]);
  });

  test("in a tagged union, the paths are those of the alternative that the tag names", async () => {
    const by = (kind, key) => ({ properties: { kind: { const: kind } }, required: ["kind", key] });
    const type = await enforced({ oneOf: [by("card", "last4"), by("pix", "key")] });
    const refused = await publish(await tenant(), type, { kind: "pix" });
    expect(errorsOf(refused)).toEqual({ "data.key": "is required" });
  });

  test("only the first 20 paths are named", async () => {
    const type = await enforced({ properties: { list: { items: { type: "string" } } } });
    const refused = await publish(await tenant(), type, { list: Array(100_000).fill(0) });
    expectProblem(refused, 422, "schema_mismatch", "data.list[0]");
    expect(refused.body.errors.length).toBeLessThanOrEqual(20);
  });

  test("a schema that is not enforced refuses nothing", async () => {
    const type = newType();
    await save(type, { schema: ORDER });
    expect((await publish(await tenant(), type, {})).body).toHaveProperty("id");
  });

  test("a batch with one bad event stores nothing, and names the event", async () => {
    const [shop, type] = [await tenant(), await enforced(ORDER)];
    await shop.endpoint();
    const events = [GOOD, { id: 1, total: -1 }, GOOD].map((data) => ({ type, data }));
    const refused = await shop.call("POST", "/v1/events/batch", { events });
    expectProblem(refused, 422, "schema_mismatch");
    expect(refused.body.errors).toEqual([
      { index: 1, field: "events[1].data.id", detail: "must be of type string" },
      { index: 1, field: "events[1].data.total", detail: "must be at least 0" },
    ]);
    expect(await shop.all("/v1/events")).toEqual([]);
    expect(await shop.deliveries()).toEqual([]);
  });

  test("a replay of a stored event is still a replay, by id, by key and in a batch", async () => {
    const [shop, type] = [await tenant(), newType()];
    const [old, key] = [{ type, data: { old: true } }, { "idempotency-key": "k" }];
    await shop.publish({ ...old, id: "first" });
    const keyed = await shop.publish(old, key);
    await save(type, { schema: ORDER, enforce: true });
    expect(await shop.publish({ ...old, id: "first" })).toMatchObject({ id: "first" });
    expect(await shop.publish(old, key)).toMatchObject({ id: keyed.id });
    const events = [
      { ...old, id: "first" },
      { type, data: GOOD, id: "third" },
    ];
    await shop.post("/v1/events/batch", { events });
    expectProblem(await publish(shop, type, old.data, { id: "new" }), 422, "schema_mismatch");
    const ids = (await shop.all("/v1/events")).map(({ id }) => id);
    expect(ids).toEqual(["first", keyed.id, "third"]);
  });

  // A backtracking engine would not finish these, so the test's passing is the proof.
  test.each(["^(a+)+$", "^(a|a?)+$", "(a*)*b", "^(.*a){30}$", "^(?:(?=a*!)a)*$"])(
    "the pattern %s can't hold up a publish",
    async (pattern) => {
      const [shop, type] = [await tenant(), await enforced({ properties: { a: { pattern } } })];
      const short = await publish(shop, type, { a: `${"a".repeat(60)}!` });
      expect(errorsOf(short)).toEqual({ "data.a": `must match ${pattern}` });
      const long = await publish(shop, type, { a: `${"a".repeat(200_000)}!` });
      expectProblem(long, 422, "schema_mismatch");
    },
  );

  test("a check that runs out of steps refuses the event, and says why", async () => {
    const type = await enforced({ properties: { a: { pattern: "^(?:(?=a*$)a)*$" } } });
    const refused = await publish(await tenant(), type, { a: "a".repeat(5000) });
    expectProblem(refused, 422, "schema_mismatch", "data: takes too much work");
  });

  /** This data is just under 1 MiB. */
  const LARGE = { ...GOOD, items: Array.from({ length: 62_300 }, (_, n) => ({ sku: `s${n}` })) };

  test("the largest event of an ordinary schema has steps enough", async () => {
    const published = await publish(await tenant(), await enforced(ORDER), LARGE);
    expect(published.body).toHaveProperty("id");
  });

  test("the longest string has steps enough for an ordinary pattern", async () => {
    const type = await enforced({ properties: { pdf: { pattern: "^[A-Za-z0-9+/]*={0,2}$" } } });
    const published = await publish(await tenant(), type, { pdf: "A".repeat(MIB - 10) });
    expect(published.body).toHaveProperty("id");
  });

  test("a large event that is wrong all over is checked up to its first mismatch", async () => {
    const items = Array(30_000).fill({ sku: 2207 });
    const refused = await publish(await tenant(), await enforced(ORDER), { ...GOOD, items });
    expect(errorsOf(refused)).toEqual({ "data.items[0].sku": "must be of type string" });
  });

  test("each event of the largest batch has steps enough", async () => {
    const [shop, type] = [await tenant(), await enforced(ORDER)];
    const events = Array(5).fill({ type, data: LARGE });
    const bad = events.with(4, { type, data: { ...LARGE, total: -1 } });
    const refused = await shop.call("POST", "/v1/events/batch", { events: bad });
    expect(errorsOf(refused)).toEqual({ "events[4].data.total": "must be at least 0" });
    expect((await shop.post("/v1/events/batch", { events })).data).toHaveLength(5);
  });
});

describe("a change made in another isolate", () => {
  /** Writes what a save writes, and leaves this isolate's copy of the schemas alone. */
  async function stopEnforcing(type) {
    await rows("UPDATE event_types SET enforce = 0 WHERE name = ?", type);
    await rows(
      `INSERT INTO directory_audit (id, created_at, action, target_id, actor, changes)
       SELECT id || 'x', created_at, action, target_id, actor, changes
       FROM directory_audit WHERE target_id = ?`,
      type,
    );
  }

  async function remembered() {
    const [shop, type] = [await tenant(), await enforced(ORDER)];
    const isRefused = async () => (await publish(shop, type, {})).status === 422;
    expect(await isRefused()).toBe(true);
    return { type, isRefused };
  }

  test("holds within 5 s", async () => {
    const { type, isRefused } = await remembered();
    await stopEnforcing(type);
    expect(await isRefused()).toBe(true);
    skip(4999);
    expect(await isRefused()).toBe(false);
  });

  test("holds when the clock is set back, and the new copy is kept", async () => {
    const { type, isRefused } = await remembered();
    await stopEnforcing(type);
    vi.setSystemTime(Date.now() - 60_000);
    let reads = 0;
    d1.stall = (sql) => {
      if (sql.includes("FROM event_types")) reads++;
    };
    expect([await isRefused(), await isRefused(), reads]).toEqual([false, false, 1]);
  });

  test("holds within 5 s while another request's read hangs", async () => {
    const { type, isRefused } = await remembered();
    await stopEnforcing(type);
    skip(3000);
    let isRefusedMeanwhile;
    d1.stall = async (sql) => {
      if (!sql.includes("FROM event_types")) return;
      d1.stall = null;
      skip(1999);
      isRefusedMeanwhile = await isRefused();
    };
    await isRefused();
    expect(isRefusedMeanwhile).toBe(false);
  });
});

describe("a test event with a type", () => {
  async function sendExample(example, { environment = "test", policy } = {}) {
    const type = newType();
    expect((await saveText(type, `"example":${example}`)).status).toBe(200);
    const shop = await account((await tenant({ policy })).id, environment);
    const erp = await shop.endpoint(200, { event_types: ["other"] });
    const bystander = await shop.endpoint();
    const answer = await shop.call("POST", `${erp.path}/test`, { type });
    await settle();
    expect(bodiesOf(bystander)).toEqual([]);
    return { type, answer, bodies: bodiesOf(erp) };
  }

  test("carries the example as written, to that endpoint alone", async () => {
    const { type, bodies } = await sendExample(EXAMPLE);
    expect(bodies).toEqual([expect.stringContaining(`"data":${EXAMPLE}}`)]);
    expect(JSON.parse(bodies[0]).type).toBe(type);
  });

  test("carries an array where the policy has envelope: none", async () => {
    const { bodies } = await sendExample(`[${EXAMPLE}]`, { policy: { envelope: "none" } });
    expect(bodies).toEqual([`[${EXAMPLE}]`]);
  });

  test.each([
    ["in live", EXAMPLE, "live", 403, "forbidden", "test environment only"],
    ["with no example", "null", "test", 400, "invalid_request", "type: has no example"],
    ["with an array in an envelope", "[1]", "test", 400, "invalid_request", "envelope: none"],
  ])("is refused %s", async (_, example, environment, ...problem) => {
    const { answer, bodies } = await sendExample(example, { environment });
    expectProblem(answer, ...problem);
    expect(bodies).toEqual([]);
  });
});
