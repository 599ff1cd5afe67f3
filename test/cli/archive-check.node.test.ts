import { expect, onTestFinished, test } from "vitest";
import { service } from "../support/local.js";
import { ARCHIVING, archiveEvents, bucketOf, segmentKeys } from "./archiving.js";

test("archive check lists what is missing or unlisted in every shard, and fails only for the first", async () => {
  const worker = await service({ shards: 2 });
  onTestFinished(worker.stop);
  const check = (...args) => worker.command(["archive", "check", ...args]).done;
  expect(await check()).toMatchObject({ code: 0, stdout: "Nothing is archived.\n" });

  const keys = [];
  for (const shop of [await worker.tenant(ARCHIVING), await worker.tenant(ARCHIVING)]) {
    await shop.events.publish({ type: "order.paid", data: {} });
    await archiveEvents(worker, shop.id);
    keys.push(...(await segmentKeys(worker, shop.id)));
  }
  const bucket = await bucketOf(worker);
  await bucket.put("stray\u009b2J", "");
  const withStray = await check();
  expect(withStray.code).toBe(0);
  expect(withStray.stdout).toContain("Unlisted: stray\\u009b2J\n");
  expect(withStray.stdout).toContain("0 missing segments and 1 unlisted object.");

  await bucket.delete(keys);
  expect(await check()).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`Missing: ${keys[0]}, with 1 event from`),
  });
  expect((await check("--json")).facts()).toMatchObject([
    ...keys.map((key) => ({ event: "segment_missing", key })),
    { event: "object_unlisted" },
    { event: "archive_checked", missing: 2, unlisted: 1 },
  ]);
});
