import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { Recado } from "../../dist/client/index.js";
import { eventually, listener, recado, scratch } from "../support/local.js";

async function dev(...args) {
  const run = recado(["dev", "--json", ...args]);
  await eventually(() => run.facts().map(({ event }) => event)).toContain("verified");
  return { run, ...run.facts().find(({ event }) => event === "ready") };
}

async function expectClosed({ url, receiver_url }) {
  for (const address of [url, receiver_url])
    await eventually(() => fetch(address).catch(() => "closed")).toBe("closed");
}

test("dev delivers a first event, ends on Ctrl-C or a hang-up, and keeps its data for a second start", async () => {
  const dir = scratch();
  const first = await dev("--dir", dir, "--port", "0");
  const rival = await recado(["dev", "--dir", dir]).done;
  expect(rival).toMatchObject({ code: 1, stderr: expect.stringContaining("is using") });

  await first.run.stop("SIGINT");
  await expectClosed(first);

  const taken = await listener();
  const second = await dev("--dir", dir, "--port", String(taken.port));
  expect(second.run.stderr).toContain(`Port ${taken.port} is taken`);
  expect(second).toMatchObject({ key: first.key, endpoint_id: first.endpoint_id });
  expect((await new Recado(second).events.list().page()).data).toHaveLength(2);
  await second.run.stop("SIGHUP");
  await expectClosed(second);
  expect(readdirSync(dir)).not.toContain("lock.json");
});

test("dev --shards adds databases, and a later start keeps them", async () => {
  const dir = scratch();
  for (const count of ["3", "1"]) {
    const {
      run,
      url,
      admin_token: key,
    } = await dev("--dir", dir, "--port", "0", "--shards", count);
    expect((await new Recado({ url, key }).admin.listShards().page()).data).toMatchObject([
      { name: "DB", status: "ok", tenants: 0 },
      { name: "SHARD_1", status: "ok", tenants: 1 },
      { name: "SHARD_2", status: "ok" },
      { name: "SHARD_3", status: "ok" },
    ]);
    await run.stop("SIGINT");
    expect(run.stderr.includes("keeps them all")).toBe(count === "1");
  }
});
