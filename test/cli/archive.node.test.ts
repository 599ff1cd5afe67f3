import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { listenOn } from "../../dist/cli/local/ports.js";
import { all, eventually, listener, recado, relay, scratch, service } from "../support/local.js";
import { ARCHIVING, archiveEvents, bucketOf, segmentKeys } from "./archiving.js";

let worker;
beforeAll(async () => {
  worker = await service({ shards: 1 });
});
afterAll(() => worker.stop());

const exporting = ({ key }, args = [], url = worker.url) =>
  recado(["archive", "export", ...args], { env: { RECADO_URL: url, RECADO_KEY: key } });
const idsIn = (run) => run.facts().map(({ id }) => id);
const event = (id, more) => ({ id, type: "order.paid", reference: `of-${id}`, data: {}, ...more });

/** A tenant with three segments, of 1, 100 and 50 events, which fill two pages. `ids` has them newest first. */
async function longHistory() {
  const shop = await worker.tenant(ARCHIVING);
  const ids = [];
  for (const [daysAgo, length] of [
    [9, 1],
    [6, 100],
    [3, 50],
  ]) {
    const type = daysAgo === 9 ? "refund.made" : "order.paid";
    const data = { note: "x".repeat(20_000) };
    const events = Array.from({ length }, (_, n) => event(`e${daysAgo}-${n}`, { type, data }));
    await shop.events.publishBatch(events);
    await archiveEvents(worker, shop.id, daysAgo);
    ids.unshift(...events.map(({ id }) => id).reverse());
  }
  return Object.assign(shop, { ids });
}

test("export gives one line for an event, with its deliveries and its values as they were written", async () => {
  const [shop, receiver] = [await worker.tenant(ARCHIVING), await listener()];
  await shop.endpoints.create({ url: receiver.url });
  const text = `"a \\n \\"b\\" \\u00e9 \u2028\u009b😀 ${"é".repeat(100_000)}"`;
  const raw_data = `{\r\n  "2": 1.10,\n  "1": [9007199254740993123, 1E+400, -0],\n  "text": ${text}\n}`;
  await shop.events.publish({ id: "odd", type: "order.paid", raw_data });
  await eventually(() => all(shop.deliveries.list())).toMatchObject([{ status: "delivered" }]);
  const [{ id, attempts }] = await all(shop.deliveries.list());
  await archiveEvents(worker, shop.id);

  const run = await exporting(shop).done;
  expect(run).toMatchObject({ code: 0, stderr: expect.stringContaining("Exported 1 event.") });
  expect(run.facts()).toMatchObject([
    { id: "odd", event: { id: "odd" }, deliveries: [{ id, attempts }] },
  ]);
  const data = `"data":{"2":1.10,"1":[9007199254740993123,1E+400,-0],"text":${text}}`;
  expect(run.stdout.endsWith(`${data}}}\n`)).toBe(true);

  const dir = scratch();
  const file = join(dir, "events.jsonl");
  const account = ["--tenant", shop.id, "--environment", "live"];
  const saved = await worker.command(["archive", "export", file, ...account, "--json"]).done;
  expect(saved.facts()).toEqual([{ event: "exported", file, events: 1 }]);
  expect(readFileSync(file, "utf8")).toBe(run.stdout);
  expect([readdirSync(dir), statSync(file).mode & 0o777]).toEqual([["events.jsonl"], 0o600]);
});

describe("with several pages and segments,", () => {
  let shop;
  beforeAll(async () => {
    shop = await longHistory();
  });

  test("export asks for the largest pages, and repeats one that fails", async () => {
    const paths = [];
    const url = await relay(worker.url, ({ path }) => {
      if (paths.push(path) === 2) return new Response("", { status: 503 });
    });
    const run = await exporting(shop, ["--json"], url).done;
    expect([run.code, idsIn(run)]).toEqual([0, shop.ids]);
    expect(paths).toEqual(Array(3).fill(expect.stringContaining("limit=1000")));
    expect(paths[2]).toBe(paths[1]);
  });

  test("export takes filters, and a period includes its ends", async () => {
    const found = async (...args) => idsIn(await exporting(shop, args).done);
    expect(await found("--type", "refund.*")).toEqual(["e9-0"]);
    expect(await found("--reference", "of-e6-7")).toEqual(["e6-7"]);
    expect(await found("--id", "e3-2")).toEqual(["e3-2"]);
    expect(await found("--id", "none")).toEqual([]);
    const items = (await all(shop.archive.list())).filter(({ id }) => id.startsWith("e6"));
    const [since, until] = [items.at(-1).created_at, items[0].created_at];
    expect(await found("--since", since, "--until", until)).toEqual(items.map(({ id }) => id));
    const always = ["--since", "0000-01-01T00:00:00Z", "--until", "9999-12-31T23:59:59.999Z"];
    expect(await found(...always)).toEqual(shop.ids);
  });

  test.each(["SIGINT", "SIGKILL"])("%s leaves no file that looks whole", async (signal) => {
    const dir = scratch();
    const url = await relay(worker.url, async ({ path }) => {
      if (path.includes("cursor=")) await run.stop(signal);
    });
    const run = exporting(shop, [join(dir, "events.jsonl")], url);
    await run.done;
    expect(run.code).toBe(signal === "SIGINT" ? 130 : null);
    expect(readdirSync(dir)).toEqual(
      signal === "SIGINT" ? [] : [expect.stringMatching(/\.partial$/)],
    );
  });

  test.each([
    [["--since", "yesterday"], "--since must be a time"],
    [["--until", "2026-08-15"], "--until must be a time"],
    [["--since", "2026-08-16T00:00:00Z", "--until", "2026-08-15T00:00:00Z"], "not be before"],
    [["--type", "order paid"], "--type "],
    [["--reference", ""], "--reference "],
    [["no/such/folder.jsonl"], "no/such is not a folder"],
    [[""], "is not a file's name"],
  ])("export refuses %j by name", async (args, message) => {
    const run = await exporting(shop, args).done;
    expect(run).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  });

  test("export leaves an existing file alone", async () => {
    const file = join(scratch(), "events.jsonl");
    writeFileSync(file, "earlier");
    const run = await exporting(shop, [file]).done;
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining("exists already") });
    expect(readFileSync(file, "utf8")).toBe("earlier");
  });
});

test.each(["damaged", "missing"])("export fails at a %s segment, and names it", async (flaw) => {
  const [shop, bucket, dir] = [await longHistory(), await bucketOf(worker), scratch()];
  const [oldest] = await segmentKeys(worker, shop.id);
  await (flaw === "damaged" ? bucket.put(oldest, "not gzip") : bucket.delete(oldest));
  const failure = { code: 1, stderr: expect.stringContaining(`${oldest} is ${flaw}`) };

  const printed = await exporting(shop).done;
  expect(printed).toMatchObject(failure);
  const { length } = idsIn(printed);
  expect(printed.stderr).toContain(`Stopped after ${length} events. The output is not complete.`);
  expect(idsIn(printed)).toEqual(shop.ids.slice(0, length));
  expect(await exporting(shop, [join(dir, "events.jsonl")]).done).toMatchObject(failure);
  expect(readdirSync(dir)).toEqual([]);
});

describe("with an archive larger than the heap,", () => {
  const item = JSON.stringify({ id: "e", event: { data: { text: "x".repeat(20_000) } } });
  const PAGE_BYTES = 100 * (item.length + 1);

  /** Exports from a stand-in for the API, since a real archive of this size would take minutes to fill. */
  async function exportPages(pages, args = []) {
    const seen = { bytes: 0, mostUnread: 0, stderr: "" };
    const server = createServer((request, response) => {
      const page = Number(new URL(request.url, "http://127.0.0.1").searchParams.get("cursor"));
      seen.mostUnread = Math.max(seen.mostUnread, page * PAGE_BYTES - seen.bytes);
      const next = page + 1 < pages ? `"${page + 1}"` : null;
      response.setHeader("content-type", "application/json");
      response.end(
        `{"data":[${Array(100).fill(item)}],"has_more":${!!next},"next_cursor":${next}}`,
      );
    });
    onTestFinished(() => server.close().closeAllConnections());
    const to = ["--url", `http://127.0.0.1:${await listenOn(server, 0)}`, "--key", "unused"];
    const heap = ["--max-old-space-size=40", "--max-semi-space-size=1"];
    const command = ["dist/cli/main.js", "archive", "export", ...args, ...to];
    const child = spawn(process.execPath, [...heap, ...command]);
    onTestFinished(() => child.kill());
    child.stdout.on("data", (chunk) => {
      seen.bytes += chunk.length;
    });
    child.stderr.on("data", (chunk) => {
      seen.stderr += chunk;
    });
    return { child, done: once(child, "close").then(([code]) => ({ ...seen, code })) };
  }

  test.each([4, 40])("export prints %i pages, never a page ahead of its reader", async (pages) => {
    const run = await (await exportPages(pages)).done;
    expect(run, run.stderr).toMatchObject({ code: 0, bytes: pages * PAGE_BYTES });
    expect(run.mostUnread).toBeLessThan(PAGE_BYTES / 2);
  });

  test("export saves it to a file", async () => {
    const file = join(scratch(), "events.jsonl");
    const { code, stderr } = await (await exportPages(40, [file])).done;
    expect(code, stderr).toBe(0);
    expect(statSync(file).size).toBe(40 * PAGE_BYTES);
  });

  test("export ends quietly when its reader goes", async () => {
    const { child, done } = await exportPages(Infinity);
    await once(child.stdout, "data");
    child.stdout.destroy();
    const { code, stderr } = await done;
    expect([code, stderr.replace(/^ {2}\d+ events?\n/gm, "")]).toEqual([1, ""]);
  });
});
