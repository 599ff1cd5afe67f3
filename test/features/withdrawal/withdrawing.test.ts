import { beforeEach, expect, test, vi } from "vitest";
import { DAY, HOUR, iso, MINUTE, SECOND } from "../../../src/lib/time.js";
import { account, admin, expectProblem, tenant } from "../../support/api.js";
import { advance, runKeepers, settle, skip, until } from "../../support/clock.js";
import { d1, failOnce, failQueries, failShard, rows, seed } from "../../support/d1.js";
import { setEnv } from "../../support/env.js";
import {
  everythingStored,
  finish,
  shardOf,
  startMove,
  tenantIn,
  useShards,
} from "../../support/shards.js";

const since = "2000-01-01T00:00:00Z";
const period = () => ({
  type: "order.paid",
  since: iso(Date.now() - MINUTE),
  until: iso(Date.now() + HOUR),
});
const echo =
  (status) =>
  ({ body }) =>
    new Response(body, { status });
const personal = (name) => ({ reference: `ref-${name}`, data: { customer: `data-${name}` } });
const idsOf = async (shop, query = "") =>
  (await shop.all(`/v1/events${query}`)).map(({ id }) => id);

beforeEach(() => useShards());

async function expectErased(name) {
  const stored = await everythingStored();
  expect([stored.includes(`ref-${name}`), stored.includes(`data-${name}`)]).toEqual([false, false]);
}

test("a withdrawn event is stopped and erased, and nothing brings it back", async () => {
  const shop = await tenant();
  const [done, failing, off] = [
    await shop.endpoint(echo(200)),
    await shop.endpoint(echo(500)),
    await shop.endpoint(),
  ];
  await shop.post(`${off.path}/disable`);
  const key = { "idempotency-key": "k" };
  await shop.publish({ id: "wrong", ...personal("ana") }, key);
  await settle();
  await shop.publish({ id: "right" });
  for (let repeat = 0; repeat < 2; repeat++) {
    expect(await shop.post("/v1/events/wrong/withdraw")).toEqual({ id: "wrong", withdrawn: true });
  }
  await expectErased("ana");
  expectProblem(await shop.call("GET", "/v1/events/wrong"), 410, "event_withdrawn");
  expect([await idsOf(shop), await idsOf(shop, "?starting_after=wrong")]).toEqual([
    ["right"],
    ["right"],
  ]);
  for (const [fields, headers] of [[{ id: "wrong" }], [{}, key]]) {
    const again = await shop.call(
      "POST",
      "/v1/events",
      { type: "other", data: {}, ...fields },
      headers,
    );
    expectProblem(again, 409, "event_withdrawn");
  }

  const deliveries = await shop.deliveries("event_id=wrong");
  expect(deliveries.map((one) => `${one.status} ${one.withdrawn}`).sort()).toEqual([
    "canceled true",
    "canceled true",
    "delivered true",
  ]);
  for (const { id } of deliveries)
    expectProblem(await shop.call("POST", `/v1/deliveries/${id}/resend`), 409, "event_withdrawn");
  await shop.post(`${off.path}/enable`);
  const late = await shop.endpoint();
  for (const { path } of [done, failing, off, late]) {
    await shop.post(`${path}/recover`, {
      since,
      statuses: ["canceled", "delivered"],
      missing: true,
    });
  }
  await advance(DAY);
  const sent = [done, failing, off, late].map(
    ({ host }) => host.ids().filter((id) => id === "wrong").length,
  );
  expect(sent).toEqual([1, 1, 0, 0]);
});

test("with a request in flight, the rest of the page stays unsent and the late answer is not kept", async () => {
  const shop = await tenant();
  const { host } = await shop.endpoint(async (request) => {
    for (const id of ["first", "second"]) await shop.post(`/v1/events/${id}/withdraw`);
    return echo(500)(request);
  });
  for (const id of ["first", "second"]) await shop.publish({ id, ...personal("bia") });
  await advance(HOUR);
  expect(host.ids()).toEqual(["first"]);
  expect(await shop.deliveries("event_id=first")).toMatchObject([
    { status: "canceled", attempts: [{ status_code: 500, response_body: null }] },
  ]);
  await expectErased("bia");
});

test("a late failure never queues a withdrawn delivery again, even at its own revision", async () => {
  const shop = await tenant();
  const { id, host } = await shop.endpoint(async () => {
    await shop.post("/v1/events/late/withdraw");
    // A database that was restored to an earlier time can reach the attempt's revision this way.
    await rows("UPDATE deliveries SET revision = 0 WHERE endpoint_id = ?", id);
    return 500;
  });
  await shop.publish({ id: "late" });
  await advance(HOUR);
  expect(host.requests).toHaveLength(1);
  expect(await shop.deliveries()).toMatchObject([{ status: "canceled", attempt_count: 1 }]);
});

test("an outcome that D1 refused keeps no response on its dispatcher's disk", async () => {
  const shop = await tenant();
  await shop.endpoint(echo(200));
  await shop.publish({ id: "e", ...personal("dora") });
  const mend = failQueries(/INTO attempt_stats/, "before");
  await settle();
  await shop.post("/v1/events/e/withdraw");
  await expectErased("dora");
  mend();
  await advance(MINUTE);
  expect(await shop.deliveries()).toMatchObject([{ attempts: [{ status_code: 200 }] }]);
});

test("it is a 503 until the dispatchers confirm", async () => {
  const shop = await tenant();
  await shop.endpoint();
  await shop.publish({ id: "e" });
  setEnv({
    ENDPOINTS: { getByName: () => ({ refresh: () => Promise.reject(new Error("reset")) }) },
  });
  for (let repeat = 0; repeat < 2; repeat++)
    expectProblem(await shop.call("POST", "/v1/events/e/withdraw"), 503, "dispatcher_unavailable");
});

test.each([1, 2])("during a move, ahead of its page %i, no copy keeps the data", async (page) => {
  const shop = await tenantIn("SHARD_1");
  await shop.publish({ id: "e", ...personal("caio") });
  let [pages, seen] = [0, []];
  d1.stall = async (sql) => {
    if (!/UPDATE transits SET step = \?/.test(sql) || ++pages < page) return;
    if (pages === page) await shop.post("/v1/events/e/withdraw");
    seen.push((await everythingStored()).includes("caio"));
  };
  expect(await finish(await startMove(shop, "SHARD_2"))).toMatchObject({ status: "finished" });
  expect(new Set(seen)).toEqual(new Set([false]));
  expectProblem(await shop.call("GET", "/v1/events/e"), 410, "event_withdrawn");
});

test("a bug's events are withdrawn across tenants, counted exactly through a lost answer and an outage", async () => {
  const shops = [];
  for (let count = 0; count < 7; count++) shops.push(await tenant());
  const sandbox = await account(shops[0].id, "test");
  for (const shop of shops) await shop.publish({ id: "earlier" });
  skip(HOUR);
  const { id, path, host } = await shops[0].endpoint();
  await shops[0].post(`${path}/disable`);
  await seed(shops[0], id, 450, "queued");
  for (const shop of [...shops, sandbox]) {
    await shop.publish({ id: "wrong" });
    await shop.publish({ id: "other", type: "order.created" });
  }
  const request = { environment: "live", ...period() };
  expect(await admin.post("/v1/admin/withdraw", { ...request, dry_run: true })).toEqual({
    matched: 457,
  });
  const job = await admin.post("/v1/admin/withdraw", request);
  expect(job).toMatchObject({ kind: "withdrawal", status: "running", matched: 457, done: 0 });
  skip(1);
  await shops[1].publish({ id: "mended" });

  const shards = await Promise.all(shops.map(shardOf));
  const elsewhere = shards.filter((shard) => shard !== shards[0]).length;
  const end = failShard(shards[0]);
  await runKeepers();
  end();
  expect(await admin.get(`/v1/jobs/${job.id}`)).toMatchObject({
    status: "running",
    done: elsewhere,
  });
  expect(elsewhere).toBeGreaterThan(0);
  failOnce(/INSERT INTO job_tallies/, "after");
  expect(await finish(job)).toMatchObject({ status: "finished", matched: 457, done: 457 });
  expect(await Promise.all([shops[0], shops[1], sandbox].map((shop) => idsOf(shop)))).toEqual([
    ["earlier", "other"],
    ["earlier", "other", "mended"],
    ["wrong", "other"],
  ]);
  await shops[0].post(`${path}/enable`);
  await settle();
  expect(host.ids()).toEqual(["other"]);
});

test("a shard that hangs is waited for once, and the other shards' tenants go on", async () => {
  const request = { environment: "live", ...period(), tenant_ids: [] };
  for (let count = 0; count < 12; count++) {
    const shop = await tenantIn(count === 0 || count === 5 ? "SHARD_1" : "SHARD_2");
    request.tenant_ids.push(shop.id);
    await shop.publish();
  }
  skip(1);
  const job = await admin.post("/v1/admin/withdraw", request);

  const [timers, cleared] = ["setTimeout", "clearTimeout"].map((name) =>
    vi.spyOn(globalThis, name),
  );
  const waits = () =>
    timers.mock.calls.filter(
      ([, delay], index) =>
        delay === 10 * SECOND &&
        !cleared.mock.calls.flat().includes(timers.mock.results[index].value),
    );
  let hung = 0;
  d1.stall = async (sql, name) => {
    if (name !== "SHARD_1" || !sql.includes("job_tallies")) return;
    hung++;
    // The step's other tenants have their answers, and then this one's time runs out.
    await until(() => waits().length === 1);
    waits()[0][0]();
    throw new Error("too late");
  };
  await runKeepers();
  d1.stall = null;
  expect([hung, await admin.get(`/v1/jobs/${job.id}`)]).toMatchObject([
    1,
    { status: "running", done: 10, detail: "a database did not answer in time" },
  ]);
  expect(await finish(job)).toMatchObject({ status: "finished", done: 12 });
});

test("a customer is erased by reference, from the job and the audit too", async () => {
  const [shop, stranger] = [await tenant(), await tenant()];
  await shop.endpoint(echo(200));
  await shop.publishMany(3, personal("dora"));
  await shop.publish({ id: "kept", reference: "other" });
  await settle();
  const job = await shop.post("/v1/events/withdraw", { reference: "ref-dora" });
  await runKeepers();
  expect(await shop.get(`/v1/jobs/${job.id}`)).toMatchObject({ status: "finished", done: 3 });
  for (const api of [stranger, await account(shop.id, "test")])
    expectProblem(await api.call("GET", `/v1/jobs/${job.id}`), 404, "not_found");
  expect(await idsOf(shop)).toEqual(["kept"]);
  await expectErased("dora");
});

test.each([
  [{}, "type: is required"],
  [{ type: "*", since }, "until: is required"],
  [{ type: "*", since: iso(DAY), until: iso(0) }, "until: must not be before since"],
  [{ reference: "r", since }, "since: can't be combined"],
  [{ reference: "r", tenant_ids: [] }, "tenant_ids"],
])("%j is refused, and never means everything", async (body, detail) => {
  expectProblem(
    await admin.call("POST", "/v1/admin/withdraw", { environment: "live", ...body }),
    400,
    "invalid_request",
    detail,
  );
});
