import { afterAll, beforeAll, expect, test } from "vitest";
import { Recado } from "../../dist/client/index.js";
import { ARCHIVING, archiveEvents, bucketOf, segmentKeys } from "../cli/archiving.js";
import { all, eventually, listener, relay, service } from "../support/local.js";

let worker;
beforeAll(async () => {
  worker = await service();
});
afterAll(() => worker.stop());

const raw_data = '{"2":1.10,"1":9007199254740993123}';

async function archivedShop() {
  const shop = await worker.tenant(ARCHIVING);
  await shop.events.publishBatch(["a", "b", "c"].map((id) => ({ id, type: "a.b", raw_data })));
  await archiveEvents(worker, shop.id);
  return shop;
}

test("a list of the archive follows its cursor, also past an empty page", async () => {
  const shop = await archivedShop();
  let emptied = 0;
  const url = await relay(worker.url, ({ answer }) => {
    if (answer.data[0]?.id === "b" && ++emptied) return Response.json({ ...answer, data: [] });
  });
  const { archive } = new Recado({ url, key: shop.key });
  expect(await all(archive.list({ limit: 1 }))).toMatchObject([{ id: "c" }, { id: "a" }]);
  const texts = await all(archive.listRaw({ limit: 1 }));
  expect(texts).toEqual(Array(2).fill(expect.stringContaining(`"data":${raw_data}`)));
  expect(emptied).toBe(2);

  const { next_cursor: cursor, ...first } = await shop.archive.list({ limit: 1 }).page();
  expect(first).toMatchObject({ data: [{ id: "c" }], has_more: true });
  const rest = await all(shop.archive.list({ limit: 1, cursor }));
  expect(rest).toMatchObject([{ id: "b" }, { id: "a" }]);
});

test("an archived event is sent again byte for byte, and a resend is not repeated", async () => {
  const [shop, receiver] = [await archivedShop(), await listener()];
  const { id: endpoint_id } = await shop.endpoints.create({ url: receiver.url });
  const input = { endpoint_id, created_before: new Date().toISOString() };
  expect(await shop.archive.resend("b", input)).toMatchObject({ event_id: "b", endpoint_id });
  await eventually(receiver.ids).toEqual(["b"]);
  expect(receiver.requests[0].body).toContain(`"data":${raw_data}`);

  let calls = 0;
  const url = await relay(worker.url, () => ++calls && new Response("", { status: 502 }));
  const unlucky = new Recado({ url, key: shop.key });
  await expect(unlucky.archive.resend("a", input)).rejects.toMatchObject({ isUncertain: true });
  expect(calls).toBe(1);
});

test("withdrawing an archived event returns a job", async () => {
  const shop = await archivedShop();
  const job = await shop.events.withdraw("b");
  expect([job.withdrawn, job.kind]).toEqual([undefined, "withdrawal"]);
  await eventually(() => shop.jobs.get(job.id)).toMatchObject({ status: "finished", done: 1 });
  expect(await all(shop.archive.list())).toMatchObject([{ id: "c" }, { id: "a" }]);
});

test("a missing segment is named without a retry, and the check finds it", async () => {
  const shop = await archivedShop();
  const [key] = await segmentKeys(worker, shop.id);
  await (await bucketOf(worker)).delete(key);
  let calls = 0;
  const url = await relay(worker.url, () => void calls++);
  await expect(new Recado({ url, key: shop.key }).archive.list().page()).rejects.toMatchObject({
    code: "segment_unreadable",
    message: expect.stringContaining(key),
  });
  expect(calls).toBe(1);
  const steps = await all(worker.admin.admin.checkArchive());
  expect(steps.flatMap(({ missing }) => missing)).toMatchObject([{ key, events: 3 }]);
  expect(steps.at(-1).next_cursor).toBeNull();
});
