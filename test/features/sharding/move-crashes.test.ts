import { expect, test } from "vitest";
import { runKeepers, settle, watched } from "../../support/clock.js";
import { d1 } from "../../support/d1.js";
import { finish, shardsHolding, startMove, tenantIn, useShards } from "../../support/shards.js";

const MOVE_WRITES =
  /update "jobs" set "(?!step)|(UPDATE|INTO|DELETE FROM) (transits|unsynced_tenants)/;

/** As in a crash, that write commits, and the step that made it gets no further query through. */
function crashAfter(write) {
  let [writes, isDown] = [0, false];
  d1.fault = (sql) => {
    if (isDown) return "before";
    isDown = MOVE_WRITES.test(sql) && writes++ === write;
    return isDown && "after";
  };
  return () => isDown;
}

test.each([
  ["DB", "SHARD_1"],
  ["SHARD_1", "SHARD_2"],
  ["SHARD_2", "DB"],
])(
  "a move from %s to %s that crashes after any one write goes on, and loses nothing",
  async (from, to) => {
    useShards(2);
    let crashes = 0;
    for (let write = 0; write === crashes; write++) {
      const shop = await tenantIn(from);
      const { host } = await shop.endpoint();
      const ids = [(await shop.publish()).id];
      const job = await startMove(shop, to);
      d1.message = "D1 DB is overloaded.";
      const hasCrashed = crashAfter(write);
      await runKeepers();
      d1.fault = null;
      crashes += Number(hasCrashed());

      const during = await shop.call("POST", "/v1/events", { type: "a.b", data: {} });
      if (during.status !== 503) ids.push(during.body.id);
      watched.clear();
      expect(await finish(job), `write ${write}`).toMatchObject({ status: "finished" });
      ids.push((await shop.publish()).id);
      watched.add((await shop.all("/v1/endpoints"))[0].id);
      await settle();
      expect([host.ids(), await shardsHolding(shop)], `write ${write}`).toEqual([ids, [to]]);
    }
    expect(crashes).toBeGreaterThan(10);
  },
);
