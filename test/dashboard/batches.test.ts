import { expect, test } from "vitest";
import { tenant } from "../support/api.js";
import { settle } from "../support/clock.js";
import { rows } from "../support/d1.js";
import { setEnv } from "../support/env.js";
import { receiver } from "../support/network.js";
import { errorsIn, fieldsIn, openForm, reading } from "../support/visitor.js";

const BATCHES_OPEN = /<details open[^>]*><summary>Batches/;

async function merchant(settings) {
  const shop = await tenant(settings);
  const pages = await reading(shop.key);
  return { shop, ...pages, form: (path) => openForm(pages.browser, pages.home + path) };
}

test("batches are turned on and off in the form, and shown in the settings and the audit", async () => {
  const { shop, form, text } = await merchant();
  const { id, path } = await shop.endpoint();
  const turnOn = await form(`/endpoints/${id}/edit`);
  expect(turnOn.page.text).not.toMatch(BATCHES_OPEN);
  await turnOn({ batch: "50", batch_wait: "2,5" });
  expect((await shop.get(path)).batch).toEqual({ max_events: 50, max_wait_seconds: 2.5 });
  const words = "Up to 50 events, waiting up to 2.5 seconds to fill";
  expect(await text(`/endpoints/${id}`)).toContain(`Batches${words}`);
  expect(await text("/activity")).toContain(`Batches: ${words}`);

  const turnOff = await form(`/endpoints/${id}/edit`);
  expect(turnOff.page.text).toMatch(BATCHES_OPEN);
  await turnOff({ description: "ERP" });
  expect((await shop.get(path)).batch).toEqual({ max_events: 50, max_wait_seconds: 2.5 });
  await turnOff({ batch: "" });
  expect((await shop.get(path)).batch).toBeNull();
});

test("an old tab that changes the wait asks before it undoes a newer size", async () => {
  const { shop, form } = await merchant();
  const { id, path } = await shop.endpoint(200, { batch: { max_events: 10 } });
  const send = await form(`/endpoints/${id}/edit`);
  await shop.patch(path, { batch: { max_events: 80 } });
  expect(errorsIn(await send({ batch_wait: "5" })).batch).toContain("80 (0 s)");
  expect((await shop.get(path)).batch.max_events).toBe(80);
});

test.each([
  [{ PLAN: "paid" }, 64],
  [{ PLAN: "free" }, 48],
  [{ COURIERS: undefined }, 6],
])("with %o, the form takes up to %i requests at once", async (bindings, most) => {
  setEnv(bindings);
  const { shop, form } = await merchant();
  const { id, path } = await shop.endpoint();
  const send = await form(`/endpoints/${id}/edit`);
  expect(errorsIn(await send({ max_in_flight: most + 1 }))).toEqual({
    max_in_flight: `Use 1 to ${most}.`,
  });
  await send({ max_in_flight: most });
  expect((await shop.get(path)).max_in_flight).toBe(most);
});

test.each([
  [{}, 6],
  [{ ordering: "strict" }, 1],
  [{ max_in_flight: "1" }, 1],
])("a new endpoint under svix, with %o, has %i in flight", async (typed, inFlight) => {
  const { shop, form } = await merchant({ profile: "svix" });
  const send = await form("/endpoints/new");
  expect(fieldsIn(send.page.text).max_in_flight).toBe("6");
  expect(send.page.text).not.toContain("<details open");
  await send({ url: receiver().url, ...typed });
  expect(await shop.all("/v1/endpoints")).toMatchObject([{ max_in_flight: inFlight, batch: null }]);
});

test("a delivery's page tells of its batches, and shows the item with its envelope", async () => {
  const { shop, text } = await merchant({ policy: { envelope: "none" } });
  const endpoint = await shop.endpoint();
  const event = await shop.publish();
  await settle();
  const [{ id }] = await shop.deliveries();
  await shop.patch(endpoint.path, { batch: { max_events: 10 } });
  expect(await text(`/deliveries/${id}`)).toContain('Request bodyCopy{"order":2207}');
  expect(await text(`/events/${event.id}`)).toContain("An endpoint with batches gets");

  const [stored] = await rows("SELECT attempts FROM deliveries WHERE endpoint_id = ?", endpoint.id);
  const [sent] = JSON.parse(stored.attempts);
  const refusal = { status_code: 400, error: "http_status", response_body: null, split: true };
  const attempts = [
    { ...sent, ...refusal, batch_id: "bat_first", batch_size: 2 },
    { ...sent, number: 2, batch_id: "bat_second", batch_size: 1 },
  ];
  await rows(
    "UPDATE deliveries SET attempts = ?, attempt_count = 2 WHERE endpoint_id = ?",
    JSON.stringify(attempts),
    endpoint.id,
  );
  const [second, first] = (await text(`/deliveries/${id}`)).split("Attempt 1");
  expect(second).toContain("It went alone in its batch: bat_second");
  expect(second).not.toContain("not kept");
  expect(first).toMatch(/in a batch of 2 events: bat_first.*used no retry.*is not kept/s);
  expect(first).toMatch(new RegExp(`Its item in the batch.*"id":"${event.id}"`, "s"));
});
