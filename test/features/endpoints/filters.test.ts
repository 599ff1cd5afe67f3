import fc from "fast-check";
import { expect, test } from "vitest";
import { admin, expectProblem, tenant } from "../../support/api.js";
import { settle } from "../../support/clock.js";
import { d1, resetCounts } from "../../support/d1.js";

/** The contract's rules, written again without SQL. */
function holds(filter, data) {
  const isContainer = (value) => typeof value === "object" && value !== null;
  const child = (value, key) =>
    isContainer(value) && Object.keys(value).includes(key) ? value[key] : undefined;
  const compare = (a, b) =>
    typeof a === "string" ? Buffer.compare(Buffer.from(a), Buffer.from(b)) : a - b;
  return Object.entries(filter).every(([path, wanted]) => {
    const actual = path.split(".").reduce(child, data);
    const equals = (value) => (Array.isArray(actual) ? actual : [actual]).some((x) => x === value);
    const ordered = (test) => (bound) =>
      typeof actual === typeof bound && test(compare(actual, bound));
    const operators = {
      $in: (values) => values.some(equals),
      $nin: (values) => !values.some(equals),
      $ne: (value) => !equals(value),
      $gt: ordered((order) => order > 0),
      $gte: ordered((order) => order >= 0),
      $lt: ordered((order) => order < 0),
      $lte: ordered((order) => order <= 0),
      $exists: (should) => (actual !== undefined) === should,
      $startsWith: (prefix) => typeof actual === "string" && actual.startsWith(prefix),
    };
    return isContainer(wanted)
      ? Object.entries(wanted).every(([name, operand]) => operators[name](operand))
      : equals(wanted);
  });
}

const ODD = ['q"t', "b\\s", "it's", "[0]", "é😀", "a b", "%_*", "\n", "\\u0061", "--;"];
const key = fc.oneof(
  { arbitrary: fc.constantFrom("a", "b", "0"), weight: 4 },
  fc.constantFrom("1", ...ODD),
);
const string = fc.constantFrom("", "1", "a", "ab", "A", "true", "null", "[1]", "\uffff", ...ODD);
const number = fc.constantFrom(0, 1, -1, 1.5, 10, 2 ** 53 - 1, 1e-7);
const scalar = fc.oneof(string, number, fc.constantFrom(1, "1", true, false, null));
const objectOf = (value) =>
  fc.dictionary(key, value, { maxKeys: 5, size: "max", noNullPrototype: true });
const nested = (inner) => fc.oneof(scalar, fc.array(inner, { maxLength: 3 }), objectOf(inner));
const value = nested(nested(scalar));
// The common keys are always there, so that most paths lead somewhere.
const data = fc
  .tuple(objectOf(value), fc.record({ a: value, b: scalar, 0: value }))
  .map((parts) => Object.assign({}, ...parts));
const bound = fc.oneof(string, number);
const list = fc.array(scalar, { minLength: 1, maxLength: 5 });
const operands = {
  $in: list,
  $nin: list,
  $ne: scalar,
  $gt: bound,
  $gte: bound,
  $lt: bound,
  $lte: bound,
  $exists: fc.boolean(),
  $startsWith: string,
};
const operator = fc.oneof(
  ...Object.entries(operands).map(([name, operand]) => operand.map((value) => [name, value])),
);
const wanted = fc.oneof(scalar, {
  arbitrary: fc.array(operator, { minLength: 1, maxLength: 2 }).map(Object.fromEntries),
  weight: 4,
});
const path = fc.oneof(
  key,
  fc.array(key, { minLength: 1, maxLength: 3 }).map((keys) => keys.join(".")),
);
const filter = fc.dictionary(path, wanted, { minKeys: 1, maxKeys: 2, size: "xsmall" });

/** An endpoint that only collects deliveries. */
async function collector(shop, settings) {
  const endpoint = await shop.endpoint(200, settings);
  await shop.post(`${endpoint.path}/disable`);
  return endpoint;
}

const eventsOf = async (shop, { id }) =>
  (await shop.deliveries(`endpoint_id=${id}`)).map((one) => one.event_id).sort();

test.each([
  ["standard", 1],
  ["qorvie", 2],
])(
  "generated filters match in SQL as the rules say, in %s",
  async (profile, seed) => {
    const shop = await tenant({ profile, policy: { max_endpoints: 100 } });
    const filters = fc.sample(filter, { seed, numRuns: 80 });
    const endpoints = [];
    for (const filter of filters) endpoints.push(await collector(shop, { filter }));
    const events = fc
      .sample(data, { seed, numRuns: 60 })
      .map((data, at) => ({ id: `e${at}`, type: "a", data }));
    await shop.post("/v1/events/batch", { events });

    let matches = 0;
    for (const [at, filter] of filters.entries()) {
      const expected = events.filter((event) => holds(filter, event.data)).map(({ id }) => id);
      expect(await eventsOf(shop, endpoints[at]), JSON.stringify(filter)).toEqual(expected.sort());
      matches += expected.length;
    }
    expect(matches).toBeGreaterThan(200);
    expect(matches).toBeLessThan(7000);
  },
  120_000,
);

test("every odd key and value is matched as text, however the publisher spelled it", async () => {
  const shop = await tenant();
  for (const odd of ODD) await collector(shop, { filter: { [`x.${odd}`]: odd } });
  for (const odd of ODD)
    expect((await shop.publish({ data: { x: { [odd]: odd } } })).deliveries, odd).toBe(1);
  await collector(shop, { filter: { ação: "é", total: 10 } });
  const escaped = String.raw`{"type":"a","data":{"a\u00e7\u00e3o":"\u00e9","total":1.0e1}}`;
  expect((await shop.post("/v1/events", escaped)).deliveries).toBe(1);
});

test.each([
  [{ total: { $regex: "a" } }, "filter.total.$regex: is not an operator"],
  [{ order: { status: "paid" } }, "filter.order.status: is not an operator; use a dotted path"],
  [{ "order..status": 1 }, "filter.order..status: must be keys joined by dots"],
  [{ $or: 1 }, "filter.$or: must be a path"],
  [{ a: [1] }, "filter.a: can't be a list"],
  [{ a: {} }, "filter.a: must be a value"],
  [{ a: { $in: [1, {}] } }, "filter.a.$in[1]: must be a string"],
  [{ a: { $gt: true } }, "filter.a.$gt: must be a number or a string"],
  [{ a: 2 ** 60 }, "filter.a: is too large to compare exactly"],
  [{ [Array(11).fill("a").join(".")]: 1 }, "at most 10 keys deep"],
  [Object.fromEntries([..."abcdefghijk"].map((name) => [name, 1])), "filter: holds at most 10"],
  [{ a: { $in: Array(100).fill("x".repeat(100)) } }, "filter: may be at most 8192"],
])("bad filter %# is refused with its place", async (filter, detail) => {
  const shop = await tenant();
  const response = await shop.call("POST", "/v1/endpoints", {
    url: "https://a.example.com",
    filter,
  });
  expectProblem(response, 400, "invalid_request", detail);
});

test("an endpoint with channels gets the events that name one, and one without gets all", async () => {
  const shop = await tenant();
  const all = await collector(shop);
  const south = await collector(shop, { channels: ["loja-sul", "São José"] });
  await shop.publish({ id: "none" });
  await shop.publish({ id: "north", channels: ["loja-norte"] });
  await shop.publish({ id: "both", channels: ["loja-norte", "São José", "loja-sul"] });
  expect(await eventsOf(shop, all)).toEqual(["both", "none", "north"]);
  expect(await eventsOf(shop, south)).toEqual(["both"]);

  const again = { id: "both", channels: ["loja-sul", "São José", "loja-norte"] };
  expect(await shop.publish(again)).toMatchObject({ replayed: true });
  const other = { id: "north", type: "order.paid", data: { order: 2207 }, channels: ["loja-sul"] };
  expectProblem(await shop.call("POST", "/v1/events", other), 409, "idempotency_conflict");

  expect(await shop.patch(south.path, { channels: null })).toMatchObject({ channels: [] });
  expect((await shop.publish()).deliveries).toBe(2);
});

test("replaying missed events goes by the filter and the channels that the endpoint has now", async () => {
  const shop = await tenant();
  const erp = await shop.endpoint(200, { filter: { status: "payed" }, channels: ["sul"] });
  const publish = (id, status, channel) =>
    shop.publish({ id, data: { status }, channels: [channel] });
  await publish("wanted", "paid", "sul");
  await publish("open", "open", "sul");
  await publish("north", "paid", "norte");
  await publish("withdrawn", "paid", "sul");
  await shop.post("/v1/events/withdrawn/withdraw");

  await shop.patch(erp.path, { filter: { status: "paid" } });
  const period = { since: "2000-01-01T00:00:00Z", missing: true };
  expect(await shop.post(`${erp.path}/recover`, { ...period, dry_run: true })).toMatchObject({
    matched: 1,
  });
  await shop.post(`${erp.path}/recover`, period);
  await settle();
  expect(erp.host.ids()).toEqual(["wanted"]);
  const [change] = (await admin.get(`/v1/admin/audit?target_id=${erp.id}&action=endpoint.updated`))
    .data;
  expect(change.changes).toEqual({ filter: { old: { status: "payed" }, new: { status: "paid" } } });
});

test("a long list against a long array reads each of them once", async () => {
  const shop = await tenant();
  const numbers = (length, from) => Array.from({ length }, (_, index) => from + index);
  await shop.endpoint(200, { filter: { items: { $in: numbers(100, -100) } } });
  resetCounts();
  expect((await shop.publish({ data: { items: numbers(2000, 0) } })).deliveries).toBe(0);
  expect(d1.rowsRead).toBeLessThan(3 * 2000);
});
