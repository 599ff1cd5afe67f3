import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect } from "vitest";
import { admin, tenant } from "./api.js";
import { advance, keepers, runKeepers, stubOf, watched } from "./clock.js";
import { dump, expand, rowsIn } from "./d1.js";
import { setEnv } from "./env.js";

/** Binds SHARD_1 and so on, until the test ends. A database keeps its name for the rest of the file. */
export function useShards(count = 3) {
  for (let n = 1; n <= count; n++) setEnv({ [`SHARD_${n}`]: env[`SPARE_${n}`] });
}

export const shardOf = async (shop) => (await admin.get(`/v1/tenants/${shop.id}`)).shard;

/** Has `create` make its tenant in that shard, whichever is emptiest. */
export async function createdIn(shard, create) {
  const others = Object.keys(env).filter((name) => /^SHARD_\d/.test(name) && name !== shard);
  const hidden = Object.fromEntries(others.map((name) => [name, env[name]]));
  for (const name of others) delete env[name];
  const shop = await create().finally(() => Object.assign(env, hidden));
  expect(await shardOf(shop)).toBe(shard);
  return shop;
}

export const tenantIn = (shard, settings) => createdIn(shard, () => tenant(settings));

export const startMove = (shop, shard) => admin.post(`/v1/tenants/${shop.id}/move`, { shard });

/** Lets time pass until the job has ended, and returns it. */
export async function finish({ id }) {
  for (let seconds = 0; seconds < 900; seconds += 5) {
    await runKeepers();
    const job = await admin.get(`/v1/jobs/${id}`);
    if (job.status !== "running") return job;
    await advance(5000);
  }
  throw new Error(`The job never ended. Keepers at work: ${[...keepers]}`);
}

export async function move(shop, shard) {
  const job = await finish(await startMove(shop, shard));
  expect(job).toMatchObject({ status: "finished" });
  return job;
}

/** The bound shards that have any of a tenant's events or endpoints. */
export async function shardsHolding(shop) {
  const names = Object.keys(env).filter((name) => /^(DB|SHARD_\d)$/.test(name));
  const found = names.map((name) =>
    rowsIn(
      name,
      "SELECT 1 FROM events WHERE tenant_id = ?1 UNION ALL SELECT 1 FROM endpoints WHERE tenant_id = ?1 LIMIT 1",
      shop.id,
    ),
  );
  return (await Promise.all(found)).flatMap((some, index) => (some.length > 0 ? names[index] : []));
}

/** Reads the bucket itself, so that the faults and counts of a test's binding don't apply. */
async function dumpBucket() {
  const texts = [];
  for (let page = { truncated: true }; page.truncated; ) {
    page = await env.SPARE_BUCKET.list({ cursor: page.cursor });
    for (const { key } of page.objects) {
      const object = await env.SPARE_BUCKET.get(key);
      if (object) texts.push(key, await expand(await object.arrayBuffer(), "gzip"));
    }
  }
  return texts.join();
}

/**
 * Every row of every database and of the current test's dispatchers, and every object of the archive if one
 * is bound, as one text. What is compressed is expanded.
 */
export async function everythingStored() {
  const databases = Object.keys(env).filter((name) => /^(DB|SHARD_\d)$/.test(name));
  const objects = [...watched].map((id) =>
    runInDurableObject(stubOf(id), (_, { storage: { sql } }) => {
      const tables = sql.exec("SELECT name FROM sqlite_master WHERE name NOT GLOB '_*'").toArray();
      return JSON.stringify(tables.map(({ name }) => sql.exec(`SELECT * FROM ${name}`).toArray()));
    }),
  );
  const archive = env.ARCHIVE ? [dumpBucket()] : [];
  const stores = [...databases.map((name) => dump(name)), ...objects, ...archive];
  return (await Promise.all(stores)).join();
}
