import { expect, onTestFinished, test } from "vitest";
import { all, scratch, service, textTaking } from "../../support/local.js";

test("rebalance says what it lacks, prints its plan on a dry run, and then makes the moves", async () => {
  const options = { dataDir: scratch(), vars: { SHARD_LIMIT_MB: "4" } };
  const alone = await service(options);
  try {
    expect(await alone.command(["rebalance"]).done).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("nothing to move"),
    });
    for (const count of [14, 10, 4]) {
      const shop = await alone.tenant();
      for (let number = 0; number < count; number++)
        await shop.events.publish({ type: "order.paid", data: { text: textTaking(100_000) } });
    }
    expect(await alone.command(["rebalance"]).done).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("DB can't be brought under 60%. Add a shard"),
    });
  } finally {
    await alone.stop();
  }

  const worker = await service({ ...options, secrets: alone.secrets, shards: 1 });
  onTestFinished(worker.stop);
  const shards = () => all(worker.admin.admin.listShards());
  const events = () => all(worker.admin.forTenant("shop-2").events.listRaw());
  const before = await events();
  const moves = [{ tenant_id: "shop-2", from: "DB", to: "SHARD_1" }];

  const dry = await worker.command(["rebalance", "--dry-run", "--json"]).done;
  expect([dry.code, ...dry.facts()]).toMatchObject([0, { event: "plan", moves, unresolved: [] }]);
  expect(await shards()).toMatchObject([{ status: "filling", tenants: 3 }, { tenants: 0 }]);

  const run = await worker.command(["rebalance", "--json"]).done;
  expect([run.code, ...run.facts()]).toMatchObject([
    0,
    { event: "plan", moves },
    { event: "moved", tenant_id: "shop-2", job: { status: "finished", done: 10 } },
  ]);
  const after = await shards();
  expect(after).toMatchObject([{ tenants: 2 }, { tenants: 1 }]);
  for (const shard of after) expect(shard.size_bytes).toBeLessThan(0.6 * shard.limit_bytes);
  expect(await events()).toEqual(before);
});

test("rebalance names a shard that it can't reach", async () => {
  const dataDir = scratch();
  const whole = await service({ dataDir, shards: 1 });
  await whole.tenant().finally(whole.stop);
  const worker = await service({ dataDir, secrets: whole.secrets });
  onTestFinished(worker.stop);
  const { stderr } = await worker.command(["rebalance", "--dry-run"]).done;
  expect(stderr).toContain("SHARD_1 is unreachable");
});

test("when one tenant fills its shard, rebalance moves its neighbours out and names it", async () => {
  const options = { dataDir: scratch(), vars: { SHARD_LIMIT_MB: "4" } };
  const alone = await service(options);
  try {
    const [large] = [await alone.tenant(), await alone.tenant(), await alone.tenant()];
    for (let number = 0; number < 28; number++)
      await large.events.publish({ type: "order.paid", data: { text: textTaking(100_000) } });
  } finally {
    await alone.stop();
  }
  const worker = await service({ ...options, secrets: alone.secrets, shards: 1 });
  onTestFinished(worker.stop);
  const { code, stderr } = await worker.command(["rebalance"]).done;
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/shop-1 alone takes about 3.*too large/),
  ]);
  const homes = await Promise.all([1, 2, 3].map((n) => worker.admin.tenants.get(`shop-${n}`)));
  expect(homes.map(({ shard }) => shard)).toEqual(["DB", "SHARD_1", "SHARD_1"]);
});
