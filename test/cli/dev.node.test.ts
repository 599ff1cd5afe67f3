import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Recado } from "../../dist/client/index.js";
import { GUIDE_BINDINGS } from "../relay/guide.js";
import { dev, eventually, listener, recado, scratch, service } from "../support/local.js";
import { ARCHIVING, archiveEvents } from "./archiving.js";
import { bucketAt } from "./kinds.js";

async function expectClosed({ url, receiver_url }) {
  for (const address of [url, receiver_url])
    await eventually(() => fetch(address).catch(() => "closed")).toBe("closed");
}

test("dev delivers a first event, ends on Ctrl-C or a hang-up, and keeps its data for a second start", async () => {
  const dir = scratch();
  const first = await dev(["--dir", dir, "--port", "0"]);
  const rival = await recado(["dev", "--dir", dir]).done;
  expect(rival).toMatchObject({ code: 1, stderr: expect.stringContaining("is using") });

  await first.run.stop("SIGINT");
  await expectClosed(first);

  const taken = await listener();
  const second = await dev(["--dir", dir, "--port", String(taken.port)]);
  expect(second.run.stderr).toContain(`Port ${taken.port} is taken`);
  expect(second).toMatchObject({ key: first.key, endpoint_id: first.endpoint_id });
  expect((await new Recado(second).events.list().page()).data).toHaveLength(2);
  await second.run.stop("SIGHUP");
  await expectClosed(second);
  expect(readdirSync(dir)).not.toContain("lock.json");
});

test("dev keeps its archive from one start to the next", async () => {
  const dir = scratch();
  const first = await dev(["--dir", dir, "--port", "0"]);
  // A delivery that is left pending would be verified again before the next start is ready.
  await eventually(new Recado(first).deliveries.list().page).toMatchObject({
    data: [{ status: "delivered" }],
  });
  await first.run.stop("SIGINT");
  await expectClosed(first);

  // Events can be aged only through a Worker that the test runs itself, so one borrows the folder.
  const { secrets } = JSON.parse(readFileSync(join(dir, "dev.json"), "utf8"));
  const between = await service({ secrets, dataDir: join(dir, "data") });
  const fill = async () => {
    const shop = await between.tenant(ARCHIVING);
    await shop.events.publish({ id: "old", type: "order.paid", data: {} });
    await archiveEvents(between, shop.id);
    return shop;
  };
  const { key } = await fill().finally(between.stop);

  const { url } = await dev(["--dir", dir, "--port", "0"]);
  expect((await new Recado({ url, key }).archive.list().page()).data).toMatchObject([
    { id: "old" },
  ]);
});

test("dev --shards adds databases, and a later start keeps them", async () => {
  const dir = scratch();
  for (const count of ["3", "1"]) {
    const {
      run,
      url,
      admin_token: key,
    } = await dev(["--dir", dir, "--port", "0", "--shards", count]);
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

test("dev takes the variables of the project's wrangler.toml, but keeps its links local", async () => {
  const cwd = scratch();
  const vars = [
    'BRAND_NAME = "Example Pay"',
    'DEFAULT_PROFILE = "loja"',
    'PUBLIC_URL = "https://hooks.example.com"',
  ];
  writeFileSync(join(cwd, "wrangler.toml"), ['name = "mine"', "[vars]", ...vars].join("\n"));
  const { url, dashboard_url, admin_token: key } = await dev(["--port", "0"], { cwd });
  expect(await (await fetch(`${url}/dashboard/sign-in`)).text()).toContain("Example Pay");
  expect((await new Recado({ url, key }).tenants.get("sandbox")).profile).toBe("loja");
  expect(new URL(dashboard_url).origin).toBe(url);
});

test("dev stands in for a project's egresses, so that their tenants can be saved and sent for", async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, "wrangler.toml"), `name = "mine"\n${GUIDE_BINDINGS}`);
  const { run, url, admin_token: key } = await dev(["--port", "0"], { cwd });
  const admin = new Recado({ url, key, tenant: "sandbox", environment: "test" });
  for (const egress of ["BANK", "FIXED"]) {
    expect(run.stderr).toContain(`EGRESS_${egress} sends straight from this machine`);
    await admin.tenants.put("sandbox", { policy: { egress } });
    const { id } = await admin.events.publish({ type: "order.paid", data: {} });
    await eventually(run.facts).toContainEqual({ event: "verified", id });
  }
});

test("dev's receiver verifies any endpoint that points at it, and nothing else", async () => {
  const {
    run,
    url,
    admin_token: key,
    receiver_url,
  } = await dev(["--dir", scratch(), "--port", "0", "--shards", "1"]);
  const verified = () =>
    run
      .facts()
      .filter(({ event }) => event === "verified")
      .map(({ id }) => id);
  const setups = [
    [{ profile: "qorvie" }, {}],
    [{ policy: { header_prefix: "acme", envelope: "none" } }, { signing: "ed25519" }],
  ];
  for (const [index, [settings, endpoint]] of setups.entries()) {
    const shop = new Recado({ url, key, tenant: `shop-${index}`, environment: "test" });
    await shop.tenants.put(`shop-${index}`, settings);
    await shop.endpoints.create({ url: receiver_url, ...endpoint });
    const { id } = await shop.events.publish({ type: "order.paid", data: {} });
    await eventually(verified).toContain(id);
  }
  const shop = new Recado({ url, key, tenant: "batched", environment: "test" });
  await shop.tenants.put("batched", { profile: "svix" });
  await shop.endpoints.create({
    url: receiver_url,
    batch: { max_events: 2, max_wait_seconds: 300 },
  });
  await shop.events.publishBatch(
    ["first", "second"].map((id) => ({ id, type: "order.paid", data: {} })),
  );
  await eventually(verified).toEqual(expect.arrayContaining(["first", "second"]));
  expect((await fetch(receiver_url, { method: "POST", body: "{}" })).status).toBe(401);

  const [{ id: batched }] = (await shop.endpoints.list().page()).data;
  const code = "const handler = (webhook) => ({ ...webhook, payload: {} })";
  await shop.endpoints.update(batched, { transformation: { code } });
  const chat = await shop.endpoints.create({ url: receiver_url, kind: "slack" });
  const { event_id } = await shop.endpoints.test(chat.id);
  await eventually(verified).toContain(event_id);
  await shop.endpoints.test(batched);
  await eventually(() => run.stdout).toContain("must keep payload.id");
  await shop.endpoints.test((await shop.endpoints.create(bucketAt(receiver_url))).id);
  await eventually(() => run.stdout).toContain("It is meant for AWS");
});
