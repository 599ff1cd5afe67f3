import Stripe from "stripe";
import { expect, test } from "vitest";
import { admin, expectProblem, tenant } from "../../support/api.js";
import { advance, settle } from "../../support/clock.js";
import { inTurn } from "../../support/network.js";
import { move, tenantIn, useShards } from "../../support/shards.js";
import { accepts, PROFILES } from "../../support/verifiers.js";

const BARE = { envelope: "none" };
const DATA = '{"id":"evt_1N","amount":9007199254740993123,"price":10.50,"20":"ação","3":[{}]}';
const bodiesOf = ({ host }) => host.requests.map((request) => request.body);
const publish = (shop, id, data) =>
  shop.call("POST", "/v1/events", `{"id":"${id}","type":"a","data":${data}}`);
const setEnvelope = (shop, envelope) =>
  admin.put(`/v1/tenants/${shop.id}`, { policy: { envelope } });

test.each(PROFILES)(
  "in %s the data alone is sent and verifies, on a retry, a resend and a test",
  async (profile) => {
    const shop = await tenant({ profile, policy: { ...BARE, retry_schedule: [1] } });
    const erp = await shop.endpoint(inTurn(500, 200));
    await publish(shop, "one", DATA);
    await advance(2000);
    await shop.post(`/v1/deliveries/${(await shop.deliveries())[0].id}/resend`);
    await settle();
    await publish(shop, "two", "[ 1, {} ]");
    await settle();
    await shop.post(`${erp.path}/test`);
    await settle();
    expect(bodiesOf(erp)).toEqual([DATA, DATA, DATA, "[1,{}]", `{"endpoint_id":"${erp.id}"}`]);
    for (const request of erp.host.requests)
      expect(await accepts(profile, erp.secret, request)).toBe(true);
  },
);

test("an event keeps the form that it was published in, through a change of policy and a move", async () => {
  useShards(2);
  const shop = await tenantIn("SHARD_1");
  const erp = await shop.endpoint(200, {
    uid: "erp",
    filter: { n: { $gt: 0 } },
    ordering: "strict",
  });
  await shop.post(`${erp.path}/disable`);
  await publish(shop, "wrapped", '{"n":1}');
  await setEnvelope(shop, "none");
  await publish(shop, "bare", '{"n":2}');
  await setEnvelope(shop, null);
  await move(shop, "SHARD_2");
  await publish(shop, "filtered", '{"n":0}');
  await shop.post(`${erp.path}/enable`);
  await settle();
  const page = await shop.get("/v1/events");
  expect(bodiesOf(erp)).toEqual([JSON.stringify(page.data[0]), '{"n":2}']);
  expect(page.bare).toEqual(["bare"]);
  expect(Object.keys(page.data[1])).toEqual(Object.keys(page.data[0]));
  expect(await shop.get("/v1/events?limit=1")).toEqual({ data: [page.data[0]], has_more: true });
});

test("an array needs the policy, whose change counts at once, and stays a replay without it", async () => {
  const shop = await tenant();
  expectProblem(await publish(shop, "list", "[1]"), 400, "invalid_request", "envelope: none");
  const events = [
    { type: "a", data: {} },
    { type: "a", data: [] },
  ];
  expectProblem(
    await shop.call("POST", "/v1/events/batch", { events }),
    400,
    "invalid_request",
    "events[1].data",
  );
  expect((await shop.get("/v1/events")).data).toEqual([]);

  await setEnvelope(shop, "none");
  expect((await publish(shop, "list", "[1]")).body.replayed).toBe(false);
  expectProblem(await publish(shop, "text", '"a"'), 400, "invalid_request", "data: must be");
  await setEnvelope(shop, "profile");
  expect((await publish(shop, "list", "[1]")).body.replayed).toBe(true);
  expectProblem(await publish(shop, "other", "[1]"), 400, "invalid_request", "envelope: none");
});

test("a Stripe-style receiver reads a bare event with Stripe's own library, under its old secret", async () => {
  const shop = await tenant({ profile: "loja", policy: { ...BARE, header_prefix: "Acme" } });
  const secret = "whsec_from_the_old_sender";
  const { host } = await shop.endpoint(200, { secret });
  const event = { id: "evt_1N", object: "event", type: "charge.paid", data: { object: {} } };
  await shop.publish({ id: event.id, type: event.type, data: event });
  await settle();
  const [{ body, headers }] = host.requests;
  const crypto = Stripe.createSubtleCryptoProvider();
  expect(
    await Stripe.webhooks.constructEventAsync(body, headers["acme-signature"], secret, 300, crypto),
  ).toEqual(event);
});
