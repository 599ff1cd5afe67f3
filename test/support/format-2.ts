import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect } from "vitest";
import saved from "../fixtures/format-2/stored.json";
import { admin, client } from "./api.js";
import { cron, keepers, skip, stubOf, watched } from "./clock.js";
import { setEnv } from "./env.js";
import { receiver } from "./network.js";
import { everythingStored, useShards } from "./shards.js";

/*
 * The fixture is a dump of three databases, their keepers and their dispatchers, with the API's
 * answers at that time. It has Svix's data, withdrawn events, a disabled endpoint, and a move, a
 * withdrawal and a recovery under way. The backup beside it was made just before those three began.
 * It stands for what users have stored, so it is never edited.
 */

export { saved };

export const clients = {
  admin,
  operator: client(env.ADMIN_TOKEN, { "recado-tenant": "_operator", "recado-environment": "live" }),
  ...Object.fromEntries(Object.entries(saved.api_keys).map(([name, key]) => [name, client(key)])),
};

/** Sets up the fixture's key, time and shards. Returns its receivers by name, which all answer 200. */
export function surroundings() {
  setEnv({ SECRETS_KEY: saved.secrets_key });
  useShards(2);
  skip(saved.saved_at - Date.now());
  for (const id of Object.keys(saved.durable_objects)) watched.add(id);
  const hosts = Object.entries(saved.receivers).map(([name, hostname]) => {
    const host = receiver();
    expect(host.hostname).toBe(hostname);
    return [name, host];
  });
  return Object.fromEntries(hosts);
}

/** Needs empty databases. */
export async function loadStorage() {
  for (const [name, statements] of Object.entries(saved.d1))
    await env[name].batch(statements.map((statement) => env[name].prepare(statement)));
  for (const [id, { sql, alarm }] of Object.entries(saved.durable_objects)) {
    await runInDurableObject(stubOf(id), async (_, { storage }) => {
      for (const statement of sql) storage.sql.exec(statement);
      if (alarm) await storage.setAlarm(alarm);
    });
  }
  for (const [name, { kv, alarm }] of Object.entries(saved.keepers)) {
    keepers.add(name);
    await runInDurableObject(env.KEEPERS.getByName(name), async (_, { storage }) => {
      for (const [key, value] of Object.entries(kv)) storage.kv.put(key, value);
      if (alarm) await storage.setAlarm(alarm);
    });
  }
}

export async function expectSavedAnswers() {
  for (const [name, answers] of Object.entries(saved.answers)) {
    for (const [path, answer] of Object.entries(answers))
      expect(await clients[name].get(path), `${name} ${path}`).toMatchObject(answer);
  }
}

/** After upkeep, what format 2 should not have kept is gone, and the withdrawals still hold. */
export async function expectScrubbed() {
  await cron();
  const stored = await everythingStored();
  for (const text of [saved.application.withdrawn_event_id, "out-key", "cpf-key"])
    expect(stored.includes(text), text).toBe(false);
  const audit = JSON.stringify(await admin.get("/v1/admin/audit?limit=100"));
  expect(audit).toContain("https://hooks.example.com/********");
  expect(audit).not.toContain("T0KEN");

  const event = { type: "order.paid", data: { order: 991 } };
  const message = { eventType: "invoice.paid", payload: {}, eventId: "cpf-111" };
  for (const { body } of [
    await clients.shop.call("POST", "/v1/events", saved.withdrawn_event),
    await clients.shop.call("POST", "/v1/events", event, { "idempotency-key": "out-key" }),
    await clients.platform.call("POST", "/api/v1/app/padaria/msg", message),
  ])
    expect(body.code).toBe("event_withdrawn");
}

/** The idempotency keys of the fixture still hold. */
export async function expectRepeatsToBeKnown() {
  const { shop, mover } = clients;
  for (const key of ["first-key", "second-key"]) {
    const { id, ...withoutId } = JSON.parse(saved.event);
    const other = await shop.call("POST", "/v1/events", withoutId, { "idempotency-key": key });
    expect(other.status, key).toBe(409);
    const replay = await shop.post("/v1/events", saved.event, { "idempotency-key": key });
    expect(replay).toMatchObject({ id, replayed: true });
  }
  for (const [api, { request, answer }] of [
    [shop, saved.created_endpoints.shop],
    [mover, saved.created_endpoints.mover],
  ]) {
    expect(await api.post("/v1/endpoints", request, { "idempotency-key": "hook-1" })).toEqual(
      answer,
    );
  }
}
