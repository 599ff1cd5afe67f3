import { expect, test } from "vitest";
import { DAY } from "../../src/lib/time.js";
import { noticesAbout, tenant } from "../support/api.js";
import { advance, settle } from "../support/clock.js";
import { inTurn } from "../support/network.js";

const saying = (instruction, status) =>
  new Response(null, { status, headers: { "webhook-delivery": instruction } });

/** Two events are published, and the first request gets `answer`. */
async function afterFirst(answer, profile = "svix") {
  const shop = await tenant({ profile });
  const endpoint = await shop.endpoint(inTurn(answer, 200), { max_in_flight: 1 });
  const ids = await shop.publishMany(2);
  await advance(DAY);
  const all = await shop.deliveries();
  const deliveries = ids.map((id) => all.find(({ event_id }) => event_id === id));
  return { ...endpoint, shop, deliveries };
}

test("abort-message ends that delivery's retries, and no other's", async () => {
  const { shop, path, deliveries } = await afterFirst(saying("abort-message", 500));
  expect(deliveries).toMatchObject([
    { status: "exhausted", attempt_count: 1 },
    { status: "delivered" },
  ]);
  expect((await shop.get(path)).status).toBe("enabled");
});

test("abort-message changes nothing about a success", async () => {
  const { deliveries } = await afterFirst(saying("abort-message", 200));
  expect(deliveries).toMatchObject([{ status: "delivered" }, { status: "delivered" }]);
});

test.each([200, 500])(
  "disable with a %i disables the endpoint, and keeps its events",
  async (status) => {
    const { shop, path, host } = await afterFirst(saying("disable", status));
    expect(host.requests).toHaveLength(1);
    expect(await shop.get(path)).toMatchObject({ status: "disabled", disabled_reason: "asked" });
    expect(await noticesAbout(shop)).toMatchObject([
      { type: "endpoint.disabled", data: { reason: "asked" } },
    ]);
    await shop.post(`${path}/enable`);
    await advance(DAY);
    expect(await shop.deliveries("status=delivered")).toHaveLength(2);
  },
);

test("a test event's answer disables nothing", async () => {
  const shop = await tenant({ profile: "svix" });
  const { path, host } = await shop.endpoint(() => saying("disable", 200));
  await shop.post(`${path}/test`);
  await settle();
  expect(host.requests).toHaveLength(1);
  expect((await shop.get(path)).status).toBe("enabled");
});

test.each(["standard", "loja", "qorvie"])("%s ignores the header", async (profile) => {
  for (const instruction of ["abort-message", "disable"]) {
    const { deliveries } = await afterFirst(saying(instruction, 500), profile);
    expect(deliveries).toMatchObject([{ status: "delivered" }, { status: "delivered" }]);
  }
});
