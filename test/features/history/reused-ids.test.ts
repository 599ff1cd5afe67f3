import { expect, test } from "vitest";
import { DAY } from "../../../src/lib/time.js";
import { account, expectProblem, tenant } from "../../support/api.js";
import { cron, skip } from "../../support/clock.js";
import { d1, resetCounts } from "../../support/d1.js";

const poll = (shop, query) => shop.call("GET", `/v1/events?${query}`);
const idsOf = ({ body }) => body.data.map(({ id }) => id);

test("a poller on a pruned id that is published again is told so, and can start over", async () => {
  const shop = await tenant({ policy: { retention_days: 1 } });
  for (const id of ["a", "b", "c"]) await shop.publish({ id });
  expect(idsOf(await poll(shop, "limit=2"))).toEqual(["a", "b"]);
  skip(2 * DAY);
  await cron();
  for (const id of ["d", "a", "b", "e"]) await shop.publish({ id });

  const withNewKey = await account(shop.id);
  for (const poller of [shop, withNewKey]) {
    for (const id of ["a", "b"])
      expectProblem(await poll(poller, `starting_after=${id}`), 400, "cursor_expired");
  }
  for (const poller of [withNewKey, shop]) {
    expect(idsOf(await poll(poller, "limit=2"))).toEqual(["d", "a"]);
    for (const _ of ["a try", "its repeat"])
      expect(idsOf(await poll(poller, "starting_after=a"))).toEqual(["b", "e"]);
  }
});

test("so is one whose next page was lost on its way", async () => {
  const shop = await tenant({ policy: { retention_days: 1 } });
  for (const id of ["a", "b", "c"]) await shop.publish({ id });
  await poll(shop, "limit=2");
  expect(idsOf(await poll(shop, "starting_after=b"))).toEqual(["c"]);
  skip(2 * DAY);
  await cron();
  for (const id of ["d", "b", "e"]) await shop.publish({ id });
  expectProblem(await poll(shop, "starting_after=b"), 400, "cursor_expired");
});

test("a cursor that came from a webhook works, and polling Recado's own ids writes nothing", async () => {
  const shop = await tenant();
  await shop.publish({ id: "own" });
  const ids = await shop.publishMany(2);
  resetCounts();
  expect(idsOf(await poll(shop, "starting_after=own"))).toEqual(ids);
  expect(d1.rowsWritten).toBe(0);
});
