import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { sampleBacklog } from "../../../src/features/monitoring/backlog.sql.js";
import { MINUTE } from "../../../src/lib/time.js";
import { openShard } from "../../../src/platform/d1/databases.js";
import { tenant } from "../../support/api.js";
import { skip } from "../../support/clock.js";
import { d1, resetCounts, rows, seed } from "../../support/d1.js";

async function sampled() {
  const shop = await tenant();
  const [{ id }, other] = [await shop.endpoint(), await shop.endpoint()];
  // Disabled endpoints send nothing, whenever the clock moves.
  for (const endpoint of [id, other.id]) await shop.post(`/v1/endpoints/${endpoint}/disable`);
  const account = { tenantId: shop.id, environment: "live", shard: await openShard(env, "DB") };
  const sample = () =>
    sampleBacklog(account, id, { since: Date.now() - MINUTE, dueBy: Date.now() });
  return { shop, id, other, sample };
}

test("a short backlog is counted exactly, without the retries that are not yet due", async () => {
  const { shop, id, other, sample } = await sampled();
  expect((await sample()).waiting).toEqual({ count: 0, isExact: true });
  await seed(shop, id, 9, "retry");
  await rows("UPDATE deliveries SET next_attempt_at = ? WHERE endpoint_id = ?", 2 * Date.now(), id);
  await seed(shop, id, 7, "retry");
  await seed(shop, id, 1500, "queued");
  skip(2 * MINUTE);
  await seed(shop, id, 4, "delivered");
  await seed(shop, other.id, 50, "queued");
  await seed(shop, id, 1, "queued");
  expect(await sample()).toEqual({
    waiting: { count: 1508, isExact: true },
    arrivals: { count: 5, isExact: true },
    eventBytes: 50,
    operatorPauseEndedAt: null,
  });
});

test("a long backlog among other traffic is estimated, from no more rows as it doubles", async () => {
  const { shop, id, other, sample } = await sampled();
  const reads = [];
  for (const size of [20_000, 40_000]) {
    await seed(shop, other.id, 40_000, "delivered");
    // The endpoint takes every other event.
    await rows(
      `UPDATE deliveries SET endpoint_id = ?, state = 'queued', next_attempt_at = ?
       WHERE endpoint_id = ? AND event_seq % 2 = 0`,
      id,
      Date.now(),
      other.id,
    );
    resetCounts();
    const { waiting, arrivals } = await sample();
    reads.push(d1.rowsRead);
    expect(waiting.isExact).toBe(false);
    for (const { count } of [waiting, arrivals]) expect(count / size).toBeCloseTo(1, 1);
  }
  expect(reads[0]).toBeLessThan(10_000);
  expect(reads[1]).toBeLessThanOrEqual(1.05 * reads[0]);
});
