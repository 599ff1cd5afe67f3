import { expect, test } from "vitest";
import { DAY } from "../../dist/lib/time.js";
import { eventually } from "../support/local.js";
import { deployment } from "./released-worker.js";

/* Format 2 knows nothing of the archive. So each of its tasks that would pass over segments has to fail. */

const EVENT = { id: "archived", type: "order.paid", reference: "2207", data: {} };

/** Makes a tenant's events older than its retention. */
async function backdate(worker, { id, shard }) {
  const older = "UPDATE events SET received_at = received_at - ? WHERE tenant_id = ?";
  await worker.query(shard, older, 3 * DAY, id);
  await worker.query(
    shard,
    "UPDATE retention SET due_at = 0, rewound_at = 0 WHERE tenant_id = ?",
    id,
  );
}

async function archivedIds(worker, { as }) {
  const { body } = await worker.call("GET", "/v1/archive/events", as);
  return body.data?.map(({ id }) => id);
}

async function objectCount({ miniflare }) {
  return (await (await miniflare.getR2Bucket("ARCHIVE")).list()).objects.length;
}

/** Starts the present code, with a tenant that has one event in one segment. */
async function withSegment() {
  const deployed = deployment("format-2");
  const present = await deployed.present();
  const client = await present.tenant({ policy: { retention_days: 1, archive_days: 30 } });
  const { id, shard } = await present.admin.tenants.get(client.id);
  const shop = { id, shard, client, as: { key: client.key } };
  await client.events.publish(EVENT);
  await backdate(present, shop);
  await present.runCron();
  await eventually(() => archivedIds(present, shop)).toEqual([EVENT.id]);
  return { deployed, present, shop };
}

/** Makes the present code fail at one write, so that the release finds its work half done. */
async function holdAt(worker, shard, write) {
  const trigger = `CREATE TRIGGER held BEFORE ${write} BEGIN SELECT RAISE(ABORT, 'held by the test'); END`;
  await worker.query(shard, trigger);
  return (later) => later.query(shard, "DROP TRIGGER held");
}

const jobOf = async (worker, { id }) => (await worker.call("GET", `/v1/jobs/${id}`)).body;
const statusOf = async (worker, job) => (await jobOf(worker, job)).status;
const expectHeld = (worker, job) =>
  eventually(async () => (await jobOf(worker, job)).detail ?? "").toContain("held by the test");

test("format 2's retention deletes no event that is to be archived", async () => {
  const { deployed, shop } = await withSegment();
  await shop.client.events.publish({ ...EVENT, id: "expired" });

  const old = await deployed.released();
  await backdate(old, shop);
  await old.runCron();
  await eventually(() => old.logs.join("\n")).toMatch(/"prune".*scan_seq/);

  const again = await deployed.present();
  await again.runCron();
  await eventually(() => archivedIds(again, shop)).toEqual(["expired", EVENT.id]);
});

test("format 2's erasure leaves a tenant with segments for the present code to finish", async () => {
  const { deployed, shop } = await withSegment();
  const path = `/v1/tenants/${shop.id}`;

  const old = await deployed.released();
  expect((await old.call("DELETE", path)).status).toBe(200);
  await old.runCron();
  expect((await old.call("GET", path)).body).toMatchObject({ status: "deleting" });

  const again = await deployed.present();
  expect(await objectCount(again)).toBe(1);
  const statusAfterCron = () =>
    again.runCron().then(async () => (await again.call("GET", path)).status);
  await eventually(statusAfterCron).toBe(404);
  expect(await objectCount(again)).toBe(0);
});

test("format 2 does not end a withdrawal that has yet to reach the archive", async () => {
  const { deployed, present, shop } = await withSegment();
  const release = await holdAt(present, "DB", "UPDATE ON jobs");
  const body = { reference: EVENT.reference };
  const { body: job } = await present.call("POST", "/v1/events/withdraw", { ...shop.as, body });

  const old = await deployed.released();
  await release(old);
  await old.runCron();
  expect(await old.query("DB", "SELECT status FROM jobs")).toEqual([{ status: "running" }]);

  const again = await deployed.present();
  await again.runCron();
  await eventually(() => jobOf(again, job)).toMatchObject({ status: "finished", done: 1 });
  expect(await archivedIds(again, shop)).toEqual([]);
});

test("format 2 does not end a move that has yet to copy the rows of segments", async () => {
  const { deployed, present, shop } = await withSegment();
  const target = shop.shard === "DB" ? "SHARD_1" : "DB";
  // Listing the shards opens each of them, which makes its tables.
  await present.call("GET", "/v1/admin/shards");
  const release = await holdAt(present, target, "INSERT ON retention");
  const job = await present.admin.tenants.move(shop.id, { shard: target });
  await expectHeld(present, job);

  const old = await deployed.released();
  await release(old);
  // The move is taken back to just before its last scan, which is that of the segments.
  expect(await old.query(target, "DELETE FROM segments RETURNING 1")).toHaveLength(1);
  await old.query(
    shop.shard,
    `UPDATE jobs SET due_at = 0, state = json_set(state, '$.cursor.scan', (state ->> '$.cursor.scan') - 1)`,
  );
  await old.runCron();

  const again = await deployed.present();
  await again.runCron();
  await eventually(() => statusOf(again, job)).toBe("finished");
  expect(await again.admin.tenants.get(shop.id)).toMatchObject({ shard: target });
  expect(await archivedIds(again, shop)).toEqual([EVENT.id]);
});

test("format 2 does not end a tenant's backup that has yet to read the rows of segments", async () => {
  const { deployed, present, shop } = await withSegment();
  // With more than a page of events, a backup stops once more right after them.
  const events = Array.from({ length: 100 }, () => ({ type: "order.paid", data: {} }));
  for (let batch = 0; batch < 6; batch++)
    await present.call("POST", "/v1/events/batch", { ...shop.as, body: { events } });
  const backup_id = crypto.randomUUID();
  const next = (worker, cursor) =>
    worker.call("POST", "/v1/admin/backup", { body: { backup_id, cursor } });
  let cursor;
  do cursor = (await next(present, cursor)).body.cursor;
  while (cursor && cursor.reading?.at.after !== null);
  expect(cursor.reading.id).toBe(shop.id);

  const refused = await next(await deployed.released(), cursor);
  expect(refused.status, refused.text).toBeGreaterThanOrEqual(500);

  const { body } = await next(await deployed.present(), cursor);
  expect(body.parts.flatMap(({ rows }) => rows.segments ?? [])).toHaveLength(1);
});
