import { beforeEach, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/lib/time.js";
import { admin } from "../../support/api.js";
import {
  ARCHIVING,
  archivedIds,
  bucket,
  objectKeys,
  personal,
  r2,
  tracesOf,
  useArchive,
} from "../../support/archive.js";
import { readBackup, restoreParts } from "../../support/backups.js";
import { cron, runKeepers, settle, skip, watched } from "../../support/clock.js";
import { d1, rowsIn } from "../../support/d1.js";
import { finish, move, shardOf, startMove, tenantIn, useShards } from "../../support/shards.js";

const ARCHIVING_WRITES = /INSERT INTO segments \(tenant_id|SET state = 'whole'/;
const WITHDRAWAL_WRITES = /UPDATE segments SET events|update "jobs" set "(?!step)/;
const ALL = ["wrong-1", "right-1", "wrong-2", "right-2"];
const RIGHT = ["right-1", "right-2"];

beforeEach(() => {
  useShards(1);
  useArchive();
});

/** Runs `work`, in which that write to D1 or R2 takes effect and nothing more gets through. False if it had fewer. */
async function crashAfter(write, pattern, work) {
  let [writes, isDown] = [0, false];
  const faultAt = (isWrite) => {
    if (isDown) return "before";
    isDown = isWrite && writes++ === write;
    return isDown && "after";
  };
  d1.fault = (sql) => faultAt(pattern.test(sql));
  r2.fault = (method) => faultAt(method === "put");
  await work();
  [d1.fault, r2.fault] = [null, null];
  return isDown;
}

/** Makes a tenant whose events are due to be archived, in two segments. */
async function shopWithHistory() {
  const shop = await tenantIn("DB", { policy: ARCHIVING });
  await shop.endpoint();
  for (const day of [1, 2]) {
    await shop.publish({ id: `wrong-${day}`, ...personal("ana") });
    await shop.publish({ id: `right-${day}` });
    await settle();
    skip(DAY + 1);
  }
  skip(DAY);
  return shop;
}

async function upkeep() {
  for (const wait of [20 * MINUTE, 2 * HOUR]) {
    skip(wait);
    await cron();
  }
}

async function expectListedOnce(shop, ids) {
  const inD1 = (await shop.all("/v1/events")).map(({ id }) => id);
  expect([...(await archivedIds(shop)).reverse(), ...inD1]).toEqual(ids);
}

/** Expects all to be archived, with one object for each row, and the totals to agree. */
async function expectSettled(shop, ids) {
  await upkeep();
  expect(await archivedIds(shop)).toEqual(ids.toReversed());
  await expectListedOnce(shop, ids);
  const shard = await shardOf(shop);
  const stored = (await objectKeys(shop)).map((key) => ({
    id: /seg_\w+/.exec(key)[0],
    state: "whole",
  }));
  expect(await rowsIn(shard, "SELECT id, state FROM segments ORDER BY id")).toEqual(stored);
  expect(await rowsIn(shard, "SELECT segments, events FROM archive_totals")).toEqual([
    { segments: stored.length, events: ids.length },
  ]);
}

async function erase(shop) {
  await admin.delete(`/v1/tenants/${shop.id}`);
  await upkeep();
  expect(await objectKeys(shop)).toEqual([]);
  watched.clear();
}

/** Restores into the emptied deployment, whose bucket is left as it is now. */
async function restore(shop, backup) {
  const read = async (key) => [key, await (await bucket.get(key)).bytes()];
  const objects = await Promise.all((await objectKeys(shop)).map(read));
  await erase(shop);
  for (const [key, bytes] of objects) await bucket.put(key, bytes);
  await restoreParts(backup);
  await admin.post("/v1/admin/resume", { environment: "live" });
}

/** Calls `run` with 0, 1 and so on, for as long as it crashes. Returns how often it did. */
async function atEachWrite(run) {
  let write = 0;
  while (await run(write)) write++;
  return write;
}

test.each([
  ["upkeep", () => {}],
  ["a move", (shop) => move(shop, "SHARD_1")],
  ["a backup and a restore", async (shop) => restore(shop, await readBackup())],
])(
  "archiving that crashes after any write, and is followed by %s, lists each event once",
  async (_, next) => {
    const crashes = await atEachWrite(async (write) => {
      const shop = await shopWithHistory();
      const hasCrashed = await crashAfter(write, ARCHIVING_WRITES, cron);
      await expectListedOnce(shop, ALL);
      await next(shop);
      await expectListedOnce(shop, ALL);
      await expectSettled(shop, ALL);
      await erase(shop);
      return hasCrashed;
    });
    expect(crashes).toBe(6);
  },
);

test("a segment that is under way when a move begins is never made whole behind it", async () => {
  const shop = await shopWithHistory();
  let job;
  r2.stall = async () => {
    r2.stall = null;
    job = await startMove(shop, "SHARD_1");
  };
  await cron();
  expect(await finish(job)).toMatchObject({ status: "finished" });
  await expectListedOnce(shop, ALL);
  await expectSettled(shop, ALL);
  await erase(shop);
});

test("a segment that is under way when a backup begins is in it once", async () => {
  const shop = await shopWithHistory();
  let backup;
  r2.stall = async () => {
    r2.stall = null;
    backup = await readBackup();
  };
  await cron();
  await expectListedOnce(shop, ALL);
  const later = await objectKeys(shop);
  await restore(shop, backup);
  await expectListedOnce(shop, ALL);
  // The second segment was written after the backup, so no row names it.
  expect((await admin.get("/v1/admin/archive/check?cursor=bucket:")).unlisted).toEqual([later[1]]);
  await bucket.delete(later[1]);
  await expectSettled(shop, ALL);
  await erase(shop);
});

/** Each of these runs `crash` in the middle of its own work, and then `ended`, which waits for the withdrawal. */
const MEANWHILE = {
  async "nothing else"(_, crash, ended) {
    await crash();
    await ended();
  },
  async "a move"(shop, crash, ended) {
    const moving = await startMove(shop, "SHARD_1");
    await crash();
    await ended();
    expect(await finish(moving)).toMatchObject({ status: "finished" });
  },
  async "a backup"(shop, crash, ended) {
    d1.afterQuery = async (sql) => {
      if (!/hex\(\w+\.hashes\)/.test(sql)) return;
      if ((await rowsIn("DB", "SELECT 1 FROM copies WHERE tenant_id = ?", shop.id)).length === 0)
        return;
      d1.afterQuery = null;
      await crash();
      await ended();
    };
    const backup = await readBackup();
    expect(d1.afterQuery).toBeNull();
    await restore(shop, backup);
  },
};

test.each(Object.keys(MEANWHILE))(
  "a withdrawal that crashes after any write, during %s, erases and counts each event once",
  async (during) => {
    const crashes = await atEachWrite(async (write) => {
      const shop = await shopWithHistory();
      await cron();
      const job = await shop.post("/v1/events/withdraw", { reference: "ref-ana" });
      let hasCrashed;
      const crash = async () => {
        hasCrashed = await crashAfter(write, WITHDRAWAL_WRITES, runKeepers);
      };
      const ended = async () => {
        expect(await finish(job), `write ${write}`).toMatchObject({ status: "finished", done: 2 });
        expect(await tracesOf("ana")).toEqual([]);
      };
      await MEANWHILE[during](shop, crash, ended);
      await expectSettled(shop, RIGHT);
      await erase(shop);
      return hasCrashed;
    });
    expect(crashes).toBeGreaterThan(6);
  },
);
