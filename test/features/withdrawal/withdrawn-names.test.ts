import { expect, test } from "vitest";
import { HOUR } from "../../../src/lib/time.js";
import { admin, expectProblem, tenant } from "../../support/api.js";
import { cron, runKeepers, settle, skip } from "../../support/clock.js";
import { d1 } from "../../support/d1.js";
import { everythingStored, finish, move, startMove, useShards } from "../../support/shards.js";
import { application, expectError } from "../../support/svix.js";

const corrected = { type: "order.paid", data: { amount: 120 } };

test("a withdrawn event's id and keys are refused, and not answered as replays", async () => {
  const shop = await tenant();
  const { host } = await shop.endpoint();
  for (const key of ["first-991", "second-991"])
    await shop.publish({ id: "out-991" }, { "idempotency-key": key });
  await shop.post("/v1/events/out-991/withdraw");

  const publish = (fields, headers) =>
    shop.call("POST", "/v1/events", { ...corrected, ...fields }, headers);
  expectProblem(await publish({ id: "out-991" }), 409, "event_withdrawn", "use a new id");
  for (const key of ["first-991", "second-991"])
    expectProblem(await publish({}, { "idempotency-key": key }), 409, "event_withdrawn", "Key");
  const events = [corrected, { ...corrected, idempotency_key: "first-991" }];
  const batch = await shop.call("POST", "/v1/events/batch", { events });
  expectProblem(batch, 409, "event_withdrawn", "events[1].idempotency_key");

  const { id } = await shop.publish({ id: "out-991b" });
  const asSecondKey = { "idempotency-key": "first-991" };
  expectProblem(await publish({ id, data: { order: 2207 } }, asSecondKey), 409, "event_withdrawn");
  await settle();
  expect(host.ids()).toEqual([id]);
  expect(await everythingStored()).not.toMatch(/(first|second)-991/);
});

test("only a hash stays of a withdrawn message's eventId and key", async () => {
  const app = await application();
  const key = { "idempotency-key": "key-of-cpf-111" };
  const message = await app.publish({ eventId: "cpf-111" }, key);
  for (let times = 0; times < 2; times++) await app.api.delete(`${app.path}/msg/cpf-111/content`);

  expect(await everythingStored()).not.toContain("cpf-111");
  expect(await app.list("/msg")).toMatchObject([{ id: message.id, eventId: null }]);
  expectError(await app.send({ eventId: "cpf-111" }), 409, "event_withdrawn");
  expectError(await app.send({}, key), 409, "event_withdrawn");
  skip(13 * HOUR);
  expect((await app.publish({}, key)).id).not.toBe(message.id);
  expectError(await app.send({ eventId: "cpf-111" }), 409, "event_withdrawn");
});

test("a job's withdrawal during a move leaves the eventId in neither shard", async () => {
  useShards(2);
  const app = await application({ shard: "SHARD_1" });
  await app.publish({ eventId: "cpf-222" });
  const moving = await startMove(app, "SHARD_2");
  // The first pages are copied, and the move then fails short of its fence.
  d1.fault = (sql) => /first_seq/.test(sql) && "before";
  await runKeepers();
  const job = await admin.post("/v1/admin/withdraw", { environment: "live", reference: "cpf-222" });
  await runKeepers();
  expect(d1.faultsFired).toBeGreaterThan(0);
  d1.fault = null;
  await finish(moving);
  await finish(job);
  // Upkeep clears the move's log.
  await cron();

  expect(await everythingStored()).not.toContain("cpf-222");
  await move(app, "DB");
  expectError(await app.send({ eventId: "cpf-222" }), 409, "event_withdrawn");
});
