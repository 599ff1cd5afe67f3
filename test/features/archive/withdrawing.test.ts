import { expect, test } from "vitest";
import { DAY, HOUR, iso, MINUTE, SECOND } from "../../../src/lib/time.js";
import { admin, expectProblem } from "../../support/api.js";
import {
  ARCHIVING,
  archivedIds,
  archivingTenant,
  bucket,
  failR2,
  gzip,
  letArchive,
  objectKeys,
  objectText,
  personal,
  r2,
  tracesOf,
  useArchive,
} from "../../support/archive.js";
import { advance, cron, runKeepers, settle, skip } from "../../support/clock.js";
import { d1 } from "../../support/d1.js";
import { setEnv } from "../../support/env.js";
import { finish } from "../../support/shards.js";
import { application } from "../../support/svix.js";

const echo = ({ body }) => new Response(body);
const aroundNow = () => ({ since: iso(Date.now() - MINUTE), until: iso(Date.now() + MINUTE) });

const WAYS = {
  id: (id) => [`/v1/events/${id}/withdraw`],
  reference: (_, name) => ["/v1/events/withdraw", { reference: `ref-${name}` }],
  period: () => ["/v1/events/withdraw", { type: "wrong.*", ...aroundNow() }],
};

test.each(Object.keys(WAYS))(
  "a withdrawal by %s erases an archived event and its resend, and no other",
  async (way) => {
    const name = `ana-${way}`;
    const shop = await archivingTenant();
    const { id: endpoint_id, host } = await shop.endpoint(echo);
    const { id } = await shop.publish({ type: "wrong.one", ...personal(name) });
    await shop.publish({ id: "right" });
    const request = WAYS[way](id, name);
    await letArchive();
    const keys = await objectKeys(shop);
    host.answer = 500;
    await shop.post(`/v1/archive/events/${id}/resend`, { endpoint_id });
    await settle();
    expect(await tracesOf(name)).toEqual(["ref", "data"]);

    const answer = await shop.call("POST", ...request);
    expect(answer.status).toBe(202);
    expect(await finish(answer.body)).toMatchObject({ status: "finished", done: 1 });
    expect(await tracesOf(name)).toEqual([]);
    expect([await archivedIds(shop), await objectKeys(shop)]).toEqual([["right"], keys]);
    const again = await shop.call("POST", `/v1/archive/events/${id}/resend`, { endpoint_id });
    expectProblem(again, 409, "event_withdrawn");
    const sent = host.requests.length;
    await advance(DAY);
    expect(host.requests).toHaveLength(sent);
    expect(await finish(await shop.post(...request))).toMatchObject({
      status: "finished",
      done: 0,
    });
  },
);

test("a withdrawal by id answers at once when the archive can't have the event", async () => {
  const shop = await archivingTenant();
  await shop.publish({ id: "old" });
  await letArchive();
  r2.calls = {};
  for (const { id } of [await shop.publish(), await shop.publish({ id: "own" })])
    expect(await shop.post(`/v1/events/${id}/withdraw`)).toEqual({ id, withdrawn: true });
  expectProblem(await shop.call("POST", "/v1/events/never/withdraw"), 404, "not_found");
  expect(r2.calls).toEqual({});
});

test.each(["id", "eventId"])("Svix's expunge reaches an archived message by its %s", async (by) => {
  useArchive();
  const app = await application();
  await admin.put(`/v1/tenants/${app.id}`, { policy: ARCHIVING });
  const { reference, data } = personal(`svix-${by}`);
  const message = await app.publish({ eventId: reference, payload: data });
  await letArchive();
  expect(await tracesOf(`svix-${by}`)).toEqual(["ref", "data"]);
  const expunge = async (name) =>
    (await app.api.call("DELETE", `${app.path}/msg/${name}/content`)).status;
  expect([await expunge("unknown"), await expunge(message[by])]).toEqual([404, 204]);
  await runKeepers();
  expect(await tracesOf(`svix-${by}`)).toEqual([]);
  expect([await expunge("msg_unknown"), await expunge(message.id)]).toEqual([404, 204]);
});

test("an id that was used twice is withdrawn from D1 and from the archive", async () => {
  const shop = await archivingTenant();
  await shop.publish({ id: "twice", ...personal("bia") });
  await letArchive();
  await shop.publish({ id: "twice", ...personal("bia") });
  await finish(await shop.post("/v1/events/twice/withdraw"));
  expect(await tracesOf("bia")).toEqual([]);
});

test("an event that was withdrawn in D1 takes none of its data to the archive", async () => {
  const shop = await archivingTenant();
  await shop.endpoint(echo);
  await shop.publish({ id: "e", ...personal("caio") });
  await settle();
  await shop.post("/v1/events/e/withdraw");
  await letArchive();
  expect([await archivedIds(shop), await tracesOf("caio")]).toEqual([[], []]);
});

test("a dry run counts the events in D1 and in the archive, across tenants", async () => {
  const shops = [await archivingTenant(), await archivingTenant()];
  const since = iso(Date.now() + MINUTE);
  for (let hour = 0; hour < 2; hour++) {
    for (const shop of shops) await shop.publishMany(3, { type: "bug.made" });
    await advance(HOUR);
  }
  await letArchive();
  await shops[0].publish({ type: "bug.made" });
  const input = { environment: "live", type: "bug.*", since, until: iso(Date.now() + HOUR) };
  expect(await admin.post("/v1/admin/withdraw", { ...input, dry_run: true })).toMatchObject({
    matched: 7,
  });
  expect(await finish(await admin.post("/v1/admin/withdraw", input))).toMatchObject({
    status: "finished",
    done: 7,
  });
  for (const shop of shops) expect(await archivedIds(shop)).toHaveLength(3);
});

test("without the binding, a dry run doesn't say that nothing matches", async () => {
  const shop = await archivingTenant();
  await shop.publish({ reference: "r" });
  await letArchive();
  setEnv({ ARCHIVE: undefined });
  const answer = await shop.post("/v1/events/withdraw", { reference: "r", dry_run: true });
  expect(answer).toEqual({ matched: 0, partial: true });
});

test.each(["id", "reference"])(
  "while R2 is down, a withdrawal by %s stops an event in D1 at once, and ends later",
  async (way) => {
    const name = `olga-${way}`;
    const shop = await archivingTenant();
    await shop.publish({ reference: `ref-${name}` });
    await letArchive();
    // This event's segment fails, and is dropped.
    await shop.publish();
    const recover = failR2();
    await letArchive();
    await advance(20 * MINUTE);
    await cron();
    const { id } = await shop.publish({ id: "fresh", ...personal(name) });
    const counting = { reference: `ref-${name}`, dry_run: true };
    expect(await shop.post("/v1/events/withdraw", counting)).toEqual({ matched: 1, partial: true });

    const answer = await shop.call("POST", ...WAYS[way](id, name));
    expect(answer.status).toBe(202);
    await runKeepers();
    expectProblem(await shop.call("GET", `/v1/events/${id}`), 410, "event_withdrawn");
    recover();
    expect(await finish(answer.body)).toMatchObject({ status: "finished" });
    expect(await tracesOf(name)).not.toContain("data");
  },
);

test("it waits for R2, and says so", async () => {
  const shop = await archivingTenant();
  await shop.publish({ id: "e", ...personal("duda") });
  await letArchive();
  const recover = failR2();
  const job = await shop.post("/v1/events/e/withdraw");
  await advance(5 * SECOND);
  expect(await admin.get(`/v1/jobs/${job.id}`)).toMatchObject({
    status: "running",
    detail: expect.stringContaining("R2"),
  });
  recover();
  expect(await finish(job)).toMatchObject({ status: "finished", done: 1 });
  expect(await tracesOf("duda")).toEqual([]);
});

test("a missing segment fails the job by name, after the others are done", async () => {
  const shop = await archivingTenant();
  for (let segment = 0; segment < 2; segment++) {
    await shop.publish(personal("eva"));
    await letArchive();
  }
  const [, newer] = await objectKeys(shop);
  await bucket.delete(newer);
  const job = await finish(await shop.post("/v1/events/withdraw", { reference: "ref-eva" }));
  expect(job).toMatchObject({ status: "failed", done: 1, detail: expect.stringContaining(newer) });
  expect(await tracesOf("eva")).toEqual([]);
});

test("a write that another withdrawal has overtaken brings no data back", async () => {
  const shop = await archivingTenant();
  await shop.publish({ id: "e", ...personal("gabi") });
  await shop.publish({ id: "other" });
  await letArchive();
  const [key] = await objectKeys(shop);
  r2.stall = async (method) => {
    if (method !== "put") return;
    r2.stall = null;
    const lines = (await objectText(key))
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const erased = lines.map((line) =>
      line.id === "e" ? { ...line, body: null, reference: null } : line,
    );
    await bucket.put(key, await gzip(erased.map((line) => `${JSON.stringify(line)}\n`).join("")));
  };
  await finish(await shop.post("/v1/events/other/withdraw"));
  expect([r2.stall, await archivedIds(shop), await tracesOf("gabi")]).toEqual([null, [], []]);
});

test.each([
  [
    "its object is put",
    (act) => Object.assign(r2, { stall: (method) => method === "put" && act() }),
  ],
  [
    "it is marked whole",
    (act) => Object.assign(d1, { stall: (sql) => /state = 'whole', delete_at/.test(sql) && act() }),
  ],
])("a withdrawal just before %s leaves nothing in a segment under way", async (moment, when) => {
  const name = `hugo-${moment.length}`;
  const shop = await archivingTenant();
  const { id } = await shop.publish(personal(name));
  await shop.publish({ id: "right" });
  let answer;
  when(async () => {
    [r2.stall, d1.stall] = [null, null];
    answer = [await shop.post(`/v1/events/${id}/withdraw`), await tracesOf(name)];
  });
  await letArchive();
  expect(answer).toEqual([{ id, withdrawn: true }, []]);
  expect([await archivedIds(shop), await tracesOf(name)]).toEqual([["right"], []]);
  await advance(HOUR);
  await cron();
  expect(await objectKeys(shop)).toHaveLength(1);
});

test("a resend that has read its event just before a withdrawal sends nothing", async () => {
  const shop = await archivingTenant();
  const { id } = await shop.publish(personal("iara"));
  await letArchive();
  const { id: endpoint_id, host } = await shop.endpoint();
  d1.stall = async (sql) => {
    if (!/INSERT INTO events/.test(sql)) return;
    d1.stall = null;
    await shop.post(`/v1/events/${id}/withdraw`);
    await runKeepers();
  };
  expectProblem(
    await shop.call("POST", `/v1/archive/events/${id}/resend`, { endpoint_id }),
    409,
    "event_withdrawn",
  );
  await settle();
  expect([host.requests, await tracesOf("iara")]).toEqual([[], []]);
});

test("a segment that expires while a withdrawal waits for R2 is emptied before the job ends", async () => {
  const shop = await archivingTenant({ archive_days: 3 });
  await shop.publish(personal("joao"));
  await letArchive();
  r2.fault = (method) => (method === "delete" || method === "get") && "before";
  const job = await shop.post("/v1/events/withdraw", { reference: "ref-joao" });
  await runKeepers();
  expect(r2.faultsFired).toBeGreaterThan(0);
  skip(DAY + HOUR);
  await cron();
  expect(await finish(job)).toMatchObject({ status: "finished" });
  expect([(await objectKeys(shop)).length, await tracesOf("joao")]).toEqual([1, []]);
});

test("withdrawing an id that isn't in D1 leaves the segment under way alone", async () => {
  const shop = await archivingTenant();
  await shop.publish({ id: "e" });
  const statuses = [];
  r2.stall = async (method, key) => {
    if (method === "put" && key.startsWith(`${shop.id}/`) && statuses.push(0) === 1)
      statuses[0] = (await shop.call("POST", "/v1/events/never/withdraw")).status;
  };
  await letArchive();
  expect([statuses, await archivedIds(shop)]).toEqual([[404], ["e"]]);
});

test("the copy that a crashed step left in R2 is emptied with the segment that replaced it", async () => {
  const shop = await archivingTenant();
  await shop.publish({ id: "e", ...personal("katia") });
  r2.fault = (method, key) => method === "put" && key.startsWith(`${shop.id}/`) && "after";
  await letArchive();
  r2.fault = null;
  await advance(6 * MINUTE);
  await cron();
  expect([await archivedIds(shop), (await objectKeys(shop)).length]).toEqual([["e"], 2]);
  await finish(await shop.post("/v1/events/e/withdraw"));
  expect(await tracesOf("katia")).toEqual([]);
});

test.each([
  ["e", ["other"]],
  ["other", []],
])(
  "an object that is put back from before a withdrawal shows nothing, and withdrawing %s mends it",
  async (next, left) => {
    const name = `lia-${next}`;
    const shop = await archivingTenant();
    await shop.publish({ id: "e", ...personal(name) });
    await shop.publish({ id: "other" });
    await letArchive();
    const [key] = await objectKeys(shop);
    const copy = await (await bucket.get(key)).bytes();
    await finish(await shop.post("/v1/events/e/withdraw"));
    await bucket.put(key, copy);
    expectProblem(await shop.call("GET", "/v1/archive/events"), 500, "segment_unreadable", key);
    const job = await finish(await shop.post(`/v1/events/${next}/withdraw`));
    expect(job).toMatchObject({ status: "finished", done: 1 - left.length });
    expect([await archivedIds(shop), await tracesOf(name)]).toEqual([left, []]);
  },
);

test.each(["reference", "period"])(
  "a dry run by %s doesn't say that nothing matches while a resend outlasts its event",
  async (way) => {
    const name = `nina-${way}`;
    const shop = await archivingTenant({ archive_days: 3 });
    const { id } = await shop.publish({ type: "wrong.one", ...personal(name) });
    const [path, input] = WAYS[way](id, name);
    await letArchive();
    await advance(DAY - 10 * MINUTE);
    const { id: endpoint_id } = await shop.endpoint(500);
    await shop.post(`/v1/archive/events/${id}/resend`, { endpoint_id });
    for (const wait of [2 * HOUR, 2 * MINUTE]) {
      await advance(wait);
      await cron();
    }
    expect([await objectKeys(shop), await tracesOf(name)]).toEqual([[], ["ref", "data"]]);

    const dryRun = () => shop.post(path, { ...input, dry_run: true });
    expect(await dryRun()).toEqual({ matched: 0, partial: true });
    await finish(await shop.post(path, input));
    expect([await dryRun(), await tracesOf(name)]).toEqual([{ matched: 0 }, []]);
  },
);
