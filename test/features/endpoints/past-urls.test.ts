import { expect, test } from "vitest";
import { DAY, MINUTE } from "../../../src/lib/time.js";
import { account, admin, tenant } from "../../support/api.js";
import { advance, cron, settle, skip } from "../../support/clock.js";
import { dump } from "../../support/d1.js";
import { move, useShards } from "../../support/shards.js";
import { application } from "../../support/svix.js";
import { shown, signedIn } from "../../support/visitor.js";

test("each attempt shows where it went, after edits and a move", async () => {
  useShards(2);
  const app = await application({ shard: "SHARD_1" });
  await admin.put(`/v1/tenants/${app.id}`, { policy: { retry_schedule: [60, 60], jitter: 0 } });
  const { url, path } = await app.endpoint(500);
  const message = await app.publish();
  await settle();
  expect(await dump("SHARD_1")).not.toContain('\\"url_version');
  for (const next of [`${url}/second?token=1`, `${url}/third?token=2`]) {
    await app.api.patch(path, { url: next });
    await advance(MINUTE);
  }
  await move(app, "SHARD_2");

  const urlsOf = (attempts) => attempts.map((attempt) => attempt.url);
  expect(urlsOf(await app.list(`/attempt/msg/${message.id}`))).toEqual([
    `${url}/third?token=2`,
    `${url}/second`,
    url,
  ]);
  const shop = await account(app.id);
  const [{ id, attempts }] = await shop.deliveries();
  expect(urlsOf(attempts)).toEqual([url, `${url}/second`, undefined]);
  const merchant = await signedIn(shop.key);
  const page = await merchant.get(`${merchant.home}/deliveries/${id}`);
  expect(shown(page.text)).toContain(`It went to ${url}/second.`);
});

test("a past URL goes with the last event that it may have had", async () => {
  const shop = await tenant({ policy: { retention_days: 1 } });
  const { path, url } = await shop.endpoint();
  await shop.patch(path, { url: `${url}/T0KEN` });
  await shop.publish();
  await settle();
  await shop.patch(path, { url });
  await cron();
  expect(await dump()).toContain("T0KEN");
  skip(2 * DAY);
  await cron();
  expect(await dump()).not.toContain("T0KEN");
});
