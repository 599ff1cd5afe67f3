import { expect, test } from "vitest";
import { DAY, MINUTE } from "../../src/lib/time.js";
import { admin, expectProblem, tenant } from "../support/api.js";
import { awsEndpoint } from "../support/aws.js";
import { advance, cron, settle, skip } from "../support/clock.js";
import { watchCouriers } from "../support/couriers.js";
import { setEnv } from "../support/env.js";
import { network, receiver } from "../support/network.js";
import { oauthEndpoint } from "../support/oauth.js";
import { deliver, script } from "../support/scripts.js";

/** Binds an egress, which marks each request that it passes on. */
function bindEgress(name) {
  const mark = (url, init) => fetch(url, { ...init, headers: { ...init.headers, via: name } });
  setEnv({ [`EGRESS_${name}`]: { fetch: mark } });
}

const routesTo = (...hosts) => [
  ...new Set(hosts.flatMap(({ requests }) => requests.map(({ headers }) => headers.via))),
];
const setEgress = (shop, egress) =>
  admin.call("PUT", `/v1/tenants/${shop.id}`, { policy: { egress } });

test("every request of a tenant leaves by its egress, and no other tenant's does", async () => {
  bindEgress("BANK");
  const couriers = watchCouriers();
  const [shop, neighbour] = [await tenant({ policy: { egress: "BANK" } }), await tenant()];
  const wide = await shop.endpoint(() => scheduler.wait(0).then(() => 200), { max_in_flight: 24 });
  const guarded = await oauthEndpoint(shop);
  const queue = await awsEndpoint(shop, "sqs");
  const chat = receiver();
  await shop.endpoint(200, { kind: "slack", url: chat.url, rate_limit: 1000 });
  const plain = await neighbour.endpoint();
  await Promise.all([shop.publishMany(30), neighbour.publish()]);
  await advance(MINUTE);
  expect(await shop.deliveries("status=delivered")).toHaveLength(120);
  expect(couriers.calls).toBeGreaterThan(0);
  expect(routesTo(wide.host, guarded.host, guarded.tokens, queue.host, chat)).toEqual(["BANK"]);
  expect(wide.host.requests[0].redirect).toBe("manual");
  expect(routesTo(plain.host)).toEqual([undefined]);
});

test("a change of egress holds from the next request, with a new token", async () => {
  for (const name of ["A", "B"]) bindEgress(name);
  const shop = await tenant();
  const { host, tokens } = await oauthEndpoint(shop);
  for (const egress of ["A", " B ", null]) {
    await setEgress(shop, egress);
    await deliver(shop);
  }
  expect(routesTo(host)).toEqual(["A", "B", undefined]);
  expect(routesTo(tokens)).toEqual(["A", "B", undefined]);
  const { data } = await admin.get(`/v1/admin/audit?target_id=${shop.id}`);
  expect(data[0].changes).toEqual({ "policy.egress": { old: "B", new: null } });
});

test("an unknown name is refused on saving, and those that exist are named", async () => {
  const shop = await tenant();
  expectProblem(await setEgress(shop, "BANK"), 400, "invalid_request", "no binding EGRESS_BANK");
  bindEgress("RELAY");
  setEnv({ EGRESS_TEXT: "a variable" });
  for (const name of ["relay", "EGRESS_RELAY", "TEXT"]) {
    const { body } = await setEgress(shop, name);
    expect(body.errors).toEqual([
      { field: "policy.egress", detail: `this Worker has no binding EGRESS_${name}; choose RELAY` },
    ]);
  }
  expectProblem(await setEgress({ id: "not-yet" }, "BANK"), 400, "invalid_request");
  expectProblem(await admin.call("GET", "/v1/tenants/not-yet"), 404, "not_found");
});

test("nothing leaves without a binding that has gone, and that is Recado's fault", async () => {
  bindEgress("BANK");
  const policy = { egress: "BANK", disable_after_failures: 1, disable_after_seconds: 60 };
  const shop = await tenant({ policy });
  const { id, host, tokens, path } = await oauthEndpoint(shop);
  setEnv({ EGRESS_BANK: undefined });
  await shop.publish();
  await advance(10 * MINUTE);
  await cron();
  expect(routesTo(host, tokens)).toEqual([]);
  expect(await shop.deliveries()).toMatchObject([{ status: "pending", attempt_count: 0 }]);
  expect(await shop.get(`${path}/inspect`)).toMatchObject({ waiting_for: "egress" });
  expect((await admin.get("/v1/admin/endpoints?failing=true")).data).toMatchObject([
    { id, fault: "egress" },
  ]);
  const health = async () => (await admin.call("GET", "/v1/admin/health")).body.problems;
  expect(await health()).toContainEqual({
    code: "egress",
    detail: expect.stringContaining("1 endpoints"),
  });
  await admin.put(`/v1/tenants/${shop.id}`, { name: "Its other settings can still change" });

  bindEgress("BANK");
  await advance(2 * MINUTE);
  await cron();
  expect(await shop.deliveries()).toMatchObject([{ status: "delivered", attempt_count: 1 }]);
  expect(routesTo(host, tokens)).toEqual(["BANK"]);
  expect(await health()).toEqual([]);
});

test("the address check still runs", async () => {
  bindEgress("RELAY");
  const shop = await tenant({ policy: { egress: "RELAY" } });
  const { host } = await shop.endpoint();
  network.zones.set(host.hostname, { A: ["10.0.0.7"] });
  skip(DAY);
  expect((await deliver(shop)).attempts).toMatchObject([{ error: "blocked_address" }]);
  expect(host.requests).toEqual([]);
});

test("a script may change the path, and not the origin", async () => {
  bindEgress("BANK");
  const shop = await tenant({ policy: { egress: "BANK" } });
  const other = receiver();
  const { host, path } = await shop.endpoint(200, {
    transformation: script("w.url = w.payload.data.url;"),
  });
  await shop.publish({ data: { url: `${host.url}/b` } });
  await settle();
  const data = { url: other.url };
  const cause = expect.stringContaining("must keep the endpoint's origin");
  expect((await deliver(shop, { data })).attempts).toMatchObject([
    { error: "transformation", error_detail: cause },
  ]);
  expect(await shop.post(`${path}/preview`, { type: "a", data })).toMatchObject({ error: cause });
  expect(host.requests).toMatchObject([{ url: `${host.url}/b` }]);
  expect(other.requests).toEqual([]);
});
