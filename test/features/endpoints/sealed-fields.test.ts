import { abortAllDurableObjects } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { beforeEach, expect, test } from "vitest";
import { EndpointKind } from "../../../src/contract/kinds.js";
import { DESTINATIONS } from "../../../src/destinations/index.js";
import { SEALED_PATHS } from "../../../src/features/endpoints/sealed.js";
import { DAY, MINUTE } from "../../../src/lib/time.js";
import { account, admin, noticesAbout, tenant } from "../../support/api.js";
import { AWS_KEY, awsService } from "../../support/aws.js";
import { eraseAll, readBackup, restoreParts } from "../../support/backups.js";
import { advance, cron, watched } from "../../support/clock.js";
import { rowsIn } from "../../support/d1.js";
import { mailbox, setEnv } from "../../support/env.js";
import { logs } from "../../support/logs.js";
import { receiver } from "../../support/network.js";
import { tokenServer } from "../../support/oauth.js";
import { script } from "../../support/scripts.js";
import { everythingStored, move, shardOf, tenantIn, useShards } from "../../support/shards.js";
import { APPS, platformKey } from "../../support/svix.js";
import { asOperatorIn } from "../../support/visitor.js";

beforeEach(() => useShards());

/** Every secret of these tests has this in it. The signing secret has it as the base64 that it is. */
const MARK = "SealedMarker";

/** Gives an endpoint of this kind a value in each sealed field that it can have. */
function settingsFor(kind) {
  const { isUrlSecret, auth } = DESTINATIONS[kind];
  const { host, settings } = auth?.type === "aws" ? awsService(kind) : { host: receiver() };
  const tokens = tokenServer({ access_token: `token-${MARK}`, expires_in: 3600 });
  const credentials = {
    aws: { ...AWS_KEY, secret_access_key: `aws-${MARK}` },
    oauth2: { ...tokens.auth, client_secret: `client-${MARK}`, client_auth: "post" },
  };
  const input = {
    ...settings,
    kind,
    url: isUrlSecret ? `${host.url}/a-token-that-has-${MARK}` : host.url,
    secret: `whsec_${MARK.repeat(2)}`,
    headers: { "x-amz-meta-key": `header-${MARK}` },
    auth: credentials[auth?.type],
    transformation: script("w.payload = { length: w.env.KEY.length };", {
      KEY: `variable-${MARK}`,
    }),
  };
  return { host, tokens, input };
}

async function furnish(shop) {
  const endpoints = [];
  for (const kind of EndpointKind.options) {
    const { input, ...servers } = settingsFor(kind);
    // Only this answer shows a secret, and only the signing one.
    const { secret, ...created } = await shop.post("/v1/endpoints", input, {
      "idempotency-key": kind,
    });
    watched.add(created.id);
    endpoints.push({ ...servers, input, created, path: `/v1/endpoints/${created.id}` });
  }
  return endpoints;
}

/** Every value must have been decrypted for this, and a new token must have been got with the client's secret. */
async function expectWorking(shop, endpoints) {
  await abortAllDurableObjects();
  await advance(DAY);
  for (const { host, tokens } of endpoints) host.requests.length = tokens.requests.length = 0;
  const { id } = await shop.publish();
  await advance(MINUTE);
  expect(await shop.deliveries(`event_id=${id}&status=delivered`)).toHaveLength(endpoints.length);
  for (const { host, tokens, input } of endpoints) {
    const [request] = host.requests;
    expect(request.headers["x-amz-meta-key"]).toBe(input.headers["x-amz-meta-key"]);
    expect(String(host.bodies?.() ?? request.body)).toContain(
      `:${input.transformation.variables.KEY.length}`,
    );
    if (DESTINATIONS[input.kind].isUrlSecret) expect(request.url).toContain(input.url);
    if (input.auth?.type === "oauth2")
      expect(tokens.requests[0].body).toContain(input.auth.client_secret);
  }
  expect((await everythingStored()) + logs.join()).not.toContain(MARK);
}

test("these endpoints have a value in every sealed field", () => {
  const inputs = EndpointKind.options.map((kind) => settingsFor(kind).input);
  const asStored = inputs.map((input) => ({
    ...input,
    secretUrl: input.url,
    secrets: [{ sealed: input.secret }],
  }));
  const valueAt = (value, step) => (step === "*" ? Object.values(value)[0] : value?.[step]);
  for (const path of SEALED_PATHS)
    expect(asStored.map((row) => path.reduce(valueAt, row)).join(), path.join()).toContain(MARK);
});

test("no sealed field of any kind is in the clear in any table, answer, page, mail or log", async () => {
  const box = mailbox();
  const shop = await tenant({ contact_email: "loja@example.com" });
  const endpoints = await furnish(shop);
  await expectWorking(shop, endpoints);
  // Each receiver now fails until it is disabled, and quotes what it was called with.
  for (const { host } of endpoints)
    host.answer = ({ url, headers }) =>
      new Response(`${url} ${headers.authorization}`, { status: 401 });
  const event = await shop.publish();
  await advance(5 * DAY);
  await cron();

  const pages = await asOperatorIn(shop);
  const platform = await platformKey();
  const seen = [];
  for (const { created, input, path } of endpoints) {
    const { secret, ...again } = input;
    const [delivery] = await shop.deliveries(`endpoint_id=${created.id}`);
    seen.push(
      created,
      await shop.patch(path, again),
      await shop.get(path),
      await shop.get(`${path}/inspect`),
      await shop.post(`${path}/preview`, { event_id: event.id }),
      (await shop.call("PATCH", path, { ...again, max_in_flight: 0 })).text,
      await shop.get(`/v1/deliveries/${delivery.id}`),
      await platform.get(`${APPS}/${shop.id}/endpoint/${created.id}`),
      await pages.html(`/endpoints/${created.id}`),
      await pages.html(`/endpoints/${created.id}/edit`),
      await pages.html(`/deliveries/${delivery.id}`),
    );
  }
  seen.push(
    await shop.get("/v1/endpoints"),
    await admin.get("/v1/admin/endpoints"),
    await shop.all("/v1/audit"),
    await pages.html("/audit"),
    await noticesAbout(shop),
    await readBackup(),
    await everythingStored(),
    box.sent,
    logs,
  );
  expect(seen.filter((place) => JSON.stringify(place).includes(MARK))).toEqual([]);
  // These show that the failures happened, and that a quoted token was there to be masked.
  expect(box.sent.length).toBeGreaterThanOrEqual(endpoints.length);
  expect(JSON.stringify(seen)).toContain("Bearer ********");
});

test("every kind survives a move, a backup and a rotation of SECRETS_KEY", async () => {
  await eraseAll();
  let shop = await tenantIn("SHARD_1");
  const endpoints = await furnish(shop);
  const before = await shop.all("/v1/endpoints");
  await expectWorking(shop, endpoints);

  await move(shop, "SHARD_2");
  await expectWorking(shop, endpoints);

  const backup = await readBackup();
  await eraseAll();
  await restoreParts(backup);
  for (const environment of ["live", "test"]) await admin.post("/v1/admin/resume", { environment });
  shop = await account(shop.id);
  await expectWorking(shop, endpoints);

  setEnv({
    SECRETS_KEY: "the-next-encryption-key-0123456789ab",
    SECRETS_KEY_PREVIOUS: env.SECRETS_KEY,
  });
  expect(await admin.get("/v1/admin/encryption")).toMatchObject({ remaining: endpoints.length });
  await cron();
  setEnv({ SECRETS_KEY_PREVIOUS: undefined });
  expect(await admin.get("/v1/admin/encryption")).toMatchObject({ remaining: 0 });
  await expectWorking(shop, endpoints);
  expect(await shop.all("/v1/endpoints")).toEqual(before);

  for (const { path } of endpoints) await shop.delete(path);
  const left = await rowsIn(
    await shardOf(shop),
    "SELECT * FROM endpoints WHERE tenant_id = ?",
    shop.id,
  );
  expect([left.length, /v1\.[0-9a-f]{8}\./.test(JSON.stringify(left))]).toEqual([
    endpoints.length,
    false,
  ]);
});
