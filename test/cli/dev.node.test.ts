import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Recado } from "../../dist/client/index.js";
import { dev, eventually, listener, recado, scratch } from "../support/local.js";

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
  expect((await fetch(receiver_url, { method: "POST", body: "{}" })).status).toBe(401);
});
