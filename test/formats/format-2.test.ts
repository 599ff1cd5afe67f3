import { expect, test } from "vitest";
import { MINUTE } from "../../src/lib/time.js";
import { admin } from "../support/api.js";
import { advance } from "../support/clock.js";
import {
  clients,
  expectRepeatsToBeKnown,
  expectSavedAnswers,
  expectScrubbed,
  loadStorage,
  saved,
  surroundings,
} from "../support/format-2.js";
import { finish, shardOf } from "../support/shards.js";
import { accepts } from "../support/verifiers.js";

test("the second format opens whole, and its stored alarms finish its jobs and deliveries", async () => {
  const hosts = surroundings();
  await loadStorage();
  await expectSavedAnswers();
  expect((await admin.get("/v1/tenants")).data).toMatchObject(saved.tenants);
  expect((await admin.get("/v1/admin/audit?limit=100")).data).toMatchObject(saved.audit);

  for (const id of Object.values(saved.jobs))
    expect(await finish({ id })).toMatchObject({ status: "finished" });
  expect(await shardOf({ id: "mover" })).toBe("SHARD_1");
  await advance(5 * MINUTE);

  expect(hosts.shop.requests).toMatchObject([
    { body: saved.body, headers: { authorization: "Bearer for-the-receiver" } },
  ]);
  for (const secret of saved.signing_secrets.shop)
    expect(await accepts("standard", secret, hosts.shop.requests[0])).toBe(true);
  expect(hosts.application.requests).toMatchObject([
    { body: '{"total":10}', headers: { "svix-id": saved.application.message_id } },
  ]);
  expect(hosts.mover.ids().sort()).toEqual(["before-move", "during-move"]);
  expect(hosts.late.ids()).toEqual(["exhausted"]);
  expect([...hosts.gone.requests, ...hosts.deleted.requests]).toEqual([]);

  await clients.shop.post(`/v1/endpoints/${saved.endpoints.gone}/enable`);
  await advance(0);
  expect(hosts.gone.ids()).toEqual(["refund-1"]);
  await expectRepeatsToBeKnown();
  await expectScrubbed();
});
