import { Webhook } from "standardwebhooks";
import { expect, test, vi } from "vitest";
import { SECOND } from "../../src/lib/time.js";
import { tenant } from "../support/api.js";
import { deliverWake, settle, skip, until } from "../support/clock.js";

/** Holds the first of two requests open until the second has been signed, and takes a step meanwhile. */
async function sendTwo(meanwhile) {
  const shop = await tenant();
  const gate = { isOpen: false };
  const endpoint = await shop.endpoint(() => until(() => gate.isOpen).then(() => 200));
  await shop.publishMany(2);
  const sign = vi.spyOn(crypto.subtle, "sign");
  const sending = deliverWake(endpoint.id);
  await until(() => sign.mock.calls.length === 2);
  expect(endpoint.host.requests).toHaveLength(1);
  const result = await meanwhile(shop, endpoint);
  gate.isOpen = true;
  await sending;
  await settle();
  return { second: endpoint.host.requests[1], signatures: sign.mock.calls.length, result };
}

test("the next request is signed while one is open, and only once", async () => {
  expect(await sendTwo(() => {})).toMatchObject({ signatures: 2 });
});

test("one that has waited over a second is signed again", async () => {
  const { second } = await sendTwo(() => skip(3 * SECOND));
  expect(Number(second.headers["webhook-timestamp"])).toBe(Math.floor(second.at / SECOND));
});

test("one that was signed before a rotation is signed again", async () => {
  const { second, result } = await sendTwo((shop, { path }) =>
    shop.post(`${path}/rotate-secret`, { overlap_seconds: 0 }),
  );
  expect(new Webhook(result.secret).verify(second.body, second.headers)).toHaveProperty("id");
});
