import { expect, test } from "vitest";
import { ROUTES } from "../../src/api/routes.js";
import { admin, expectProblem, tenant } from "../support/api.js";
import { expectInvalid, furnished, isSvix } from "../support/svix.js";

const HOUR = 3_600_000;
const event = (created_at) => ({ type: "order.paid", data: {}, created_at });

/** Every query parameter that takes a time, as a path that lacks only the value. */
const TIME_QUERIES = Object.values(ROUTES)
  .flat()
  .filter((route) => !isSvix(route))
  .flatMap(({ path, query }) =>
    Object.keys(query?.shape ?? {})
      .filter((name) => /^(created_(after|before)|since|until)$/.test(name))
      .map((name) => `${path}?${name}=`),
  );

test.each([
  ["T", "+02:00"],
  ["T", ".250+02:00"],
  ["T", "+0200"],
  ["%20", "+02"],
  ["+", "%20+0200"],
  ["T", "%2B02:00"],
])("a query's time with %s before the hour and %s after keeps its zone", async (gap, zone) => {
  const shop = await tenant();
  await shop.publish();
  const twoHoursEast = (time) =>
    new Date(time + 2 * HOUR).toISOString().slice(0, 19).replace("T", gap) + zone;
  const countAfter = async (time) =>
    (await shop.get(`/v1/events?created_after=${twoHoursEast(time)}`)).data.length;
  expect(await countAfter(Date.now() - HOUR / 2)).toBe(1);
  expect(await countAfter(Date.now() + HOUR / 2)).toBe(0);
});

test("every time in a query takes a bare +, and needs a zone and a four-digit year", async () => {
  const shop = await tenant();
  const { id } = await shop.endpoint();
  const named = { "recado-tenant": shop.id, "recado-environment": "live" };
  const local = new Date(Date.now() - HOUR).toISOString().slice(0, 19);
  expect(TIME_QUERIES).toContain("/storefront/v1/events?created_after=");
  for (const query of TIME_QUERIES) {
    const get = (time) => admin.call("GET", query.replace("{id}", id) + time, undefined, named);
    expect((await get(`${local}+02:00`)).status, query).toBe(200);
    for (const zoneless of [local, `${local}+`, local.replace("T", "+"), `${local}Z+02:00`])
      expectProblem(await get(zoneless), 400, "invalid_request", "ISO 8601");
    expectProblem(await get("9999-12-31T23:59:59-23:59"), 400, "invalid_request", "9999");
  }
});

test("so does every time in a query of Svix's API, but for the zone", async () => {
  const { app, request } = await furnished();
  const local = new Date(Date.now() - HOUR).toISOString().slice(0, 19);
  const checked = new Set();
  for (const route of Object.values(ROUTES).flat().filter(isSvix)) {
    for (const name of ["before", "after", "since", "until"]) {
      if (!route.query?.shape[name]) continue;
      const get = (time) => app.api.call("GET", `${request(route)[1]}?${name}=${time}`);
      expect((await get(`${local}+02:00`)).status, route.name).toBe(200);
      expect((await get(local)).status, route.name).toBe(200);
      expectInvalid(await get(`${local}Z+02:00`), `query.${name}`, "ISO 8601");
      expectInvalid(await get("9999-12-31T23:59:59-23:59"), `query.${name}`, "9999");
      checked.add(name);
    }
  }
  expect(checked.size).toBe(4);
});

test.each(["9999-12-31T23:59:59-23:59", "9999-12-31T23:59:00-00:01", "0000-01-01T00:00:00+00:01"])(
  "%s is outside four-digit years, and is refused in a body",
  async (time) => {
    const shop = await tenant();
    const { path } = await shop.endpoint();
    for (const [route, body] of [
      ["/v1/events", event(time)],
      ["/v1/events/batch", { events: [event(time)] }],
      [`${path}/recover`, { since: time }],
    ]) {
      expectProblem(await shop.call("POST", route, body), 400, "invalid_request", "0000 to 9999");
    }
    expect(await shop.all("/v1/events")).toEqual([]);
  },
);

test("the first and last four-digit instants still work, as times and as bounds", async () => {
  const shop = await tenant();
  const { path } = await shop.endpoint();
  const [first, last] = ["0000-01-01T00:00:00Z", "9999-12-31T23:59:59.9999999Z"];
  expect((await shop.publish(event(first))).created_at).toMatch(/^0000-01-01T/);
  expect((await shop.publish(event(last))).created_at).toMatch(/^9999-12-31T/);
  const { data } = await shop.get(`/v1/events?created_after=${first}&created_before=${last}`);
  expect(data).toHaveLength(2);
  await shop.post(`${path}/recover`, { since: first, until: "9999-12-31T23:59:59Z" });
});

test.each(["2026", "03:00", "12"])("in a body, %s after a space is no zone", async (rest) => {
  const shop = await tenant();
  const answer = await shop.call("POST", "/v1/events", event(`2026-09-30 10:19:24 ${rest}`));
  expectProblem(answer, 400, "invalid_request", "ISO 8601");
});
