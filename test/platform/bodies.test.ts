import { beforeEach, expect, test } from "vitest";
import { MAX_DATA_BYTES } from "../../src/contract/limits.js";
import { tenant } from "../support/api.js";
import { settle } from "../support/clock.js";
import { d1, resetCounts, rows, rowsIn } from "../support/d1.js";
import { setEnv } from "../support/env.js";
import { numbersFrom, orderData } from "../support/orders.js";
import { finish, move, tenantIn, useShards } from "../support/shards.js";

beforeEach(() => void setEnv({ PLAN: "paid" }));

const formsOf = async (shop, shard = "DB") =>
  (
    await rowsIn(
      shard,
      "SELECT typeof(stored_body) AS form FROM events WHERE tenant_id = ? ORDER BY seq",
      shop.id,
    )
  ).map(({ form }) => form);

/** Nearly every character of ASCII is as likely as another, so deflate saves under a fifth. */
function noise(length) {
  const next = numbersFrom(7);
  const bytes = Uint8Array.from({ length }, () => 35 + (next() % 92));
  return new TextDecoder().decode(bytes).replaceAll("\\", "!");
}

test("a large body is stored compressed, and is sent and served byte for byte", async () => {
  const shop = await tenant();
  const { host } = await shop.endpoint();
  const data = `{"big":12345678901234567890,"é":"\\u00e9","rest":${JSON.stringify(orderData(5000))}}`;
  const { id } = await shop.post("/v1/events", `{"type":"order.paid","data":${data}}`);
  await shop.publish();
  await settle();

  expect(await formsOf(shop)).toEqual(["blob", "text"]);
  const [{ body }] = host.requests;
  expect(body.endsWith(`"data":${data}}`)).toBe(true);
  expect((await shop.call("GET", `/v1/events/${id}`)).text).toBe(body);
  expect((await shop.call("GET", "/v1/events")).text).toContain(body);
  const [{ size, stored }] = await rows(
    "SELECT size, length(stored_body) AS stored FROM events WHERE id = ?",
    id,
  );
  expect(size).toBe(new Blob([body]).size);
  expect(stored).toBeLessThan(size / 2);
});

test("a repeat that spells a compressed body's data differently is a replay", async () => {
  const shop = await tenant();
  const event = { id: "order-1", type: "order.paid", data: orderData(5000) };
  await shop.publish(event);
  const respelled = JSON.stringify(event).replaceAll("ã", "\\u00e3");
  expect(await shop.post("/v1/events", respelled)).toMatchObject({ replayed: true });
  expect(
    (await shop.call("POST", "/v1/events", { ...event, data: orderData(5000, 2) })).status,
  ).toBe(409);
});

test("on Free, a request compresses its largest few, and a page expands only so many", async () => {
  const shop = await tenant();
  const ids = await shop.publishMany(45, { data: orderData(2000) });
  setEnv({ PLAN: "free" });
  const page = await shop.get("/v1/events?limit=100");
  expect([page.data.length, page.has_more]).toEqual([40, true]);
  expect((await shop.all("/v1/events")).map(({ id }) => id)).toEqual(ids);

  const other = await tenant();
  const events = [3, 9, 2, 8, 7, 6].map((kb) => ({ type: "a", data: orderData(kb * 1000) }));
  await other.post("/v1/events/batch", { events });
  expect(await formsOf(other)).toEqual(["text", "blob", "text", "blob", "blob", "blob"]);
});

test("filters read compressed bodies, and only the first publish pays a further query", async () => {
  const shop = await tenant();
  const [north, south] = [
    await shop.endpoint(200, { filter: { region: "north" } }),
    await shop.endpoint(200, { filter: { region: { $ne: "north" } } }),
  ];
  const queries = [];
  for (const round of ["a", "b", "c"]) {
    const events = [
      { id: `${round}1`, data: { ...orderData(4000), region: "north" } },
      { id: `${round}2`, data: { region: "north" } },
      { id: `${round}3`, data: { ...orderData(9000), region: "são paulo" } },
    ];
    resetCounts();
    await shop.post("/v1/events/batch", {
      events: events.map((event) => ({ ...event, type: "a" })),
    });
    queries.push(d1.queries);
  }
  await settle();
  const idsAt = ({ host }) => host.requests.map(({ body }) => JSON.parse(body).id).join(" ");
  expect([idsAt(north), idsAt(south)]).toEqual(["a1 a2 b1 b2 c1 c2", "a3 b3 c3"]);
  expect(queries.slice(1)).toEqual([1, 1]);
});

test("missed events are matched and counted through their compressed bodies", async () => {
  const shop = await tenant();
  const wanted = [];
  for (let n = 0; n < 12; n++) {
    const { id } = await shop.publish({
      data: { ...orderData(n % 2 ? 200_000 : 200, n + 1), n: n % 3 },
    });
    if (n % 3 === 0) wanted.push(id);
  }
  const { host, path } = await shop.endpoint(200, { filter: { n: 0 } });
  const input = { since: "2000-01-01T00:00:00Z", missing: true };
  expect(await shop.post(`${path}/recover`, { ...input, dry_run: true })).toMatchObject({
    matched: 4,
  });
  const { job_id } = await shop.post(`${path}/recover`, input);
  expect(await finish({ id: job_id })).toMatchObject({ status: "finished", done: 4 });
  await settle();
  expect(host.requests.map(({ body }) => JSON.parse(body).id)).toEqual(wanted);
});

test("the largest events, however they compress, are filtered, paged, moved and sent whole", async () => {
  useShards(1);
  const shop = await tenantIn("DB");
  const { host } = await shop.endpoint(200, { filter: { text: { $exists: true } } });
  const room = MAX_DATA_BYTES - '{"text":""}'.length;
  const texts = [noise(room), "x".repeat(room), '"'.repeat(Math.floor(room / 2)), noise(room)];
  const events = texts.map((text) => ({ type: "a", data: { text } }));
  await shop.post("/v1/events/batch", { events });
  const page = await shop.get("/v1/events");
  expect([page.data.length, page.has_more]).toEqual([2, true]);

  await move(shop, "SHARD_1");
  await settle();
  expect(await formsOf(shop, "SHARD_1")).toEqual(["blob", "blob", "blob", "blob"]);
  const isWhole = (found) => found.map(({ data }, index) => data.text === texts[index]);
  expect(isWhole(await shop.all("/v1/events"))).toEqual([true, true, true, true]);
  expect(isWhole(host.requests.map(({ body }) => JSON.parse(body)))).toEqual([
    true,
    true,
    true,
    true,
  ]);
});
