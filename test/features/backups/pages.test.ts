import { env } from "cloudflare:workers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { HISTORY_NAMES } from "../../../src/features/sharding/copying/tables.js";
import { HOUR } from "../../../src/lib/time.js";
import { admin } from "../../support/api.js";
import { useArchive } from "../../support/archive.js";
import { eraseAll, readBackup, restoreParts } from "../../support/backups.js";
import { runKeepers, skip } from "../../support/clock.js";
import { d1, rows, rowsIn } from "../../support/d1.js";
import { setEnv } from "../../support/env.js";
import { finish, shardOf, startMove, tenantIn, useShards } from "../../support/shards.js";
import { application } from "../../support/svix.js";

/*
 * For each table of a tenant's: its columns and their values for row `i`, and the size that `big`
 * can have through the API. `t` is the tenant's id, and `ep` its first endpoint's.
 */
const SEEDS = {
  endpoints: [
    "id, tenant_id, environment, url, event_types, headers, secrets, ordering, max_in_flight, status, created_at, metadata",
    "t || '-ep' || i, t, 'live', 'https://a.example.com', '[]', '{}', '[]', 'none', 1, 'disabled', 0, json_object('a', big)",
    30_000,
  ],
  events: [
    "tenant_id, environment, id, type, created_at, received_at, size, stored_body",
    "t, 'live', 'e' || i, 'a', '', now, length(big) + 1, json_quote(big)",
    100_000,
  ],
  deliveries: [
    "event_seq, endpoint_id, id, state, attempts",
    "(SELECT seq FROM events WHERE tenant_id = t AND environment = 'live' AND id = 'e1'), t || '-ep' || i, t || '-d' || i, 'exhausted', json_array(big)",
    20_000,
  ],
  extra_keys: ["tenant_id, environment, key, event_id", "t, 'live', i || big, 'e1'", 250],
  attempt_stats: ["endpoint_id, hour, outcome, up_to_ms, count", "ep, now, 'success', i, 1", 0],
  audit: [
    "id, created_at, action, target_id, tenant_id, actor, changes",
    "'aud_f' || t || i, now, 'endpoint.updated', ep, t, '{}', json_object('a', big)",
    60_000,
  ],
  owed_mail: [
    "id, tenant_id, environment, notice, due_at",
    "t || i, t, 'live', big, now * 2",
    2000,
  ],
  notice_outbox: ["id, tenant_id, notice, created_at", "t || i, t, big, now", 2000],
  job_tallies: ["tenant_id, job_id, done", "t, 'job_f' || i, i", 0],
  poller_places: [
    "tenant_id, environment, key_id, event_id, pruned_id, pruned_time",
    "t, 'live', 'key' || i, 'e1', 'e0', i",
    0,
  ],
  poller_pages: [
    "tenant_id, environment, reader, event_ids, ends_at",
    "t, 'live', 'key' || i, big, i",
    6000,
  ],
  saved_answers: [
    "tenant_id, environment, key, sealed, expires_at",
    "t, 'live', 'k' || i, big, now * 2",
    100_000,
  ],
  deleted_endpoint_ids: ["id, tenant_id", "'ep_' || t || i, t", 0],
  past_urls: ["endpoint_id, version, url, replaced_at", "ep, i, big, now", 2000],
  segments: [
    "tenant_id, environment, id, state, first_time, last_time, lines, events, types, hashes",
    "t, 'live', printf('seg_%012x%020x', now, i), 'whole', now, now, 1, 1, json_object('a', big), randomblob(length(big))",
    30_000,
  ],
};

const ownRows = (name) =>
  SEEDS[name][0].includes("tenant_id")
    ? "tenant_id = ?1"
    : "endpoint_id IN (SELECT id FROM endpoints WHERE tenant_id = ?1)";

/** Adds `count` rows, or fewer where that many would pass 1.5 MB. Quotes are what grows most in JSON. */
async function seed(shard, id, name, { count, share }) {
  const [columns, values, largest] = SEEDS[name];
  const bytes = Math.round(largest * share);
  const room =
    name === "deliveries" ? `(SELECT count(*) FROM endpoints WHERE tenant_id = ?1)` : "1e9";
  await env[shard]
    .prepare(
      `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < min(?2, ${room}))
       INSERT INTO ${name} (${columns}) SELECT ${values}
       FROM n, (SELECT ?1 AS t, ?1 || '-ep1' AS ep, ?3 AS big, ?4 AS now)`,
    )
    .bind(id, Math.min(count, Math.floor(1.5e6 / (bytes + 1))), '"'.repeat(bytes / 2), Date.now())
    .run();
}

/** Each table's rows in a fixed order, hashed, without the seqs that a copy changes. */
async function contentsOf(shop) {
  const shard = await shardOf(shop);
  const contents = {};
  for (const [name, [columns]] of Object.entries(SEEDS)) {
    const list = columns.replace("event_seq, ", "");
    const found = await rowsIn(
      shard,
      `SELECT ${list} FROM ${name} WHERE ${ownRows(name)} ORDER BY ${list}`,
      shop.id,
    );
    const hash = await crypto.subtle.digest(
      "SHA-1",
      new TextEncoder().encode(JSON.stringify(found)),
    );
    contents[name] = [found.length, new Uint8Array(hash).join()];
  }
  return contents;
}

const largestOf = (parts) => Math.max(...parts.map((part) => JSON.stringify(part).length));

test("every table with a tenant's rows is copied, or is known to stay behind", async () => {
  await admin.get("/health");
  const owned = await rows(
    `SELECT name FROM sqlite_master WHERE type = 'table' AND (sql LIKE '%\`tenant_id\`%' OR sql LIKE '%\`endpoint_id\`%')`,
  );
  const others = ["retention", "keys", "directory_audit"];
  const transient = [
    "sign_ins",
    "bulk_changes",
    "changes",
    "copies",
    "jobs",
    "transits",
    "unsynced_tenants",
  ];
  expect(owned.map(({ name }) => name).sort()).toEqual(
    [...HISTORY_NAMES, ...others, ...transient].sort(),
  );
  expect(Object.keys(SEEDS)).toEqual(HISTORY_NAMES);
});

test("a tenant with many rows of every table is backed up in small parts, and restores whole", async () => {
  useShards(2);
  useArchive();
  // The seeded endpoints never send, and starting a thousand dispatchers to erase them takes a minute.
  const idle = { wake: async () => {}, refresh: async () => {}, erase: async () => {} };
  setEnv({ ENDPOINTS: { getByName: () => idle } });
  const anyTable = fc.record({
    count: fc.constantFrom(1, 499, 500, 501, 1100),
    share: fc.constantFrom(0, 0.1, 1),
    // Its rows then reach the backup through the change log.
    comesLate: fc.boolean(),
  });
  const anyTenant = fc.record(Object.fromEntries(HISTORY_NAMES.map((name) => [name, anyTable])));
  await fc.assert(
    fc.asyncProperty(anyTenant, async (tables) => {
      const shop = await tenantIn("SHARD_1");
      const late = HISTORY_NAMES.slice(2).filter((name) => tables[name].comesLate);
      for (const name of HISTORY_NAMES.filter((one) => !late.includes(one)))
        await seed("SHARD_1", shop.id, name, tables[name]);
      d1.stall = async (sql, binding) => {
        if (binding !== "SHARD_1" || !sql.includes("page_end")) return;
        d1.stall = null;
        for (const name of late) await seed("SHARD_1", shop.id, name, tables[name]);
      };
      const backup = await readBackup();
      expect(d1.stall).toBeNull();
      const before = await contentsOf(shop);
      expect(largestOf(backup.parts)).toBeLessThan(4e6);

      await eraseAll();
      for (const name of HISTORY_NAMES)
        expect(await rowsIn("SHARD_1", `SELECT 1 FROM ${name} LIMIT 1`), name).toEqual([]);
      await restoreParts(backup);
      expect(await contentsOf(shop)).toEqual(before);
      await eraseAll();
    }),
    { seed: 2207, numRuns: 4, endOnFailure: true, includeErrorInReport: true },
  );
});

test("the catalog and its audit are paged by bytes too, and the largest example restores", async () => {
  useShards(2);
  const example = (n) => ({ [n]: '"'.repeat(524_283) });
  for (let n = 0; n < 12; n++)
    await admin.put(`/v1/event-types/large.t${n % 6}`, { description: "", example: example(n) });
  const backup = await readBackup();
  expect(largestOf(backup.parts)).toBeLessThan(4e6);
  for (let n = 0; n < 6; n++) await admin.delete(`/v1/event-types/large.t${n}`);
  await restoreParts(backup);
  const [first] = await rows("SELECT example FROM event_types WHERE name = 'large.t0'");
  expect(first.example === JSON.stringify(example(6))).toBe(true);
  await rows("DELETE FROM event_types");
});

test("a restore keeps earlier pauses, and its own takes over from one that was open", async () => {
  useShards(2);
  await rows("DELETE FROM pauses");
  const pausedAt = Date.now();
  await admin.post("/v1/admin/pause", { environment: "live" });
  const backup = await readBackup();
  await rows("DELETE FROM pauses");
  skip(HOUR);
  await restoreParts(backup);
  expect(await rows("SELECT started_at, ended_at FROM pauses WHERE environment = 'live'")).toEqual([
    { started_at: pausedAt, ended_at: pausedAt + HOUR },
    { started_at: pausedAt + HOUR, ended_at: null },
  ]);
});

test("mail that is sent during a move is not owed again after it", async () => {
  useShards(2);
  const shop = await tenantIn("SHARD_1");
  await seed("SHARD_1", shop.id, "owed_mail", { count: 2, share: 0 });
  d1.stall = async (sql) => {
    if (!sql.includes("page_end")) return;
    d1.stall = null;
    await rowsIn("SHARD_1", "DELETE FROM owed_mail WHERE id = ?", `${shop.id}1`);
  };
  await finish(await startMove(shop, "SHARD_2"));
  expect(await rowsIn("SHARD_2", "SELECT id FROM owed_mail")).toEqual([{ id: `${shop.id}2` }]);
});

test("a move fails rather than touch another tenant's endpoint of the same id", async () => {
  useShards(2);
  const [mover, resident] = [
    await application({ shard: "SHARD_1" }),
    await application({ shard: "SHARD_2" }),
  ];
  const [, { url }] = [
    await mover.endpoint(200, { id: "ep_own" }),
    await resident.endpoint(200, { id: "ep_shared" }),
  ];
  // As format 2 could leave them.
  await rowsIn("SHARD_1", "UPDATE endpoints SET id = 'ep_shared' WHERE id = 'ep_own'");
  const job = await finish(await startMove(mover, "SHARD_2"));
  await runKeepers();
  expect(job).toMatchObject({
    status: "failed",
    detail: expect.stringContaining("Another tenant"),
  });
  expect(await resident.list("/endpoint")).toMatchObject([{ id: "ep_shared", url }]);
  expect(await shardOf(mover)).toBe("SHARD_1");
});
