import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/lib/time.js";
import { ALL_SCOPES, account, admin, expectProblem, keyFor, tenant } from "../../support/api.js";
import {
  ARCHIVING,
  archived,
  archivedIds,
  archivingTenant,
  failR2,
  letArchive,
  objectKeys,
  objectText,
  r2,
  useArchive,
} from "../../support/archive.js";
import { advance, cron, settle } from "../../support/clock.js";
import { rows } from "../../support/d1.js";
import { setEnv } from "../../support/env.js";
import { orderData } from "../../support/orders.js";

const idsInD1 = async (shop) => (await shop.all("/v1/events")).map(({ id }) => id);

async function cronAfter(ms) {
  await advance(ms);
  await cron();
}

async function archiveProblem() {
  const { body } = await admin.call("GET", "/v1/admin/health");
  return body.problems.find(({ code }) => code === "archive_failing")?.detail;
}

function unbind() {
  setEnv({ ARCHIVE: undefined });
  return useArchive;
}

async function metric(name) {
  const { text } = await admin.call("GET", "/metrics");
  return Number(new RegExp(`^${name}{.*} (\\d+)$`, "m").exec(text)?.[1]);
}

test("an event leaves D1 for the archive as polling and the list of deliveries showed it", async () => {
  const shop = await archivingTenant();
  await shop.endpoint();
  await shop.publish({ reference: "order-1", data: orderData(5000) });
  await settle();
  const [[event], deliveries] = [await shop.all("/v1/events"), await shop.deliveries()];
  await letArchive();

  expect([await shop.all("/v1/events"), await shop.deliveries()]).toEqual([[], []]);
  const { id, type, timestamp: created_at } = event;
  expect(await archived(shop)).toEqual([
    { id, type, reference: "order-1", created_at, event, deliveries },
  ]);
  expect(await objectKeys(shop)).toEqual([
    expect.stringMatching(/^tenant-\d+\/live\/2100\/01\/01\/seg_\w{32}\.jsonl\.gz$/),
  ]);
});

test("a body keeps its bytes, in the object and in the list", async () => {
  const shop = await archivingTenant();
  const { host } = await shop.endpoint();
  const data = `{\n "big": 12345678901234567890, "price": 1.10, "name": "Jo\\u00e3o \u2028 🧀"}`;
  await shop.post("/v1/events", `{"type":"order.paid","data":${data}}`);
  await letArchive();
  const [{ body }] = host.requests;
  expect(body).toContain("12345678901234567890");
  const [key] = await objectKeys(shop);
  expect(JSON.parse(await objectText(key)).body).toBe(body);
  expect((await shop.call("GET", "/v1/archive/events")).text).toContain(body);
});

test("each environment has its own archive, and tests are left out", async () => {
  const live = await archivingTenant();
  const [sandbox, other] = [await account(live.id, "test"), await archivingTenant()];
  await live.post(`${(await live.endpoint()).path}/test`);
  await live.publish({ id: "live" });
  await sandbox.publish({ id: "sandbox" });
  await letArchive();
  expect(await Promise.all([live, sandbox, other].map((shop) => archivedIds(shop)))).toEqual([
    ["live"],
    ["sandbox"],
    [],
  ]);
  expect(await live.deliveries()).toEqual([]);
});

test("a tenant with no archive_days never meets R2", async () => {
  useArchive();
  const shop = await tenant({ policy: { retention_days: 1 } });
  await shop.publish();
  await letArchive();
  expect([await idsInD1(shop), await archived(shop), await objectKeys(shop)]).toEqual([[], [], []]);
});

test("a quiet tenant's events wait a day past retention, and share a segment", async () => {
  const shop = await archivingTenant({ retention_days: 0.25 });
  for (let hour = 0; hour < 29; hour++) {
    await shop.publish({ id: `e${hour}` });
    await cronAfter(HOUR);
  }
  expect(await objectKeys(shop)).toEqual([]);
  await cronAfter(HOUR + MINUTE);
  expect(await objectKeys(shop)).toHaveLength(1);
  expect(await idsInD1(shop)).toEqual(["e25", "e26", "e27", "e28"]);
});

test("a busy tenant's full segments leave as soon as retention ends", async () => {
  const shop = await archivingTenant({ retention_days: 0.25 });
  const ids = await shop.publishMany(25, { data: orderData(100_000) });
  await cronAfter(6 * HOUR + MINUTE);
  expect(await objectKeys(shop)).toHaveLength(2);
  const left = await idsInD1(shop);
  expect(left.length).toBeLessThan(10);
  expect([...(await archivedIds(shop)).reverse(), ...left]).toEqual(ids);
});

test("a short retention cuts no retry short, and an exhausted delivery stays a week to be recovered", async () => {
  const shop = await archivingTenant({
    retention_days: 0.25,
    retry_schedule: [86_400, 86_400],
    jitter: 0,
  });
  const { host } = await shop.endpoint(500);
  await shop.publish({ id: "failing" });
  for (let hours = 0; hours < 7 * 24 - 6; hours += 6) await cronAfter(6 * HOUR);
  expect(host.requests).toHaveLength(3);
  expect(await shop.deliveries()).toMatchObject([{ status: "exhausted" }]);
  await cronAfter(DAY + 7 * HOUR);
  expect(await idsInD1(shop)).toEqual([]);
  expect(await archived(shop)).toMatchObject([
    { deliveries: [{ status: "exhausted", attempt_count: 3 }] },
  ]);
});

test("a shard that is filling archives at once what it would have held", async () => {
  const shop = await archivingTenant({ retry_schedule: [] });
  await shop.endpoint(500);
  await shop.publish({ id: "failed" });
  await letArchive();
  expect(await idsInD1(shop)).toEqual(["failed"]);
  const { meta } = await env.DB.prepare("SELECT 1").run();
  setEnv({ SHARD_LIMIT_MB: String(meta.size_after / 0.8e6) });
  await cronAfter(HOUR + MINUTE);
  expect([await idsInD1(shop), await archivedIds(shop)]).toEqual([[], ["failed"]]);
});

test("an event is hidden when its time is up, and its object goes with the segment's last", async () => {
  const shop = await archivingTenant({ archive_days: 5 });
  await shop.publish({ id: "first" });
  await advance(12 * HOUR);
  await shop.publish({ id: "second" });
  await letArchive();
  await cronAfter(2 * DAY + 12 * HOUR);
  expect([await archivedIds(shop), (await objectKeys(shop)).length]).toEqual([["second"], 1]);
  await cronAfter(12 * HOUR);
  await cronAfter(MINUTE);
  expect([await archivedIds(shop), await objectKeys(shop)]).toEqual([[], []]);
  expect(await rows("SELECT * FROM segments WHERE tenant_id = ?", shop.id)).toEqual([]);
});

test.each([
  [
    "removing archive_days",
    (shop) => admin.put(`/v1/tenants/${shop.id}`, { policy: { archive_days: null } }),
  ],
  ["erasing the tenant", (shop) => admin.delete(`/v1/tenants/${shop.id}`)],
])("%s deletes its objects, once R2 answers", async (_, end) => {
  const [shop, other] = [await archivingTenant(), await archivingTenant()];
  for (const one of [shop, other]) await one.publish({ id: "e" });
  await letArchive();
  const recover = failR2();
  await end(shop);
  for (const wait of [0, MINUTE, 2 * HOUR]) await cronAfter(wait);
  expect(await objectKeys(shop)).toHaveLength(1);
  expect(await archiveProblem()).toContain("still in R2");
  recover();
  for (const wait of [MINUTE, MINUTE]) await cronAfter(wait);
  expect([await objectKeys(shop), await archivedIds(other)]).toEqual([[], ["e"]]);
  expect(await rows("SELECT * FROM segments WHERE tenant_id = ?", shop.id)).toEqual([]);
  expect(await archiveProblem()).toBeUndefined();
});

test.each([
  ["R2 is down", "R2 failed", failR2],
  ["the binding is gone", "ARCHIVE is missing", unbind],
])(
  "while %s, nothing that should be archived is pruned, and health says why",
  async (_, cause, breakIt) => {
    const [shop, plain] = [
      await archivingTenant(),
      await tenant({ policy: { retention_days: 1 } }),
    ];
    for (const one of [shop, plain]) await one.publish({ id: "e" });
    const mend = breakIt();
    await letArchive();
    await cronAfter(DAY);
    expect([await idsInD1(shop), await idsInD1(plain)]).toEqual([["e"], []]);
    expect(await archiveProblem()).toContain(cause);
    expect(await metric("recado_archive_failing")).toBe(1);

    mend();
    await cronAfter(6 * MINUTE);
    expect([await idsInD1(shop), await archivedIds(shop)]).toEqual([[], ["e"]]);
    await cronAfter(HOUR);
    expect([await archiveProblem(), (await objectKeys(shop)).length]).toEqual([undefined, 1]);
  },
);

test("an outage of R2 costs one try a round, however many tenants wait", async () => {
  for (let count = 0; count < 4; count++) await (await archivingTenant()).publish();
  const recover = failR2();
  await letArchive();
  expect(r2.calls.put).toBe(1);
  recover();
  await cronAfter(HOUR);
});

test("metrics count what the archive holds", async () => {
  const shop = await archivingTenant();
  await shop.publishMany(3);
  await letArchive();
  const [sums] = await rows(
    "SELECT count(*) AS segments, sum(events) AS events, sum(bytes) AS bytes FROM segments WHERE state = 'whole' AND environment = 'live'",
  );
  expect(sums.events).toBeGreaterThanOrEqual(3);
  const { text } = await admin.call("GET", "/metrics");
  for (const [name, value] of Object.entries(sums))
    expect(text).toContain(`recado_archive_${name}{shard="DB",environment="live"} ${value}\n`);
});

test("a policy under which archive_days would do nothing is refused by name", async () => {
  const put = (id, policy) => admin.call("PUT", `/v1/tenants/${id}`, { policy });
  expectProblem(await put("new", ARCHIVING), 400, "invalid_request", "ARCHIVE");
  const shop = await archivingTenant();
  for (const [id, policy, detail] of [
    ["new", { archive_days: 7 }, "policy.archive_days"],
    [shop.id, { archive_days: 1 }, "policy.archive_days"],
    [shop.id, { retention_days: 30 }, "policy.retention_days"],
    [shop.id, { retention_days: null }, "retention_days"],
    [shop.id, { retention_days: 0.2 }, "policy.retention_days"],
  ])
    expectProblem(await put(id, policy), 400, "invalid_request", detail);
  expectProblem(await admin.call("GET", "/v1/tenants/new"), 404, "not_found");

  setEnv({ ARCHIVE: undefined });
  expect((await put(shop.id, { jitter: 0 })).status).toBe(200);
});

test("a test key can't change a tenant whose only live events are archived", async () => {
  useArchive();
  await admin.put("/v1/tenants/keyless", { policy: ARCHIVING });
  const platformKey = (environment) =>
    keyFor({ kind: "platform", environment, scopes: [...ALL_SCOPES, "tenants:write"] });
  await (await platformKey("live")).post(
    "/v1/events",
    { type: "a.b", data: {} },
    { "recado-tenant": "keyless" },
  );
  await letArchive();
  expect(await objectKeys({ id: "keyless" })).toHaveLength(1);
  const answer = await (await platformKey("test")).call("PUT", "/v1/tenants/keyless", {
    policy: { archive_days: null },
  });
  expect(answer.status).toBe(403);
});
