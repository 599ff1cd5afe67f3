import { expect, test, vi } from "vitest";
import { DAY } from "../../../src/lib/time.js";
import { Db } from "../../../src/platform/d1/db.js";
import { account, admin, tenant } from "../../support/api.js";
import { cron, skip } from "../../support/clock.js";
import { setEnv } from "../../support/env.js";

/** A day later, with the database at this size: the new notices, and health's word on storage. */
async function atMegabytes(size) {
  vi.spyOn(Db.prototype, "sizeBytes", "get").mockReturnValue(size * 1e6);
  const operator = await account("_operator");
  const notices = () => operator.all("/v1/events?type=storage.filling");
  const before = (await notices()).length;
  skip(DAY + 1);
  for (let round = 0; round < 2; round++) await cron();
  const { problems } = (await admin.call("GET", "/v1/admin/health")).body;
  return { notices: (await notices()).slice(before).map(({ data }) => data), problems };
}

const NONE = { notices: [], problems: [] };

test("without PLAN, Free's limit is warned of until it is passed, and nothing is refused", async () => {
  setEnv({ PLAN: undefined });
  const shop = await tenant();
  expect(await atMegabytes(349)).toEqual(NONE);
  for (const size of [350, 499]) {
    const detail = expect.stringContaining("Set PLAN");
    expect(await atMegabytes(size)).toEqual({
      notices: [{ shard: "DB", size_bytes: size * 1e6, limit_bytes: 500e6, detail }],
      problems: [{ code: "storage_filling", detail }],
    });
    await shop.publish();
  }
  expect(await atMegabytes(501)).toEqual(NONE);
});

test("with PLAN paid there is no such warning", async () => {
  setEnv({ PLAN: "paid" });
  expect(await atMegabytes(400)).toEqual(NONE);
});
