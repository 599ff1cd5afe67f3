import { describe, expect, test } from "vitest";
import { iso, MINUTE } from "../../../src/lib/time.js";
import { admin, expectProblem, tenant } from "../../support/api.js";
import { advance, settle } from "../../support/clock.js";

const ids = (items) => items.map(({ id }) => id);

describe("paging, with equal timestamps", () => {
  test("has_more is true only if there is more", async () => {
    const shop = await tenant();
    await shop.endpoint();
    await shop.publishMany(4);
    for (const path of [
      "/v1/events?",
      "/v1/events?order=desc&",
      "/v1/events?type=order.*&",
      "/v1/deliveries?",
    ]) {
      expect(await shop.get(`${path}limit=4`)).toMatchObject({
        data: { length: 4 },
        has_more: false,
      });
      expect(await shop.get(`${path}limit=3`)).toMatchObject({
        data: { length: 3 },
        has_more: true,
      });
    }
  });

  test.each([1, 2, 3, 7])("pages of %i hold every row once, newest first", async (limit) => {
    const shop = await tenant();
    const endpoints = [await shop.endpoint(), await shop.endpoint(500), await shop.endpoint()];
    const events = await shop.publishMany(6);
    await settle();
    const deliveries = await shop.all(`/v1/deliveries?limit=${limit}`);
    expect(new Set(ids(deliveries)).size).toBe(18);
    expect(deliveries.map(({ event_id }) => event_id)).toEqual(
      events.toReversed().flatMap((id) => [id, id, id]),
    );
    expect(ids(await shop.all(`/v1/events?limit=${limit}`))).toEqual(events);
    expect(ids(await shop.all(`/v1/events?order=desc&limit=${limit}`))).toEqual(
      events.toReversed(),
    );
    expect(ids(await shop.all(`/v1/endpoints?limit=${limit}`))).toEqual(ids(endpoints).reverse());
  });

  test("writes between pages repeat and skip nothing", async () => {
    const shop = await tenant();
    const [first, second] = [await shop.endpoint(), await shop.endpoint()];
    await shop.publishMany(3);
    const before = ids(await shop.deliveries());
    await shop.publish();
    await settle();
    await shop.delete(second.path);
    expect(
      ids(await shop.get(`/v1/deliveries?starting_after=${before[1]}`).then(({ data }) => data)),
    ).toEqual(before.slice(2));
    expect(ids((await shop.get(`/v1/endpoints?starting_after=${second.id}`)).data)).toEqual([
      first.id,
    ]);
  });
});

test("filters find sparse rows, alone and together", async () => {
  const shop = await tenant({ policy: { retry_schedule: [] } });
  const [all, refunds] = [
    await shop.endpoint(),
    await shop.endpoint(500, { event_types: ["refund.*"] }),
  ];
  const times = [];
  for (const [id, type] of [
    ["a", "refund.made"],
    ["b", "refunds"],
    ["c", "refund.item.made"],
  ]) {
    times.push(
      (await shop.publish({
        id,
        type,
        reference: "pedido nº 7",
        created_at: "2020-01-01T00:00:00Z",
      })) && iso(Date.now()),
    );
    await shop.publishMany(20);
    await advance(MINUTE);
  }
  const reference = `reference=${encodeURIComponent(" pedido nº 7")}`;
  const events = async (query) => ids(await shop.all(`/v1/events?limit=1&${query}`)).join();
  expect(await events("type=refund.*")).toBe("a,c");
  expect(await events("type=refund.*&order=desc")).toBe("c,a");
  expect(await events("type=refunds")).toBe("b");
  expect(await events(reference)).toBe("a,b,c");
  expect(await events(`${reference}&type=refund.*&created_after=${times[0]}`)).toBe("c");
  expect(await events(`type=refund.*&created_before=${times[2]}`)).toBe("a");
  expect(
    await shop.all(`/v1/events?created_after=${times[0]}&created_before=${times[2]}`),
  ).toHaveLength(21);

  const deliveries = async (query) =>
    (await shop.all(`/v1/deliveries?limit=1&${query}`)).map(({ event_id }) => event_id).join();
  expect(await deliveries("status=exhausted")).toBe("c,a");
  expect(await deliveries(`endpoint_id=${refunds.id}&created_after=${times[0]}`)).toBe("c");
  expect(await deliveries(`endpoint_id=${all.id}&status=exhausted`)).toBe("");
  expect(await deliveries(reference)).toBe("c,c,b,a,a");
  expect(await deliveries(`${reference}&status=delivered&created_before=${times[2]}`)).toBe("b,a");
  expect(await deliveries(`event_id=a&endpoint_id=${all.id}`)).toBe("a");
});

test("a page of large events is cut short, and the rest follows", async () => {
  const shop = await tenant();
  const published = [];
  for (let i = 0; i < 4; i++)
    published.push(...(await shop.publishMany(3, { data: { text: "x".repeat(262_000) } })));
  expect(await shop.get("/v1/events")).toMatchObject({ data: { length: 9 }, has_more: true });
  expect(ids(await shop.all("/v1/events"))).toEqual(published);
});

test.each([
  ["limit=0", "invalid_request"],
  ["limit=101", "invalid_request"],
  ["limit=1&limit=2", "invalid_request"],
  ["colour=red", "invalid_request"],
  ["starting_after=unknown", "cursor_expired"],
])("?%s is a 400 on every list", async (query, code) => {
  const shop = await tenant();
  for (const path of ["/v1/events", "/v1/deliveries", "/v1/endpoints"]) {
    expectProblem(await shop.call("GET", `${path}?${query}`), 400, code);
  }
  for (const path of ["/v1/tenants", "/v1/keys", "/v1/admin/endpoints"]) {
    expectProblem(await admin.call("GET", `${path}?${query}`), 400, code);
  }
});

test("the catalog holds the profile's types and the operator's", async () => {
  const shop = await tenant({ profile: "qorvie" });
  const type = { description: "Um estorno.", example: { valor: 1 } };
  await admin.put("/v1/event-types/cobranca.estornada", type);
  const page = await shop.get("/v1/event-types?limit=2&starting_after=checkout.pago");
  expect(page).toMatchObject({
    data: [{ name: "cobranca.criada" }, { name: "cobranca.estornada", ...type }],
    has_more: true,
  });
  await admin.delete("/v1/event-types/cobranca.estornada");
  expect((await shop.get("/v1/event-types")).data).toHaveLength(4);
  expectProblem(
    await admin.call("PUT", "/v1/event-types/a..b", type),
    400,
    "invalid_request",
    "name",
  );
});
