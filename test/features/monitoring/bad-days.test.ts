import { abortAllDurableObjects } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { beforeEach, expect, test } from "vitest";
import { DAY, HOUR, iso, MINUTE } from "../../../src/lib/time.js";
import { account, admin, expectProblem, keyFor, noticesAbout, tenant } from "../../support/api.js";
import { advance, cron, settle, skip } from "../../support/clock.js";
import { failOnce, failShard, seed } from "../../support/d1.js";
import { mailbox, setEnv } from "../../support/env.js";
import { network } from "../../support/network.js";
import { finish, move, tenantIn, useShards } from "../../support/shards.js";

beforeEach(() => useShards());

const monitor = () => keyFor({ kind: "platform", environment: "test", scopes: ["monitor:read"] });
const problems = async () =>
  (await admin.call("GET", "/v1/admin/health")).body.problems.map(({ code }) => code);

async function metric(line) {
  const { text } = await (await monitor()).call("GET", "/metrics");
  return Number(
    text
      .split("\n")
      .find((one) => one.startsWith(`${line} `))
      .split(" ")[1],
  );
}

test("the operator's notices are no published events, and a move at once counts nothing twice", async () => {
  const totals = async () => {
    await cron();
    const { text } = await admin.call("GET", "/metrics");
    const sum = (name) =>
      [...text.matchAll(new RegExp(`^recado_${name}_total\\{.*"live".*\\} (\\d+)$`, "gm"))].reduce(
        (all, [, count]) => all + Number(count),
        0,
      );
    return [sum("events"), sum("attempts")];
  };
  const [events, attempts] = await totals();
  const shop = await tenantIn("SHARD_3", { policy: { retry_schedule: [] } });
  await shop.endpoint(500);
  await shop.publishMany(100);
  await settle();
  expect((await noticesAbout(shop)).length).toBeGreaterThan(0);
  expect(await totals()).toEqual([events + 100, attempts + 100]);
  // These are gathered by no round before the tenant leaves.
  await shop.publishMany(31);
  await settle();
  await move(shop, "DB");
  expect(await totals()).toEqual([events + 131, attempts + 131]);
  await shop.publishMany(2);
  await settle();
  await move(shop, "SHARD_3");
  expect(await totals()).toEqual([events + 133, attempts + 133]);
  await admin.delete(`/v1/tenants/${shop.id}`);
  await cron();
});

test("metrics count by shard and environment, and neither pruning nor a move lowers or doubles them", async () => {
  const shop = await tenantIn("SHARD_1", { policy: { retention_days: 1, retry_schedule: [] } });
  await shop.endpoint();
  await shop.endpoint(500);
  await shop.post(`${(await shop.endpoint()).path}/disable`);
  await shop.publishMany(3);
  await settle();
  const read = (shard) =>
    Promise.all(
      [
        ["events_total"],
        ["attempts_total", ',outcome="success"'],
        ["attempts_total", ',outcome="http_status"'],
        ["response_seconds_count"],
      ].map(([name, more = ""]) =>
        metric(`recado_${name}{shard="${shard}",environment="live"${more}}`),
      ),
    );
  for (let run = 0; run < 2; run++) await cron();
  expect(await read("SHARD_1")).toEqual([3, 3, 3, 6]);
  expect(await metric('recado_deliveries_pending{shard="SHARD_1",environment="live"}')).toBe(3);
  expect(await metric('recado_endpoints{shard="SHARD_1",environment="live",state="failing"}')).toBe(
    1,
  );
  expect((await admin.call("GET", "/metrics")).text).not.toContain(shop.id);
  skip(4 * HOUR);
  await cron();
  await move(shop, "SHARD_2");
  for (let day = 0; day < 5; day++, skip(DAY)) await cron();
  expect(await shop.all("/v1/events")).toEqual([]);
  expect([await read("SHARD_1"), await read("SHARD_2")]).toEqual([
    [3, 3, 3, 6],
    [0, 0, 0, 0],
  ]);
});

test("a wrong SECRETS_KEY shows in the health and among the failing endpoints, until it is mended", async () => {
  const shop = await tenant({ name: "Loja" });
  const { id } = await shop.endpoint();
  await cron();
  expect(await (await monitor()).get("/v1/admin/health")).toEqual({ status: "ok", problems: [] });
  const { SECRETS_KEY } = env;
  setEnv({ SECRETS_KEY: "another-key-of-the-right-length-012345" });
  await abortAllDurableObjects();
  await shop.publish();
  await settle();
  await cron();
  expect(await admin.call("GET", "/v1/admin/health")).toMatchObject({
    status: 503,
    body: { status: "degraded" },
  });
  expect(await problems()).toContain("secret");
  const listed = async () =>
    (await admin.get("/v1/admin/endpoints?failing=true&environment=live")).data.filter(
      (one) => one.id === id,
    );
  expect(await listed()).toMatchObject([
    { tenant_name: "Loja", fault: "secret", pending: 1, last_error: null },
  ]);

  setEnv({ SECRETS_KEY });
  await advance(MINUTE);
  await cron();
  expect([await problems(), await listed()]).toEqual([[], []]);
});

test("so do a resolver that is down, late deliveries, a stalled keeper, and a shard that is down or filling", async () => {
  const shop = await tenant();
  await shop.endpoint();
  skip(MINUTE);
  network.resolverDown = true;
  await shop.publish();
  await advance(6 * MINUTE);
  expect(new Set(await problems())).toEqual(new Set(["upkeep_stalled"]));
  await cron();
  expect(await problems()).toEqual(["resolver", "deliveries_late"]);
  network.resolverDown = false;
  await advance(MINUTE);
  await cron();
  const end = failShard("SHARD_3");
  expect(await problems()).toEqual(["shard_unreachable"]);
  expect(await metric('recado_shard_up{shard="SHARD_3"}')).toBe(0);
  end();
  setEnv({ SHARD_LIMIT_MB: 0.001 });
  expect(await problems()).toContain("storage_full");
});

test("merchants who are back after an outage are recovered in one job, with an exact count and an end", async () => {
  const since = iso(Date.now());
  const policy = { retry_schedule: [], disable_after_failures: 1, disable_after_seconds: 60 };
  const shops = [
    await tenant({ policy }),
    await tenant({ policy: { retry_schedule: [86_400] } }),
    await tenant(),
  ];
  const [disabled, waiting, manual] = [
    await shops[0].endpoint(503),
    await shops[1].endpoint(503),
    await shops[2].endpoint(503),
  ];
  await shops[2].post(`${manual.path}/disable`);
  await seed(shops[2], manual.id, 2500, "exhausted");
  for (const shop of shops) await shop.publishMany(2);
  await advance(2 * MINUTE);
  expect(await shops[1].deliveries("failing=true&event_type=order.paid")).toHaveLength(2);
  expect(await shops[1].deliveries("event_type=order.created")).toEqual([]);
  expect(await shops[2].deliveries("failing=false")).toHaveLength(2);
  for (const { host } of [disabled, waiting, manual])
    Object.assign(host, { answer: 200, requests: [] });

  const request = { environment: "live", since, enable: true };
  expect(await admin.post("/v1/admin/recover", { ...request, dry_run: true })).toEqual({
    matched: 2504,
    endpoints_to_enable: 1,
  });
  const job = await admin.post("/v1/admin/recover", request);
  failOnce(/INSERT INTO bulk_changes/, "after");
  expect(await finish(job)).toMatchObject({
    kind: "recovery",
    status: "finished",
    matched: 2504,
    done: 2504,
  });
  await settle();
  expect([disabled, waiting, manual].map(({ host }) => host.requests.length)).toEqual([2, 2, 0]);
  expect(
    (await shops[0].get(`/v1/audit?target_id=${disabled.id}`)).data.map(
      ({ action, actor }) => `${action} ${actor.kind}`,
    ),
  ).toEqual(["endpoint.enabled admin", "endpoint.disabled recado", "endpoint.created key"]);
});

test("events that a wrong filter missed are sent once, in order, also across a move", async () => {
  const shop = await tenantIn("SHARD_1");
  const { path, host } = await shop.endpoint(200, { event_types: ["order.payed"] });
  await shop.publish();
  skip(HOUR);
  const request = { since: iso(Date.now()), missing: true };
  const missed = [];
  for (let batch = 0; batch < 3; batch++) missed.push(...(await shop.publishMany(80)));
  await shop.publish({ type: "user.left" });
  await shop.patch(path, { event_types: ["order.*"] });
  const { id } = await shop.publish();
  await settle();
  expect(await shop.post(`${path}/recover`, { ...request, dry_run: true })).toMatchObject({
    matched: 240,
    job_id: null,
  });
  const { job_id, done } = await shop.post(`${path}/recover`, request);
  await move(shop, "SHARD_2");
  expect([done, await finish({ id: job_id })]).toMatchObject([false, { matched: 240, done: 240 }]);
  await settle();
  expect(host.ids()).toEqual([id, ...missed]);
  expect((await admin.get(`/v1/admin/deliveries?event_id=${id}`)).data).toMatchObject([
    { tenant_id: shop.id, environment: "live" },
  ]);
});

test("an endpoint that starts to fail is reported after an hour, and again when it recovers", async () => {
  const box = mailbox();
  const shop = await tenant({ contact_email: "loja@example.com" });
  const { host } = await shop.endpoint(500);
  const since = iso(Date.now());
  await shop.publishMany(2);
  await advance(HOUR - MINUTE);
  expect(await noticesAbout(shop)).toEqual([]);
  await advance(MINUTE);
  host.answer = 200;
  await advance(DAY);
  expect(await noticesAbout(shop)).toMatchObject(
    ["failing", "recovered"].map((what) => ({
      type: `endpoint.${what}`,
      data: { failing_since: since },
    })),
  );
  expect(box.sent.map(({ subject }) => subject.replace(/.* are /, ""))).toEqual([
    "failing",
    "arriving again",
  ]);
});

test.each([
  ["key", (id) => account(id)],
  [
    "endpoint",
    (id) =>
      admin.post(
        "/v1/endpoints",
        { url: "https://example.com/" },
        { "recado-tenant": id, "recado-environment": "live" },
      ),
  ],
  [
    "event",
    (id) =>
      admin.post(
        "/v1/events",
        { type: "a", data: {} },
        { "recado-tenant": id, "recado-environment": "live" },
      ),
  ],
])("a test key can't change a tenant that has a live %s", async (what, goLive) => {
  const key = await keyFor({ kind: "platform", environment: "test", scopes: ["tenants:write"] });
  const path = `/v1/tenants/with-${what}`;
  await key.put(path, { name: "First" });
  await key.put(path, { name: "Second" });
  await goLive(`with-${what}`);
  for (const change of [{ policy: { retention_days: 1 } }, { profile: "loja" }, { name: null }]) {
    expectProblem(await key.call("PUT", path, change), 403, "forbidden", "live");
  }
  expect(await key.put(path, { name: "Second", policy: { jitter: null } })).toMatchObject({
    policy: { retention_days: 30 },
  });
});
