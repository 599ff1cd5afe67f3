import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/lib/time.js";
import { account, admin, expectProblem, keyFor } from "../../support/api.js";
import {
  advance,
  cron,
  deliverWake,
  runKeepers,
  settle,
  skip,
  until,
} from "../../support/clock.js";
import { d1, dump, failShard, seed } from "../../support/d1.js";
import { mailbox, setEnv } from "../../support/env.js";
import { logged } from "../../support/logs.js";
import {
  finish,
  move,
  shardOf,
  shardsHolding,
  startMove,
  tenantIn,
  useShards,
} from "../../support/shards.js";

const event = { type: "a.b", data: {} };

beforeEach(() => useShards(2));

/** All that the API shows of an account. */
async function everythingOf(shop) {
  const endpoints = await shop.all("/v1/endpoints");
  const stats = endpoints.map(({ id }) => shop.get(`/v1/endpoints/${id}/stats?interval=day`));
  const { shard, ...settings } = await admin.get(`/v1/tenants/${shop.id}`);
  return {
    settings,
    endpoints,
    events: await shop.all("/v1/events"),
    deliveries: await shop.deliveries(),
    stats: await Promise.all(stats),
  };
}

/** Runs `act` just ahead of the first query that matches. */
function before(pattern, act) {
  const hook = { fired: false };
  d1.stall = async (sql, name) => {
    if (!pattern.test(sql)) return;
    d1.stall = null;
    hook.fired = true;
    await act(name);
  };
  return hook;
}

const LEAVING = /SET shard = .*DELETE FROM copies/s;

test("everything carries over, from DB, between shards and back", async () => {
  const shop = await tenantIn("DB", {
    name: "Conceição",
    policy: { retry_schedule: [3600], jitter: 0 },
  });
  const sandbox = await account(shop.id, "test");
  const [healthy, failing] = [
    await shop.endpoint(),
    await shop.endpoint(500, { headers: { "x-a": "b" } }),
  ];
  await sandbox.endpoint();
  await sandbox.publish();
  await shop.publish({ id: "own", reference: "2207", data: { text: '"\\é😀'.repeat(20_000) } });
  await shop.publish({ id: "plain" }, { "idempotency-key": "first" });
  await shop.publish({ id: "plain" }, { "idempotency-key": "second" });
  await seed(shop, healthy.id, 1200, "delivered");
  await settle();
  const whole = [await everythingOf(shop), await everythingOf(sandbox)];

  for (const shard of ["SHARD_1", "SHARD_2", "SHARD_1", "DB"]) {
    expect(await move(shop, shard)).toMatchObject({ kind: "move", matched: 1203, done: 1203 });
    expect([await shardOf(shop), await shardsHolding(shop)]).toEqual([shard, [shard]]);
    expect([await everythingOf(shop), await everythingOf(sandbox)]).toEqual(whole);
  }
  expect(await dump("SHARD_2")).not.toContain("Conceição");
  for (const key of ["first", "second"]) {
    expect(await shop.publish({}, { "idempotency-key": key })).toMatchObject({
      id: "plain",
      replayed: true,
    });
  }
  failing.host.answer = 200;
  await advance(HOUR);
  expect(failing.host.ids()).toEqual(["own", "plain", "own", "plain"]);
  expect(failing.host.requests[3].headers).toMatchObject({ "x-a": "b", "webhook-attempt": "2" });
});

test("cursors go on, and those that pruning has overtaken stay expired", async () => {
  const shop = await tenantIn("SHARD_1", { policy: { retention_days: 2 } });
  await shop.post(`${(await shop.endpoint(200, { event_types: ["held"] })).path}/disable`);
  await shop.publish({ id: "held", type: "held" });
  await shop.publish({ id: "pruned" });
  skip(3 * DAY);
  await cron();
  const pollAfter = async (id) => {
    const { body } = await shop.call("GET", `/v1/events?starting_after=${id}`);
    return body.code ?? body.data.map((one) => one.id);
  };
  const kept = [];
  for (const shard of ["SHARD_2", "DB"]) {
    await move(shop, shard);
    kept.push((await shop.publish()).id);
    expect([await pollAfter("held"), await pollAfter("pruned")]).toEqual(["cursor_expired", kept]);
  }
});

test("what is written during the copy is copied too, in order", async () => {
  const shop = await tenantIn("SHARD_1");
  const { id, path } = await shop.endpoint();
  await shop.post(`${path}/disable`);
  await seed(shop, id, 1100, "queued");
  const oldest = (await shop.deliveries()).at(-1);
  let [pages, whole] = [0];
  d1.stall = async (sql) => {
    if (!/UPDATE transits SET step/.test(sql) || ++pages > 7) return;
    await shop.publish({ id: `during-${pages}` });
    await shop.post(`/v1/deliveries/${oldest.id}/${pages % 2 ? "cancel" : "resend"}`);
    await shop.patch(path, { description: `page ${pages}` });
    await admin.put(`/v1/tenants/${shop.id}`, { name: `page ${pages}` });
    if (pages === 4) await shop.endpoint(200, { event_types: ["none"] });
    if (pages === 7) whole = await everythingOf(shop);
  };
  await move(shop, "SHARD_2");
  expect(pages).toBeGreaterThan(7);
  expect(await everythingOf(shop)).toEqual(whole);
});

test("behind the fence writes get a 503 with Retry-After, reads work, and a cached tenant follows", async () => {
  const shop = await tenantIn("SHARD_1");
  const platform = await keyFor({ kind: "platform", scopes: ["events:write"] });
  const publish = () => platform.call("POST", "/v1/events", event, { "recado-tenant": shop.id });
  const { path, host } = await shop.endpoint();
  const answers = [];
  const hook = before(LEAVING, async () => {
    answers.push(await publish(), await shop.call("PATCH", path, { description: "x" }));
    answers.push(
      await admin.call("PUT", `/v1/tenants/${shop.id}`, { name: "x" }),
      await shop.call("GET", "/v1/events"),
    );
  });
  await move(shop, "SHARD_2");
  expect(hook.fired).toBe(true);
  expect(
    answers.map(({ status, body, headers }) => [status, body.code, headers.get("retry-after")]),
  ).toEqual([...Array(3).fill([503, "tenant_moving", "2"]), [200, undefined, null]]);
  const first = await publish();
  await move(shop, "DB");
  const second = await publish();
  await settle();
  expect(host.ids()).toEqual([first.body.id, second.body.id]);
});

test("a request that is open throughout a move is recorded in the new shard, and not repeated", async () => {
  const shop = await tenantIn("SHARD_1");
  let isMoved = false;
  const { id, host } = await shop.endpoint(async () => (await until(() => isMoved)) ?? 200, {
    max_in_flight: 2,
  });
  await shop.publish();
  const work = deliverWake(id);
  await until(() => host.open === 1);
  await move(shop, "SHARD_2");
  isMoved = true;
  await work;
  await advance(MINUTE);
  expect(host.requests).toHaveLength(1);
  expect(await shop.deliveries()).toMatchObject([{ status: "delivered", attempt_count: 1 }]);
});

test("so is one whose tenant left and came back, though its dispatcher was never told", async () => {
  const shop = await tenantIn("SHARD_1");
  let isBack = false;
  const { id, host } = await shop.endpoint(async () => (await until(() => isBack)) ?? 200);
  await shop.publish();
  const work = deliverWake(id);
  await until(() => host.open === 1);
  setEnv({ ENDPOINTS: { getByName: () => ({ wake: () => Promise.reject(new Error("lost")) }) } });
  for (const shard of ["SHARD_2", "SHARD_1"]) await move(shop, shard);
  isBack = true;
  await work;
  expect(logged("wake.lost").length).toBeGreaterThan(1);
  expect(host.requests).toHaveLength(1);
  expect(await shop.deliveries()).toMatchObject([{ status: "delivered", attempt_count: 1 }]);
});

test("owed mail, a streak and a recovery under way all carry over", async () => {
  const box = Object.assign(mailbox(), { down: true });
  const shop = await tenantIn("SHARD_1", { contact_email: "loja@example.com" });
  const { id, path } = await shop.endpoint(410);
  await shop.publish();
  await settle();
  await seed(shop, id, 5000, "exhausted");
  expect(await shop.post(`${path}/recover`, { since: "2000-01-01T00:00:00Z" })).toMatchObject({
    done: false,
  });
  await move(shop, "SHARD_2");
  expect(await shop.get(`${path}/inspect`)).toMatchObject({
    consecutive_failures: 1,
    pending: 5001,
  });
  box.down = false;
  skip(HOUR);
  await cron();
  expect(box.sent).toHaveLength(1);
});

test("a page that was stalled can't overwrite a later one, or come back after the move", async () => {
  const shop = await tenantIn("SHARD_1");
  const { path } = await shop.endpoint();
  const { batch } = Object.getPrototypeOf(env.DB);
  const firstPage = () =>
    batch.mock.calls.find(([all]) =>
      all.some(({ statement }) => /INSERT INTO endpoints/.test(statement)),
    )[0];
  const hook = before(/SET is_paused/, async () => {
    await shop.patch(path, { description: "newer" });
    before(LEAVING, () => expect(env.SHARD_2.batch(firstPage())).rejects.toThrow("superseded"));
  });
  await move(shop, "SHARD_2");
  expect([hook.fired, d1.stall]).toEqual([true, null]);
  await expect(env.SHARD_2.batch(firstPage())).rejects.toThrow("superseded");
  expect(await shop.get(path)).toMatchObject({ description: "newer" });
});

test("a move that can never finish behind its fence gives up, and leaves the tenant working", async () => {
  const shop = await tenantIn("SHARD_1");
  let isFenced = false;
  d1.fault = (sql) => {
    if (/SET is_paused/.test(sql)) isFenced = !isFenced;
    return isFenced && /UPDATE transits SET step/.test(sql) && "before";
  };
  expect(await finish(await startMove(shop, "SHARD_2"))).toMatchObject({ status: "failed" });
  expect(d1.faultsFired).toBe(10);
  await shop.publish();
});

test("a move whose new shard stays down rolls back, and its leftovers go when the shard is back", async () => {
  const shop = await tenantIn("SHARD_1");
  await seed(shop, (await shop.endpoint()).id, 1100, "delivered");
  let end;
  before(/SET is_paused/, () => (end = failShard("SHARD_2")));
  const job = await startMove(shop, "SHARD_2");
  await runKeepers();
  await shop.publish();
  expect(await finish(job)).toMatchObject({
    status: "failed",
    detail: expect.stringContaining("overloaded"),
  });
  end();
  await advance(2 * MINUTE);
  expect([await shardOf(shop), await shardsHolding(shop)]).toEqual(["SHARD_1", ["SHARD_1"]]);
  expect(await move(shop, "SHARD_2")).toMatchObject({ done: 1101 });
});

test.each([
  ["the copy", /UPDATE transits SET step/],
  ["the fence", LEAVING],
  ["the handover", /SET shard = .*UPDATE transits SET state/s],
])("a tenant that is deleted during %s is erased from both shards", async (_, pattern) => {
  const shop = await tenantIn("SHARD_1");
  await shop.endpoint();
  await shop.publish();
  const hook = before(pattern, () => admin.call("DELETE", `/v1/tenants/${shop.id}`));
  await finish(await startMove(shop, "SHARD_2"));
  await cron();
  expect(hook.fired).toBe(true);
  expectProblem(await admin.call("GET", `/v1/tenants/${shop.id}`), 404, "not_found");
  expect(await shardsHolding(shop)).toEqual([]);
});

describe("a move is refused, and changes nothing,", () => {
  test.each([
    ["to an unknown shard", "SHARD_9", () => {}, 400, "there are DB, SHARD_1, SHARD_2"],
    ["to its own shard", "SHARD_1", () => {}, 409, "there already"],
    [
      "to one that is unreachable",
      "SHARD_2",
      () => setEnv({ SHARD_2: env.DB }),
      409,
      "unreachable",
    ],
    ["to one without room", "SHARD_2", () => setEnv({ SHARD_LIMIT_MB: 0.1 }), 409, "no room"],
  ])("%s", async (_, shard, arrange, status, detail) => {
    const shop = await tenantIn("SHARD_1");
    const stored = await dump("SHARD_1");
    arrange();
    const { body } = await admin.call("POST", `/v1/tenants/${shop.id}/move`, { shard });
    expect(body).toMatchObject({ status, detail: expect.stringContaining(detail) });
    expect(await dump("SHARD_1")).toBe(stored);
  });

  test("at any point of another move", async () => {
    const shop = await tenantIn("SHARD_1");
    const answers = [];
    const job = await startMove(shop, "SHARD_2");
    let isAsking = false;
    d1.stall = async (sql) => {
      if (isAsking || !/UPDATE transits|is_paused = \?|DELETE FROM endpoints/.test(sql)) return;
      isAsking = true;
      answers.push(
        (await admin.call("POST", `/v1/tenants/${shop.id}/move`, { shard: "DB" })).body.detail,
      );
      isAsking = false;
    };
    await finish(job);
    expect(answers.length).toBeGreaterThan(5);
    expect([...new Set(answers)]).toEqual([expect.stringContaining("Another move")]);
  });

  test("for anyone but the admin, who alone sees its job", async () => {
    const shop = await tenantIn("SHARD_1");
    const platform = await keyFor({ kind: "platform", scopes: ["tenants:write", "webhooks:read"] });
    expectProblem(
      await platform.call("POST", `/v1/tenants/${shop.id}/move`, { shard: "DB" }),
      403,
      "forbidden",
    );
    const { id } = await move(shop, "DB");
    for (const api of [shop, platform])
      expectProblem(await api.call("GET", `/v1/jobs/${id}`), 404, "not_found");
  });
});
