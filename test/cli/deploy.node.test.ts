import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { unstable_readConfig } from "wrangler";
import { Recado } from "../../dist/client/index.js";
import { GUIDE_BINDINGS } from "../relay/guide.js";
import { cloudflare } from "../support/cloudflare.js";
import { durableObjects, recado, scratch, serveBundle } from "../support/local.js";

const LOOKUP = "GET workers/scripts/recado/secrets";
const BUCKET_LOOKUP = "GET r2/buckets/recado-archive";
const CONFIG = readFileSync("wrangler.toml", "utf8");
const WITH_ARCHIVE = CONFIG.replace(/^# \[\[r2_buckets\]\]\n(# .*\n)+/m, (lines) =>
  lines.replaceAll("# ", ""),
);

/** The real Wrangler and the project's own configuration, in a folder that it may write to. */
function deploy(account, env = {}, args = [], config = CONFIG) {
  const cwd = scratch();
  const main = JSON.stringify(resolve("src/index.ts"));
  writeFileSync(join(cwd, "wrangler.toml"), config.replace('"src/index.ts"', main));
  return recado(["deploy", "--json", ...args], { cwd, env: { ...account.env, ...env } }).done;
}

const shown = (run) => run.facts().find(({ event }) => event === "secrets")?.secrets;

test("a first deploy makes a working service, and a second keeps its secrets and database", async () => {
  const account = await cloudflare();
  const first = await deploy(account);
  expect(first.code, first.stderr).toBe(0);
  const secrets = shown(first);
  expect(Object.keys(secrets)).toEqual(["ADMIN_TOKEN", "SECRETS_KEY"]);
  expect(account).toMatchObject({ secrets, schedules: [{ cron: "* * * * *" }], unknown: [] });
  expect(first.stderr).not.toContain(secrets.SECRETS_KEY);

  const [{ metadata, modules }] = account.uploads;
  expect(metadata.bindings.map(({ name }) => name)).not.toContain("ALLOW_LOOPBACK");
  const url = await serveBundle({
    modules: Object.entries(modules).map(([path, contents]) => ({
      type: path.endsWith(".js") ? "ESModule" : "Text",
      path,
      contents,
    })),
    compatibilityDate: metadata.compatibility_date,
    durableObjects,
    bindings: account.secrets,
  });
  const admin = new Recado({ url, key: secrets.ADMIN_TOKEN });
  expect(await admin.tenants.put("shop")).toMatchObject({ id: "shop" });

  const second = await deploy(account);
  expect(second.facts(), second.stderr).toEqual([{ event: "deployed" }]);
  expect(account).toMatchObject({
    secrets,
    databases: [{ name: "recado" }],
    uploads: [{}, {}],
    unknown: [],
  });

  delete account.secrets.ADMIN_TOKEN;
  const renewed = shown(await deploy(account));
  expect(Object.keys(renewed)).toEqual(["ADMIN_TOKEN"]);
  expect(account.secrets).toEqual({ ...secrets, ...renewed });
});

test.each([
  [500, 10013],
  [403, 10001],
  [404, 7003],
])("a look-up that fails with %i deploys nothing", async (...fault) => {
  const account = await cloudflare();
  account.faults[LOOKUP] = fault;
  const run = await deploy(account);
  expect(run.code).toBe(1);
  expect(run.facts()).toMatchObject([
    { error: { message: expect.stringContaining("nothing was deployed") } },
  ]);
  expect(account).toMatchObject({ uploads: [], databases: [] });
});

test.each([
  [{}, ["--env", "staging"]],
  [{ CLOUDFLARE_ENV: "staging" }, []],
])("an environment that isn't configured can't share the database", async (env, args) => {
  const account = await cloudflare();
  const run = await deploy(account, env, args);
  expect(run).toMatchObject({ code: 2, stdout: expect.stringContaining("[env.staging]") });
  expect(account).toMatchObject({ uploads: [], unknown: [] });
});

test("secrets that a half-finished deploy stored have been shown", async () => {
  const account = await cloudflare();
  account.faults["PUT workers/scripts/recado/schedules"] = [400, 10072];
  const run = await deploy(account);
  expect(run.code).toBe(1);
  expect(shown(run)).toEqual(account.secrets);
});

test("a deploy needs R2 only once the archive's binding is uncommented", async () => {
  const account = await cloudflare();
  const buckets = () =>
    account.uploads.map(({ metadata }) =>
      metadata.bindings.filter(({ type }) => type === "r2_bucket"),
    );
  // Cloudflare answers with this code until R2 is enabled on the account.
  account.faults[BUCKET_LOOKUP] = [403, 10042];
  expect((await deploy(account)).code).toBe(0);
  const refused = await deploy(account, {}, [], WITH_ARCHIVE);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("10042") });
  expect(buckets()).toEqual([[]]);

  // A success tells Wrangler that the bucket exists.
  account.faults[BUCKET_LOOKUP] = [200, 0];
  const bound = await deploy(account, {}, [], WITH_ARCHIVE);
  expect(bound.facts(), bound.stderr).toEqual([{ event: "deployed" }]);
  expect(buckets()).toMatchObject([[], [{ name: "ARCHIVE", bucket_name: "recado-archive" }]]);
  expect(account).toMatchObject({ databases: [{ name: "recado" }], unknown: [] });
});

test("a deploy uploads the bindings of the guide to egress", async () => {
  const account = await cloudflare();
  const run = await deploy(account, {}, [], `${CONFIG}\n${GUIDE_BINDINGS}`);
  expect(run.code, run.stderr).toBe(0);
  expect(account.uploads[0].metadata.bindings).toEqual(
    expect.arrayContaining([
      { name: "EGRESS_BANK", type: "mtls_certificate", certificate_id: expect.any(String) },
      { name: "EGRESS_FIXED", type: "service", service: "recado-relay" },
    ]),
  );
});

test("Cloudflare's own builds generate no secret", async () => {
  const account = await cloudflare();
  const run = await deploy(account, { WORKERS_CI: "1" });
  expect(run.facts(), run.stderr).toEqual([{ event: "deployed" }]);
  expect(account.secrets).toEqual({});
});

test("the deploy button is asked for the two secrets alone, with no default", () => {
  const settings = readFileSync(".dev.vars.example", "utf8").match(/^[^#\n].*/gm);
  expect(settings).toEqual(["ADMIN_TOKEN=", "SECRETS_KEY="]);
});

test("the docs' staging section has every binding and variable of the top level", () => {
  const [, section] = /```toml\n(\[env\.staging[\s\S]*?)```/.exec(
    readFileSync("docs/getting-started/deploying.md", "utf8"),
  );
  const config = join(scratch(), "wrangler.toml");
  writeFileSync(config, `${readFileSync("wrangler.toml", "utf8")}\n${section}`);
  const [top, staging] = [undefined, "staging"].map((env) => {
    const read = unstable_readConfig({ config, env });
    const { vars, durable_objects, send_email, triggers, migrations } = read;
    const names = [...read.d1_databases, ...read.ratelimits].map((one) => one.binding ?? one.name);
    return { vars, durable_objects, send_email, triggers, migrations, names };
  });
  expect(staging).toEqual(top);
});
