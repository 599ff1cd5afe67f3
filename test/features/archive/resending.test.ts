import { expect, test } from "vitest";
import { DAY, HOUR, iso } from "../../../src/lib/time.js";
import { admin, expectProblem } from "../../support/api.js";
import { archivedIds, archivingTenant, letArchive, objectKeys } from "../../support/archive.js";
import { advance, cron, settle } from "../../support/clock.js";
import { rows } from "../../support/d1.js";
import { inTurn } from "../../support/network.js";
import { orderData } from "../../support/orders.js";

const resend = (shop, id, body) => shop.call("POST", `/v1/archive/events/${id}/resend`, body);

test.each([
  ["a compressed body", {}, { data: orderData(5000) }],
  ["a bare body", { envelope: "none" }, { data: { id: "inner" } }],
])("a resend of %s has the same id and bytes, and is retried", async (_, policy, fields) => {
  const shop = await archivingTenant(policy);
  const first = await shop.endpoint();
  const { id } = await shop.publish({ reference: "order-1", ...fields });
  await letArchive();
  const late = await shop.endpoint(inTurn(500, 200), { event_types: ["other"] });
  const answer = await resend(shop, id, { endpoint_id: late.id });
  expect(answer).toMatchObject({
    status: 202,
    body: { event_id: id, reference: "order-1", status: "pending", from_archive: true },
  });
  await advance(HOUR);
  const sent = ({ body, headers }) => [body, headers["webhook-id"]];
  const [original] = first.host.requests.map(sent);
  expect(late.host.requests.map(sent)).toEqual([original, original]);
  expect(await shop.get(`/v1/deliveries/${answer.body.id}`)).toMatchObject({
    event_id: id,
    status: "delivered",
  });
  for (const query of [`event_id=${id}`, "reference=order-1"])
    expect(await shop.deliveries(query), query).toMatchObject([{ id: answer.body.id }]);
  expect((await admin.get(`/v1/admin/deliveries?event_id=${id}`)).data).toMatchObject([
    { id: answer.body.id },
  ]);
  const { data } = await shop.get("/v1/audit?action=delivery.resent");
  expect(data).toHaveLength(1);
});

test("its copy claims no id or key, is not polled, recovered or archived, and is pruned", async () => {
  const shop = await archivingTenant();
  const { id: endpoint_id, host } = await shop.endpoint();
  const [created_after, key] = [iso(Date.now() - HOUR), { "idempotency-key": "k" }];
  await shop.publish({ id: "own", data: { n: 1 } }, key);
  await letArchive();
  for (let repeat = 0; repeat < 2; repeat++) {
    expect((await resend(shop, "own", { endpoint_id, created_after })).status).toBe(202);
    await settle();
  }
  expect(host.ids()).toEqual(["own", "own", "own"]);
  expect(await shop.all("/v1/events")).toEqual([]);
  expectProblem(await shop.call("GET", "/v1/events/own"), 404, "not_found");
  const late = await shop.endpoint();
  await shop.post(`${late.path}/recover`, { since: created_after, missing: true });
  await settle();
  expect(late.host.requests).toEqual([]);

  await shop.publish({ id: "own", data: { n: 2 } }, key);
  await letArchive();
  expect(await archivedIds(shop)).toEqual(["own", "own"]);
  expect(await rows("SELECT id FROM events WHERE tenant_id = ?", shop.id)).toEqual([]);
});

test("the first event of a batch that fills several segments is found", async () => {
  const shop = await archivingTenant();
  const [id] = await shop.publishMany(6, { data: orderData(600_000) });
  await letArchive();
  expect(await objectKeys(shop)).toHaveLength(3);
  const { id: endpoint_id, host } = await shop.endpoint();
  expect((await resend(shop, id, { endpoint_id })).status).toBe(202);
  await settle();
  expect(host.ids()).toEqual([id]);
});

test("a period chooses between two events of one id", async () => {
  const shop = await archivingTenant();
  const times = [];
  for (const n of [1, 2]) {
    times.push(Date.now());
    await shop.publish({ id: "own", data: { n } });
    await letArchive();
  }
  const { id: endpoint_id, host } = await shop.endpoint();
  await resend(shop, "own", { endpoint_id, created_before: iso(times[1]) });
  await resend(shop, "own", { endpoint_id, created_after: iso(times[0] - DAY) });
  await settle();
  expect(host.requests.map(({ body }) => JSON.parse(body).data.n)).toEqual([1, 2]);
});

test("what can't be resent says why", async () => {
  const [shop, other] = [await archivingTenant(), await archivingTenant()];
  const [mine, theirs] = [await shop.endpoint(), await other.endpoint()];
  const { id } = await shop.publish();
  await shop.publish({ id: "own" });
  await letArchive();
  expectProblem(
    await resend(shop, "own", { endpoint_id: mine.id }),
    400,
    "invalid_request",
    "created_after",
  );
  expectProblem(await resend(shop, id, { endpoint_id: theirs.id }), 404, "not_found", "endpoint");
  expectProblem(await resend(other, id, { endpoint_id: theirs.id }), 404, "not_found", "event");
  expectProblem(await resend(shop, id, {}), 400, "invalid_request", "endpoint_id");
});

test("a second resend can be followed for the whole retention", async () => {
  const shop = await archivingTenant();
  const { id } = await shop.publish();
  await letArchive();
  const { id: endpoint_id } = await shop.endpoint();
  for (let resends = 1; resends <= 2; resends++) {
    await resend(shop, id, { endpoint_id });
    await advance(DAY - HOUR);
    await cron();
    expect(await shop.deliveries()).toMatchObject([{ attempt_count: resends }]);
  }
});
