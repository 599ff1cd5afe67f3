import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect } from "vitest";
import { MINUTE } from "../../src/lib/time.js";
import saved from "../fixtures/format-1.json";
import { client, expectProblem } from "./api.js";
import { advance, skip, stubOf, watched } from "./clock.js";
import { setEnv } from "./env.js";
import { receiver } from "./network.js";
import { accepts } from "./verifiers.js";

/*
 * The fixture is a dump of D1 and of three dispatchers, with the API's answers at that time. One
 * endpoint waits for a retry, one is disabled with a backlog, and one holds a success that D1
 * refused. It stands for what users have stored, so it is never edited.
 */

async function restore() {
  setEnv({ SECRETS_KEY: saved.secrets_key });
  skip(saved.saved_at - Date.now());
  await env.DB.batch(saved.d1.map((statement) => env.DB.prepare(statement)));
  for (const [id, { sql, alarm }] of Object.entries(saved.durable_objects)) {
    watched.add(id);
    await runInDurableObject(stubOf(id), async (_, { storage }) => {
      for (const statement of sql) storage.sql.exec(statement);
      if (alarm) await storage.setAlarm(alarm);
    });
  }
}

/** `upgrade` runs on the restored deployment, before any of its alarms. It needs an empty DB. */
export async function expectFormat1ToOpen(upgrade = () => {}) {
  const [failing, disabled, unrecorded] = [receiver(), receiver(), receiver()];
  await restore();
  const shop = client(saved.api_key);
  // The format's wrangler.toml has no keepers, and its data waits untouched until they are added.
  const { KEEPERS } = env;
  setEnv({ KEEPERS: undefined });
  expectProblem(await shop.call("GET", "/v1/deliveries"), 503, "not_configured", "KEEPERS");
  setEnv({ KEEPERS });
  await upgrade();
  for (const [path, answer] of Object.entries(saved.answers))
    expect(await shop.get(path), path).toMatchObject(answer);

  await advance(5 * MINUTE);
  expect(failing.requests).toMatchObject([
    {
      body: saved.body,
      headers: { authorization: "Bearer for-the-receiver", "webhook-attempt": "2" },
    },
  ]);
  for (const secret of saved.signing_secrets)
    expect(await accepts("standard", secret, failing.requests[0])).toBe(true);
  expect(unrecorded.requests).toEqual([]);

  await shop.post(`/v1/endpoints/${saved.endpoints.disabled}/enable`);
  await advance(0);
  expect(disabled.requests).toMatchObject([{ body: saved.body }]);
  const { data } = await shop.get("/v1/deliveries");
  expect(data.map(({ status }) => status)).toEqual(Array(3).fill("delivered"));
  const replay = await shop.post("/v1/events", saved.event, { "idempotency-key": "order-2207" });
  expect(replay).toMatchObject({ id: JSON.parse(saved.body).id, replayed: true });
}
