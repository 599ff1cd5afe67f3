import { expect, test, vi } from "vitest";
import { SECOND } from "../../../src/lib/time.js";
import { admin, tenant } from "../../support/api.js";
import { settle, skip, until } from "../../support/clock.js";
import { d1, failOnce, resetCounts } from "../../support/d1.js";
import { logged } from "../../support/logs.js";

const body = (id) => ({ id, type: "a.b", data: { id, text: "é😀".repeat(id.length) } });
const together = (shop, ids) =>
  Promise.all(ids.map((id) => shop.call("POST", "/v1/events", body(id))));
const names = (prefix) => Array.from({ length: 12 }, (_, index) => `${prefix}${index}`);

test("publishes that come together share writes, and each gets its own answer and body", async () => {
  const shops = [await tenant(), await tenant({ profile: "loja" })];
  const { host } = await shops[0].endpoint();
  for (const shop of shops) await shop.publish({ type: "warm" });
  resetCounts();
  const answers = await Promise.all(shops.map((shop) => together(shop, names("e"))));
  // The first publish writes alone, and the other 23 arrive while it does.
  expect(d1.queries).toBeLessThanOrEqual(3);
  expect(answers.map((some) => some.map(({ body }) => [body.id, body.deliveries]))).toEqual(
    [1, 0].map((deliveries) => names("e").map((id) => [id, deliveries])),
  );
  for (const shop of shops) {
    for (const id of names("e")) expect(await shop.get(`/v1/events/${id}`)).toMatchObject(body(id));
  }
  await settle();
  expect(host.ids().slice(1).sort()).toEqual(names("e").sort());
  expect(logged("events.stored").flatMap((line) => line.request_ids)).toEqual(
    expect.arrayContaining(answers.flat().map(({ headers }) => headers.get("x-request-id"))),
  );
});

test("one publish's conflict or stale tenant fails no other", async () => {
  const [shop, changed] = [await tenant(), await tenant()];
  await shop.publish({ id: "e5" });
  await changed.publish();
  await admin.put(`/v1/tenants/${changed.id}`, { profile: "qorvie" });
  const [answers] = await Promise.all([together(shop, names("e")), together(changed, ["late"])]);
  expect(answers.map(({ status }) => status)).toEqual(
    names("e").map((id) => (id === "e5" ? 409 : 202)),
  );
  expect(await changed.get("/v1/events/late")).toHaveProperty("dados");
});

test.each(["before", "after"])(
  "a shared write that fails %s its commit stores each event once",
  async (when) => {
    const shop = await tenant();
    const { host } = await shop.endpoint();
    await shop.publish({ id: "warm" });
    // The first write is alone. The second is the group's.
    d1.fault = () => void failOnce(/INSERT INTO events/, when);
    const answers = await together(shop, names("e"));
    expect(d1.faultsFired).toBe(1);
    expect(answers.map(({ body }) => body.replayed)).toEqual(Array(12).fill(false));
    await settle();
    expect(host.ids().slice(1).sort()).toEqual(names("e").sort());
  },
);

/** Holds up each write after the first `spared`, and lets the test fire Recado's timers. */
function stallWrites(spared) {
  const timers = vi.spyOn(globalThis, "setTimeout");
  const stall = { writes: 0, isOver: false };
  d1.stall = (sql) =>
    /INSERT INTO events/.test(sql) && ++stall.writes > spared && until(() => stall.isOver);
  const waiting = () =>
    timers.mock.calls.filter(([, delay]) => delay > SECOND && delay <= 25 * SECOND);
  return Object.assign(stall, {
    waiting,
    pass(ms) {
      skip(ms);
      for (const [expire, delay] of waiting()) if (delay <= ms) expire();
    },
  });
}

const thirty = Array.from({ length: 30 }, (_, index) => `e${index}`);

test.each([
  [8, 202],
  [25, 503],
])(
  "a shared write that stalls for %i s is not made again, and is answered %i",
  async (seconds, status) => {
    const shop = await tenant();
    await shop.publish({ id: "warm" });
    const stall = stallWrites(1);
    const answers = together(shop, ["alone", ...thirty]);
    await until(() => stall.writes === 2 && stall.waiting().length === 30);
    stall.pass(seconds * SECOND);
    await scheduler.wait(0);
    stall.isOver = true;
    expect((await answers).slice(1).map(({ status, body }) => [status, body.replayed])).toEqual(
      Array(30).fill(status === 202 ? [202, false] : [503, undefined]),
    );
    expect(stall.writes).toBe(2);
    expect(await shop.all("/v1/events")).toHaveLength(32);
  },
);

test("publishes that keep coming to a stalled database add no more than four writes", async () => {
  const shop = await tenant();
  await shop.publish({ id: "warm" });
  const stall = stallWrites(0);
  const answers = [];
  for (const id of thirty) {
    const waiting = stall.waiting().length;
    answers.push(shop.call("POST", "/v1/events", body(id)));
    await until(() =>
      answers.length <= 4 ? stall.writes === answers.length : stall.waiting().length > waiting,
    );
  }
  // The group behind the four has a timer of its own, once it has finished gathering.
  await until(() => stall.waiting().length === 30);
  expect(stall.writes).toBe(4);
  stall.isOver = true;
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual(Array(30).fill(202));
  expect(stall.writes).toBe(5);
});
