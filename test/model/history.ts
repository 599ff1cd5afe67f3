import { expect } from "vitest";
import { DAY, MINUTE } from "../../src/lib/time.js";
import { admin } from "../support/api.js";
import { bucket, objectKeys, objectText } from "../support/archive.js";
import { cron, skip } from "../support/clock.js";
import { rowsIn } from "../support/d1.js";
import { everythingStored } from "../support/shards.js";
import { note } from "./happened.js";
import { arrivalsAt } from "./requests.js";
import { dataOf, isOlder, POLICY, peek, SHARDS } from "./world.js";

/* These check what is kept of the events, in D1 and in the archive. No fault may be injected meanwhile. */

/** Returns a list's items and its pages' text, or null while a move has the tenant between two shards. */
async function readAll(owner, path, nextOf) {
  const list = { items: [], text: "" };
  for (let next = ""; ; ) {
    const { status, text, body } = await owner.call("GET", path + next);
    if (body.code === "tenant_moving") return null;
    expect(status, text).toBe(200);
    list.items.push(...body.data);
    list.text += text;
    if (!body.has_more) return list;
    next = nextOf(body);
  }
}

/** Each event is listed once, by polling or by the archive, with the bytes that receivers got. Returns the archive's. */
export async function checkLists(world, owner) {
  const polled = await readAll(
    owner,
    "/v1/events?limit=100&order=desc",
    ({ data }) => `&starting_after=${data.at(-1).id}`,
  );
  const archived = await readAll(
    owner,
    "/v1/archive/events?limit=20",
    ({ next_cursor }) => `&cursor=${next_cursor}`,
  );
  if (!polled || !archived) return null;

  const listed = [
    ...polled.items.map((event) => ({ event, text: polled.text })),
    ...archived.items.map(({ event }) => ({ event, text: archived.text })),
  ];
  const ids = listed.map(({ event }) => event.id);
  expect(ids, "an event is listed twice").toEqual([...new Set(ids)]);
  for (const { event, text } of listed) {
    const { id, type, timestamp, livemode } = event;
    expect(world.events.get(id)?.owner, `5, ${id} is not its event`).toBe(owner);
    const envelope = JSON.stringify({ id, type, timestamp, livemode });
    const body = `${envelope.slice(0, -1)},"data":${dataOf(id)}}`;
    world.bodies[id] ??= body;
    expect(world.bodies[id], `3, ${id} was sent with another body`).toBe(body);
    expect(text.includes(body), `3, ${id} is listed with another body`).toBe(true);
  }

  const inArchive = new Set(archived.items.map(({ id }) => id));
  for (const { id, from, to, ...event } of world.events.values()) {
    if (event.owner !== owner) continue;
    const isExpired = isOlder(from, POLICY.archive_days);
    if (!isExpired && !world.doomed.has(id)) expect(ids, `${id} was lost`).toContain(id);
    if (world.withdrawn.has(id)) expect(ids, `${id} was withdrawn`).not.toContain(id);
    note("expired events", isExpired && world.archived.has(id));
    if (!inArchive.has(id)) continue;
    expect(isOlder(from, POLICY.retention_days), `${id} was archived early`).toBe(true);
    expect(isOlder(to, POLICY.archive_days), `${id} has outlived its time`).toBe(false);
    note("archived events", !world.archived.has(id));
    world.archived.add(id);
  }
  return archived.items;
}

/** Nothing holds a withdrawn event's data, from the moment that its job is seen to have finished. */
export async function checkWithdrawals(world, { isEnd = false } = {}) {
  const before = world.withdrawn.size;
  for (const withdrawal of [...world.withdrawals]) {
    const { status, detail } = await admin.get(`/v1/jobs/${withdrawal.job.id}`);
    if (status === "running" && !isEnd) continue;
    expect(status, detail).toBe("finished");
    world.withdrawals.splice(world.withdrawals.indexOf(withdrawal), 1);
    for (const id of withdrawal.ids.filter((id) => !world.withdrawn.has(id))) {
      note(`archived events withdrawn by ${withdrawal.by}`, world.archived.has(id));
      world.withdrawn.add(id);
    }
  }
  if (world.withdrawn.size === (isEnd ? 0 : before)) return;
  const stored = await everythingStored();
  expect(
    [...world.withdrawn].filter((id) => stored.includes(`<${id}>`)),
    "withdrawn data",
  ).toEqual([]);
}

async function checkTotals() {
  for (const shard of SHARDS) {
    const totals = await rowsIn(
      shard,
      "SELECT * FROM archive_totals WHERE segments OR events OR bytes ORDER BY environment",
    );
    const sums = await rowsIn(
      shard,
      `SELECT environment, count(*) AS segments, sum(events) AS events, sum(bytes) AS bytes
       FROM segments WHERE state = 'whole' GROUP BY environment ORDER BY environment`,
    );
    expect(totals, `the archive's totals in ${shard}`).toEqual(sums);
  }
}

/** A row names each object, each whole segment's row describes its object, and the totals add those rows up. */
export async function checkSegments(world) {
  const { shop } = world;
  const segments = await peek(shop, "SELECT * FROM segments WHERE tenant_id = ?", shop.id);
  const keys = await objectKeys(shop);
  const unnamed = keys.filter((key) => !segments.some(({ id }) => key.includes(id)));
  expect(unnamed, "objects that no row names").toEqual([]);
  for (const segment of segments.filter(({ state }) => state === "whole")) {
    const key = keys.find((one) => one.includes(segment.id));
    expect(key, `the object of ${segment.id}`).toBeDefined();
    const lines = (await objectText(key)).trim().split("\n");
    expect(segment).toMatchObject({
      lines: lines.length,
      events: lines.filter((line) => JSON.parse(line).body !== null).length,
      bytes: (await bucket.head(key)).size,
    });
  }
  const firstArchived = Math.min(...[...world.archived].map((id) => world.events.get(id).from));
  const movedLater = world.moves.some(
    ({ created_at }) => Date.parse(created_at) > firstArchived + POLICY.retention_days * DAY,
  );
  note("moves with segments", movedLater && segments.length > 0);
  await checkTotals();

  const blobs = await peek(
    shop,
    "SELECT id FROM events WHERE tenant_id = ? AND typeof(stored_body) = 'blob'",
    shop.id,
  );
  const arrived = arrivalsAt(world.endpoints[0]).map(({ id }) => id);
  note("compressed bodies that arrived", blobs.filter(({ id }) => arrived.includes(id)).length);
}

/** Erasing the tenants leaves nothing in the bucket. It also spares later runs the work of archiving them. */
export async function checkErasure(world) {
  const tenants = world.bystanders.map(({ owner }) => owner);
  for (const { id } of tenants) await admin.delete(`/v1/tenants/${id}`);
  const keysLeft = async () => (await Promise.all(tenants.map(objectKeys))).flat();
  // A segment that never became whole is kept until its writer must have ended.
  skip(15 * MINUTE);
  await cron();
  if ((await keysLeft()).length > 0) await cron();
  expect(await keysLeft(), "objects of an erased tenant").toEqual([]);
  await checkTotals();
}
