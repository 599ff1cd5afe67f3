import { expect, test } from "vitest";
import { admin, tenant } from "../support/api.js";
import { settle } from "../support/clock.js";
import { d1, failOnce, resetCounts } from "../support/d1.js";
import { logged } from "../support/logs.js";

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
    expect(answers.map(({ status }) => status)).toEqual(Array(12).fill(202));
    await settle();
    expect(host.ids().slice(1).sort()).toEqual(names("e").sort());
  },
);
