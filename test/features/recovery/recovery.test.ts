import { abortAllDurableObjects } from "cloudflare:test";
import { expect, test } from "vitest";
import { HOUR, iso, MINUTE } from "../../../src/lib/time.js";
import { expectProblem, noticesAbout, tenant } from "../../support/api.js";
import { advance, alarmOf, runNext, settle } from "../../support/clock.js";
import { d1, resetCounts, rows, seed } from "../../support/d1.js";

const since = "2000-01-01T00:00:00Z";
const statuses = async (shop) => (await shop.deliveries()).map(({ status }) => status).reverse();

test.each(["send", "skip"])("disable, publish three, enable with %s", async (backlog) => {
  const shop = await tenant();
  const { host, path } = await shop.endpoint();
  expect(await shop.post(`${path}/disable`)).toMatchObject({
    status: "disabled",
    disabled_reason: "manual",
  });
  const ids = await shop.publishMany(3);
  await advance(HOUR);
  expect(await statuses(shop)).toEqual(Array(3).fill("pending"));

  expect(await shop.post(`${path}/enable`, { backlog })).toMatchObject({
    status: "enabled",
    disabled_at: null,
  });
  await settle();
  if (backlog === "skip") {
    expect(await statuses(shop)).toEqual(Array(3).fill("canceled"));
    expect(await shop.post(`${path}/recover`, { since })).toMatchObject({ done: true });
    await settle();
  }
  expect(host.ids()).toEqual(ids);
});

test("enabling sends a waiting retry now, and enabling again skips nothing", async () => {
  const shop = await tenant({ profile: "loja" });
  const { host, path } = await shop.endpoint(500);
  await shop.publish();
  await settle();
  await shop.post(`${path}/disable`);
  await shop.post(`${path}/enable`);
  await shop.post(`${path}/enable`, { backlog: "skip" });
  await settle();
  expect(host.requests).toHaveLength(2);
  expect(await statuses(shop)).toEqual(["pending"]);
});

test("a resend keeps the id, goes on counting, and starts the schedule afresh", async () => {
  const shop = await tenant({ policy: { retry_schedule: [1] } });
  const { host } = await shop.endpoint(500);
  await shop.publish();
  await advance(MINUTE);
  const [{ id }] = await shop.deliveries();
  expect(await shop.post(`/v1/deliveries/${id}/resend`)).toMatchObject({
    id,
    status: "pending",
    attempt_count: 2,
  });
  await advance(MINUTE);
  const sent = host.requests.map(
    ({ headers }) => `${headers["webhook-delivery-id"]} ${headers["webhook-attempt"]}`,
  );
  expect(sent).toEqual([1, 2, 3, 4].map((number) => `${id} ${number}`));
});

test.each([
  ["resend", 200, { status: "delivered", attempt_count: 2 }],
  ["resend", 500, { status: "delivered", attempt_count: 2 }],
  ["cancel", 500, { status: "canceled", attempt_count: 1 }],
  ["cancel", 200, { status: "delivered", attempt_count: 1 }],
])("a %s that races with an attempt answered %i", async (action, status, expected) => {
  const shop = await tenant({ policy: { retry_schedule: [] } });
  await shop.endpoint(async ({ headers }, host) => {
    if (host.requests.length > 1) return 200;
    await shop.post(`/v1/deliveries/${headers["webhook-delivery-id"]}/${action}`);
    return status;
  });
  await shop.publish();
  await advance(HOUR);
  expect(await shop.deliveries()).toMatchObject([{ ...expected, next_attempt_at: null }]);
  expect(await noticesAbout(shop)).toEqual([]);
});

test("cancel stops a delivery in the page being sent, and refuses one that has ended", async () => {
  const shop = await tenant();
  const cancel = (delivery) => shop.call("POST", `/v1/deliveries/${delivery.id}/cancel`);
  const { host } = await shop.endpoint(
    async () => (await cancel((await shop.deliveries())[0])).status,
  );
  await shop.publishMany(2);
  await settle();
  expect(host.requests).toHaveLength(1);
  expectProblem(await cancel((await shop.deliveries())[1]), 409, "conflict", "delivered");
});

test("recover takes one endpoint's deliveries of that time and status, tests aside", async () => {
  const shop = await tenant({ policy: { retry_schedule: [] } });
  const [{ host, path }, other] = [await shop.endpoint(500), await shop.endpoint(500)];
  const times = [];
  for (const id of ["a", "b", "c", "d"]) {
    times.push((await shop.publish({ id })).created_at);
    await shop.post(`${path}/test`);
    await advance(MINUTE);
  }
  const recovered = async (body) => {
    Object.assign(host, { answer: 200, requests: [] });
    await shop.post(`${path}/recover`, body);
    await settle();
    return host.ids();
  };
  expect(await recovered({ since: times[1], until: times[2] })).toEqual(["b", "c"]);
  expect(await recovered({ since: iso(Date.now()) })).toEqual([]);
  expect(await recovered({ since, statuses: ["delivered"] })).toEqual(["b", "c"]);
  expect(await recovered({ since })).toEqual(["a", "d"]);
  expect(other.host.requests).toHaveLength(4);
  expectProblem(
    await shop.call("POST", `${path}/recover`, { since: times[1], until: since }),
    400,
    "invalid_request",
    "until",
  );
});

const countByState = (id) =>
  rows("SELECT state, count(*) AS n FROM deliveries WHERE endpoint_id = ? GROUP BY 1", id);

test("100,000 deliveries are recovered in bounded steps, across restarts", async () => {
  const shop = await tenant();
  const { id, path } = await shop.endpoint();
  await shop.post(`${path}/disable`);
  await seed(shop, id, 100_000, "exhausted");
  resetCounts();
  expect(await shop.post(`${path}/recover`, { since })).toMatchObject({ done: false });
  expect(d1.rowsWritten).toBeLessThan(10_000);
  do {
    resetCounts();
    await runNext(id);
    expect(d1.queries).toBeLessThanOrEqual(50);
    expect(d1.rowsRead / d1.queries).toBeLessThan(10_000);
    await abortAllDurableObjects();
  } while (await alarmOf(id));
  expect(await countByState(id)).toEqual([{ state: "retry", n: 100_000 }]);
});

test.each([
  ["skipped", "POST", "/enable", { backlog: "skip" }, 1],
  ["deleted", "DELETE", "", undefined, 0],
])("none of a large backlog that is %s gets sent", async (_, method, action, body, later) => {
  const shop = await tenant();
  const { id, host, path } = await shop.endpoint();
  await shop.post(`${path}/disable`);
  await seed(shop, id, 4500, "queued");
  await seed(shop, id, 1500, "retry");
  await shop.call(method, path + action, body);
  await shop.publish();
  await settle();
  expect(host.requests).toHaveLength(later);
  expect((await countByState(id))[0]).toEqual({ state: "canceled", n: 6000 });
});

test("a resend of a delivery that waits in the page being sent sends it once", async () => {
  const shop = await tenant();
  const { host } = await shop.endpoint(async (_, { requests }) => {
    if (requests.length === 1)
      await shop.post(`/v1/deliveries/${(await shop.deliveries())[0].id}/resend`);
    return 200;
  });
  const ids = await shop.publishMany(2);
  await settle();
  expect(host.ids()).toEqual(ids);
});

test.each([
  ["queued", "enable", { backlog: "skip" }, "resend", "delivered"],
  ["exhausted", "recover", { since: "2000-01-01T00:00:00Z" }, "cancel", "canceled"],
])(
  "a bulk change of %s deliveries doesn't undo a later change to one",
  async (state, bulk, body, action, status) => {
    const shop = await tenant();
    const { id, path } = await shop.endpoint();
    await shop.post(`${path}/disable`);
    await seed(shop, id, 2500, state);
    await shop.post(`${path}/${bulk}`, body);
    const [delivery] = (await shop.get("/v1/deliveries?limit=1&status=pending")).data;
    await shop.post(`/v1/deliveries/${delivery.id}/${action}`);
    await settle();
    expect((await shop.get(`/v1/deliveries/${delivery.id}`)).status).toBe(status);
  },
);
