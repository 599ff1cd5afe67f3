import { env } from "cloudflare:workers";
import { afterEach, expect, test, vi } from "vitest";
import { DAY, HOUR, iso, MINUTE, SECOND } from "../../../src/lib/time.js";
import { account, admin, expectProblem, keyFor, tenant } from "../../support/api.js";
import { advance, alarmOf, cron, runKeepers, settle, skip, watched } from "../../support/clock.js";
import { d1, failShard, seed } from "../../support/d1.js";
import { restoreEnv } from "../../support/env.js";
import { network } from "../../support/network.js";
import { move, tenantIn, useShards } from "../../support/shards.js";
import { shown, signedIn } from "../../support/visitor.js";

const pause = (environment = "live") => admin.post("/v1/admin/pause", { environment });
const resume = (environment = "live") => admin.post("/v1/admin/resume", { environment });

afterEach(async () => {
  Object.assign(d1, { fault: null, stall: null });
  restoreEnv();
  useShards();
  await resume();
  await runKeepers();
});

test("a paused environment accepts events, and sends them in order once it is resumed", async () => {
  const shop = await tenant();
  const endpoint = await shop.endpoint();
  const since = iso(Date.now());
  expect(await pause()).toEqual({ environment: "live", paused: true, since });
  const ids = await shop.publishMany(3);
  const tested = await shop.post(`${endpoint.path}/test`);
  await advance(HOUR);
  await cron();
  await settle();

  expect(await pause()).toEqual({ environment: "live", paused: true, since });
  expect(endpoint.host.requests).toEqual([]);
  expect(await alarmOf(endpoint.id)).toBeNull();
  expect(await shop.get(`${endpoint.path}/inspect`)).toMatchObject({
    state: "waiting",
    waiting_for: "paused",
    pending: 4,
  });
  expect((await admin.call("GET", "/v1/admin/health")).body).toMatchObject({
    status: "degraded",
    problems: [{ code: "paused", detail: expect.stringContaining("live") }],
  });
  expect((await admin.call("GET", "/metrics")).text).toContain(
    'recado_paused{environment="live"} 1',
  );

  expect(await resume()).toEqual({ environment: "live", paused: false, since: null });
  await resume();
  await settle();
  expect(endpoint.host.ids()).toEqual([tested.event_id, ...ids]);
  expect((await shop.deliveries()).map(({ attempt_count }) => attempt_count)).toEqual([1, 1, 1, 1]);
  await cron();
  expect(await admin.get("/v1/admin/health")).toEqual({ status: "ok", problems: [] });
  expect((await admin.get("/v1/admin/audit?target_id=live")).data).toMatchObject([
    { action: "environment.resumed", environment: "live", actor: { kind: "admin" } },
    { action: "environment.paused" },
  ]);
});

test("the other environment and the operator's own tenant go on", async () => {
  const sandbox = await account((await tenant()).id, "test");
  const operator = await account("_operator");
  const endpoints = [await sandbox.endpoint(), await operator.endpoint()];
  await pause();
  await sandbox.publish();
  await operator.post(`${endpoints[1].path}/test`);
  await settle();
  expect(endpoints.map(({ host }) => host.requests.length)).toEqual([1, 1]);
  await operator.delete(endpoints[1].path);
});

test("only the admin pauses, and must name the environment", async () => {
  const platform = await keyFor({ kind: "platform", scopes: ["tenants:write", "webhooks:write"] });
  for (const path of ["/v1/admin/pause", "/v1/admin/resume"]) {
    expectProblem(await platform.call("POST", path, { environment: "live" }), 403, "forbidden");
    expectProblem(await admin.call("POST", path, {}), 400, "invalid_request", "environment");
  }
});

test("a backlog that is being sent stops within 5 s", async () => {
  const shop = await tenant();
  let pausedAt;
  const endpoint = await shop.endpoint(async () => {
    if (!pausedAt)
      await env.DB.exec(`INSERT INTO pauses VALUES ('live', ${Date.now()}, NULL, NULL)`);
    pausedAt ??= Date.now();
    skip(SECOND / 4);
    return 200;
  });
  await shop.publishMany(40);
  await advance(MINUTE);
  expect(endpoint.host.requests.at(-1).at - pausedAt).toBeLessThanOrEqual(5 * SECOND);
  await resume();
  await settle();
  expect(endpoint.host.requests).toHaveLength(40);
});

test("a request that waited on a slow look-up doesn't start in a pause that began meanwhile", async () => {
  const shop = await tenant();
  const endpoint = await shop.endpoint();
  skip(HOUR);
  const answer = vi.fn(async () => {
    await env.DB.exec(`INSERT OR IGNORE INTO pauses VALUES ('live', ${began}, NULL, NULL)`);
    skip(3 * SECOND);
    return Response.json({ Status: 0, Answer: [{ type: 1, TTL: 300, data: "93.184.216.34" }] });
  });
  const began = Date.now();
  network.zones.set(endpoint.host.hostname, { answer });
  await shop.publish();
  await settle();
  expect(answer).toHaveBeenCalled();
  expect(endpoint.host.requests).toEqual([]);
});

test("nor does one whose question about a pause was slow to be answered", async () => {
  const shop = await tenant();
  const endpoint = await shop.endpoint();
  skip(HOUR);
  const address = { Status: 0, Answer: [{ type: 1, TTL: 300, data: "93.184.216.34" }] };
  network.zones.set(endpoint.host.hostname, {
    answer() {
      skip(3 * SECOND);
      return Response.json(address);
    },
  });
  // The answer, that there is no pause, is on its way while one begins.
  const pausing = vi.fn(async () => {
    d1.afterQuery = null;
    await env.DB.exec(`INSERT OR IGNORE INTO pauses VALUES ('live', ${Date.now()}, NULL, NULL)`);
    skip(6 * SECOND);
  });
  d1.afterQuery = (sql) => sql.includes("pauses") && !sql.includes("endpoints") && pausing();
  await shop.publish();
  await settle();
  expect(pausing).toHaveBeenCalled();
  expect(endpoint.host.requests).toEqual([]);
});

test("time spent paused brings a failing endpoint no closer to being disabled", async () => {
  const policy = {
    disable_after_seconds: 600,
    disable_after_failures: 1,
    retry_schedule: [60, 9999],
  };
  const shop = await tenant({ policy });
  const endpoint = await shop.endpoint(500);
  await shop.publish();
  await advance(10 * SECOND);
  const { disable_at } = await shop.get(`${endpoint.path}/inspect`);
  await pause();
  await advance(DAY);
  await cron();
  await resume();
  await settle();

  expect(await shop.get(`${endpoint.path}/inspect`)).toMatchObject({
    disable_at: iso(Date.parse(disable_at) + DAY),
    consecutive_failures: 2,
  });
  await advance(10 * MINUTE);
  expect(await shop.get(endpoint.path)).toMatchObject({ status: "disabled" });
});

test("retention cancels nothing during a pause, and doesn't count it afterwards", async () => {
  const shop = await tenant({ policy: { retention_days: 1, retry_schedule: [60] } });
  const endpoint = await shop.endpoint();
  await shop.post(`${endpoint.path}/disable`);
  await shop.publish();
  const statusAfter = async (ms) => {
    skip(ms);
    await cron();
    return (await shop.deliveries())[0].status;
  };
  await pause();
  expect(await statusAfter(10 * DAY)).toBe("pending");
  await resume();
  expect(await statusAfter(DAY + HOUR)).toBe("pending");
  expect(await statusAfter(DAY + HOUR)).toBe("canceled");
});

test("a resume starts a few endpoints at a time", async () => {
  const shop = await tenant();
  const endpoints = [];
  while (endpoints.length < 7) endpoints.push(await shop.endpoint());
  await pause();
  for (const { id } of endpoints) await seed(shop, id, 10, "queued");
  watched.clear();
  const held = async () => {
    const all = await Promise.all(endpoints.map(({ path }) => shop.get(`${path}/inspect`)));
    return all.filter(({ waiting_for }) => waiting_for === "paused").length;
  };
  await resume();
  await runKeepers();
  // Earlier tests' endpoints may take some of the first five places.
  const heldAtFirst = await held();
  expect(heldAtFirst).toBeGreaterThanOrEqual(2);
  await advance(250);
  expect(await held()).toBe(heldAtFirst - 1);
  await advance(SECOND);
  expect(await held()).toBe(0);
  await admin.delete(`/v1/tenants/${shop.id}`);
});

test("endpoints whose retries are not yet due make a resume no slower", async () => {
  // Earlier tests leave backlogs in the live environment.
  const shop = await account((await tenant({ policy: { retry_schedule: [3600] } })).id, "test");
  for (let count = 0; count < 12; count++) await shop.endpoint(500);
  await shop.publish();
  await settle();
  await pause("test");
  const { path } = await shop.endpoint();
  await resume("test");
  await runKeepers();
  expect(await shop.get(`${path}/inspect`)).toMatchObject({ waiting_for: null });
  await admin.delete(`/v1/tenants/${shop.id}`);
});

test("a pause holds in every shard, through a move, and in a shard that is bound later", async () => {
  useShards();
  const shop = await tenantIn("SHARD_1");
  const endpoint = await shop.endpoint();
  await pause();
  await shop.publish();
  await move(shop, "SHARD_2");
  useShards(4);
  const late = await tenantIn("SHARD_4");
  const lateEndpoint = await late.endpoint();
  await late.publish();
  await settle();
  const sent = () => [endpoint, lateEndpoint].map(({ host }) => host.requests.length);
  expect(sent()).toEqual([0, 0]);
  await resume();
  await settle();
  expect(sent()).toEqual([1, 1]);
  await move(late, "DB");
});

test("a pause that a shard doesn't hear is a 503 that names it, and reaches it later", async () => {
  useShards();
  const [shop, neighbour] = [await tenantIn("SHARD_1"), await tenantIn("SHARD_2")];
  const endpoints = [await shop.endpoint(), await neighbour.endpoint()];
  const mend = failShard("SHARD_1");
  const refused = await admin.call("POST", "/v1/admin/pause", { environment: "live" });
  mend();
  expectProblem(refused, 503, "storage_unavailable", "SHARD_1");
  await neighbour.publish();
  await settle();
  await cron();
  await shop.publish();
  await settle();
  expect(endpoints.flatMap(({ host }) => host.requests)).toEqual([]);
});

test.each([
  ["en", "Live is paused.", "Sending is paused for now.", "has been paused since"],
  ["pt-BR", "Produção está em pausa.", "Os envios estão em pausa", "está em pausa desde"],
])(
  "the operator pauses on its screen, and merchants are told, in %s",
  async (language, report, banner, problem) => {
    useShards();
    const shop = await tenant();
    const headers = { "accept-language": language };
    const [operator, merchant] = [
      await signedIn(admin.key, headers),
      await signedIn(shop.key, headers),
    ];
    const page = "/dashboard/admin/incidents/pause";
    const merchantSees = async () => shown((await merchant.get(merchant.home)).text);
    expect((await merchant.post(`${page}/live/pause`)).status).toBe(404);

    await operator.post(`${page}/live/pause`);
    expect(shown((await operator.get(page)).text)).toContain(report);
    expect(shown((await operator.get(operator.home)).text)).toContain(problem);
    expect(await merchantSees()).toContain(banner);
    await operator.post(`${page}/live/resume`);
    expect(await merchantSees()).not.toContain(banner);
  },
);
