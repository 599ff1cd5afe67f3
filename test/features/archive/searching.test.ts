import fc from "fast-check";
import { expect, test } from "vitest";
import { newId } from "../../../src/contract/ids.js";
import { DAY, HOUR, iso, MINUTE, SECOND } from "../../../src/lib/time.js";
import { admin, expectProblem, keyFor } from "../../support/api.js";
import {
  archived,
  archivedIds,
  archivingTenant,
  bucket,
  failR2,
  gzip,
  letArchive,
  objectKeys,
  objectText,
  r2,
} from "../../support/archive.js";
import { advance, cron, skip } from "../../support/clock.js";
import { d1, resetCounts, rows } from "../../support/d1.js";
import { setEnv } from "../../support/env.js";
import { numbersFrom, orderData } from "../../support/orders.js";

/** Makes a segment for each day, and returns the events, oldest first. */
async function archiveDays(shop, days) {
  const events = [];
  for (let day = 0; day < days; day++) {
    const reference = `order-${day}`;
    events.push({ ...(await shop.publish({ reference })), reference });
    await shop.publish({ id: `own-${day}`, type: `day.d${day}` });
    await advance(DAY + MINUTE);
  }
  await letArchive();
  expect(await objectKeys(shop)).toHaveLength(days);
  return events;
}

test("a search by id, reference, type or period opens only the segment that has it", async () => {
  const shop = await archivingTenant();
  const start = Date.now();
  const [, second] = await archiveDays(shop, 4);
  for (const [query, ids, opened] of [
    [`id=${second.id}`, [second.id], 1],
    ["id=own-1", ["own-1"], 1],
    ["reference=order-1", [second.id], 1],
    ["type=day.d2", ["own-2"], 1],
    [
      `created_after=${iso(start + HOUR)}&created_before=${iso(start + DAY + HOUR)}`,
      ["own-1", second.id],
      1,
    ],
    ["reference=order-9", [], 0],
    ["reference=order-1&id=own-2", [], 0],
    ["type=day.*", ["own-3", "own-2", "own-1", "own-0"], 4],
  ]) {
    r2.calls = { get: 0 };
    expect([await archivedIds(shop, query), r2.calls.get], query).toEqual([ids, opened]);
  }
});

test.each(["free", "paid"])(
  "on %s, pages give each event once and newest first, though segments overlap",
  async (PLAN) => {
    const shop = await archivingTenant({ retry_schedule: [], archive_days: 60 });
    setEnv({ PLAN });
    await shop.endpoint(500, { event_types: ["held.*"] });
    const [next, published] = [numbersFrom(7), []];
    for (let batch = 0; batch < 24; batch++) {
      // An exhausted delivery keeps its event in D1 for a week, so it is archived after newer ones.
      const events = Array.from({ length: 1 + (next() % 4) }, () => ({
        type: next() % 3 ? "order.paid" : "held.back",
        reference: `r${next() % 5}`,
        data: {},
      }));
      const { data } = await shop.post("/v1/events/batch", { events });
      published.push(
        ...events.map((event, index) => ({ ...event, id: data[index].id, time: Date.now() })),
      );
      await advance((1 + (next() % 12)) * HOUR);
      await cron();
    }
    for (let day = 0; day < 9; day++) await letArchive();
    const periods = await rows(
      "SELECT first_time, last_time FROM segments WHERE tenant_id = ? ORDER BY id",
      shop.id,
    );
    expect(periods.some((one, index) => one.first_time < periods[index - 1]?.last_time)).toBe(true);

    const anyTime = fc.constantFrom(...published.map(({ time }) => time));
    const anyQuery = fc
      .record(
        {
          limit: fc.constantFrom(1, 3, 100),
          type: fc.constantFrom("order.paid", "held.*"),
          reference: fc.constantFrom("r0", "r1"),
          after: anyTime,
          before: anyTime,
        },
        { requiredKeys: ["limit"] },
      )
      .filter(({ after = 0, before = Infinity }) => after < before);
    await fc.assert(
      fc.asyncProperty(anyQuery, async ({ after, before, ...filter }) => {
        const query = new URLSearchParams({
          ...filter,
          ...(after && { created_after: iso(after) }),
          ...(before && { created_before: iso(before) }),
        });
        const wanted = published.filter(
          ({ type, reference, time }) =>
            type.startsWith(filter.type?.slice(0, 4) ?? "") &&
            reference === (filter.reference ?? reference) &&
            time > (after ?? 0) &&
            time < (before ?? Infinity),
        );
        const found = await archived(shop, query.toString());
        expect(found.map(({ id }) => id).sort()).toEqual(wanted.map(({ id }) => id).sort());
        expect(found.map(({ created_at }) => created_at)).toEqual(
          wanted.map(({ time }) => iso(time)).reverse(),
        );
      }),
      { seed: 20, numRuns: 20 },
    );
  },
);

test("a search by id skips a busy tenant's next segments, and finds an event that was stored late", async () => {
  const shop = await archivingTenant();
  const ids = [];
  for (let segment = 0; segment < 3; segment++) {
    ids.push(...(await shop.publishMany(2, { data: orderData(600_000) })));
    skip(2 * SECOND);
  }
  const late = { id: newId("evt") };
  skip(5 * SECOND);
  await shop.publish(late);
  await letArchive();
  for (const id of [ids[0], late.id]) {
    r2.calls = { get: 0 };
    expect([await archivedIds(shop, `id=${id}`), r2.calls.get]).toEqual([[id], 1]);
  }
});

test("a page is bounded by its expanded bytes", async () => {
  const shop = await archivingTenant();
  setEnv({ PLAN: "paid" });
  for (let seed = 1; seed <= 6; seed++)
    await shop.publish({ id: `e${seed}`, data: orderData(800_000, seed) });
  await letArchive();
  const { text, body } = await shop.call("GET", "/v1/archive/events?limit=100");
  expect([body.has_more, text.length < 3.2e6]).toEqual([true, true]);
  expect(await archivedIds(shop, "limit=100")).toEqual(["e6", "e5", "e4", "e3", "e2", "e1"]);
});

test("a long archive is scanned in bounded steps, and an id that tells its time is found at once", async () => {
  const shop = await archivingTenant();
  const [event] = await archiveDays(shop, 1);
  await rows(
    `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000)
     INSERT INTO segments (tenant_id, environment, id, state, first_time, last_time, lines)
     SELECT ?1, 'live', printf('seg_%012x%020x', ?2 + i, i), 'whole', ?2 + i, ?2 + i, 1 FROM n`,
    shop.id,
    Date.now() - DAY,
  );
  resetCounts();
  expect(await shop.get("/v1/archive/events?reference=order-0")).toMatchObject({
    data: [],
    has_more: true,
  });
  expect([d1.queries < 30, d1.mostRowsRead < 5000]).toEqual([true, true]);
  expect(await archivedIds(shop, "reference=order-0")).toEqual([event.id]);
  expect(await shop.get(`/v1/archive/events?id=${event.id}`)).toMatchObject({
    data: [{ id: event.id }],
  });
  await rows("DELETE FROM segments WHERE tenant_id = ?", shop.id);
});

test.each([
  ["missing", "deleted", (key) => bucket.delete(key)],
  ["damaged", "not gzip", (key) => bucket.put(key, "plain")],
  ["damaged", "empty", (key) => bucket.put(key, "")],
  [
    "damaged",
    "cut short",
    async (key) => bucket.put(key, (await (await bucket.get(key)).bytes()).slice(0, -9)),
  ],
  [
    "damaged",
    "a line short",
    async (key) => bucket.put(key, await gzip((await objectText(key)).replace(/.*\n/, ""))),
  ],
  [
    "damaged",
    "another segment",
    async (key, other) => bucket.put(key, await gzip(await objectText(other))),
  ],
])("a segment that is %s (%s) is an error that names it", async (flaw, _, spoil) => {
  const shop = await archivingTenant();
  await archiveDays(shop, 2);
  const [key, other] = await objectKeys(shop);
  await spoil(key, other);
  expectProblem(
    await shop.call("GET", "/v1/archive/events?reference=order-0"),
    500,
    "segment_unreadable",
    `${key} is ${flaw}`,
  );
  expect(await archived(shop, "reference=order-1")).toHaveLength(1);
});

test("a search is a 503 while R2 is down or unbound", async () => {
  const shop = await archivingTenant();
  await archiveDays(shop, 1);
  failR2();
  expectProblem(await shop.call("GET", "/v1/archive/events"), 503, "archive_unavailable");
  setEnv({ ARCHIVE: undefined });
  expectProblem(await shop.call("GET", "/v1/archive/events"), 503, "archive_unavailable");
});

test("a bad query is refused by name, and so is a key that may not read", async () => {
  const shop = await archivingTenant();
  for (const name of ["cursor", "created_after", "limit"])
    expectProblem(
      await shop.call("GET", `/v1/archive/events?${name}=x`),
      400,
      "invalid_request",
      name,
    );
  const publisher = await keyFor({ tenant_id: shop.id, scopes: ["events:write"] });
  expect((await publisher.call("GET", "/v1/archive/events")).status).toBe(403);
});

test("a check lists the segments that are missing, and the objects that no row names", async () => {
  const shop = await archivingTenant();
  await archiveDays(shop, 2);
  const [key] = await objectKeys(shop);
  const stray = key.replace(/.\.jsonl/, (end) => `${end[0] === "0" ? 1 : 0}.jsonl`);
  await bucket.delete(key);
  for (const name of [stray, `${shop.id}/notes.txt`]) await bucket.put(name, "");
  const found = { missing: [], unlisted: [] };
  for (let query = ""; query !== null; ) {
    const page = await admin.get(`/v1/admin/archive/check${query}`);
    found.missing.push(...page.missing.filter(({ tenant_id }) => tenant_id === shop.id));
    found.unlisted.push(...page.unlisted.filter((name) => name.startsWith(`${shop.id}/`)));
    query = page.next_cursor && `?cursor=${encodeURIComponent(page.next_cursor)}`;
  }
  expect(found).toMatchObject({
    missing: [{ key, events: 2 }],
    unlisted: [stray, `${shop.id}/notes.txt`],
  });
});
