import { env } from "cloudflare:workers";
import { expect, onTestFinished } from "vitest";
import { DAY } from "../../src/lib/time.js";
import { tenant } from "./api.js";
import { advance, cron } from "./clock.js";
import { setEnv } from "./env.js";
import { orderData } from "./orders.js";
import { everythingStored } from "./shards.js";

/**
 * Counts the calls that reach the real R2, and can fail them. `fault` sees each call's method and key, and
 * returns "before" to fail it unmade, or "after" to lose its answer. `stall` can hold a call up before it is made.
 */
export const r2 = { calls: {}, fault: null, faultsFired: 0, stall: null };

/** The test's own way to the bucket, which is neither counted nor failed. */
export const bucket = env.SPARE_BUCKET;

const watching =
  (method) =>
  async (key, ...rest) => {
    r2.calls[method] = (r2.calls[method] ?? 0) + 1;
    if (r2.stall) await r2.stall(method, key);
    const when = r2.fault?.(method, key);
    if (when) r2.faultsFired++;
    const failure = new Error(`${method}: We encountered an internal error. (10001)`);
    if (when === "before") throw failure;
    const result = await bucket[method](key, ...rest);
    if (when === "after") throw failure;
    return result;
  };

/** Binds ARCHIVE until the test ends. The bucket keeps its objects for the rest of the file. */
export function useArchive() {
  Object.assign(r2, { calls: {}, fault: null, faultsFired: 0, stall: null });
  const methods = ["head", "get", "put", "delete", "list"];
  setEnv({ ARCHIVE: Object.fromEntries(methods.map((method) => [method, watching(method)])) });
}

/** Fails every call to R2, until the function that it returns is called. The test fails unless one was made. */
export function failR2() {
  let fired = 0;
  r2.fault = () => ++fired && "before";
  onTestFinished(() => expect(fired, "faults in R2").toBeGreaterThan(0));
  return () => Object.assign(r2, { fault: null });
}

export const ARCHIVING = { retention_days: 1, archive_days: 30 };

export function archivingTenant(policy = {}) {
  useArchive();
  return tenant({ policy: { ...ARCHIVING, ...policy } });
}

/** Lets a day of retention pass, and the day for which a small segment waits, and then runs upkeep. */
export async function letArchive() {
  await advance(2 * DAY + 1);
  await cron();
}

/** Lists all that a search finds, newest first. */
export async function archived(shop, query = "") {
  const items = [];
  for (let cursor = ""; ; ) {
    const page = await shop.get(`/v1/archive/events?${query}${cursor}`);
    items.push(...page.data);
    if (!page.has_more) return items;
    cursor = `&cursor=${page.next_cursor}`;
  }
}

export const archivedIds = async (shop, query) => (await archived(shop, query)).map(({ id }) => id);

/** Lists the keys of a tenant's objects, or of all. */
export async function objectKeys(shop) {
  const { objects, truncated } = await bucket.list({ prefix: shop && `${shop.id}/` });
  expect(truncated).toBe(false);
  return objects.map(({ key }) => key);
}

export async function objectText(key) {
  const { body } = await bucket.get(key);
  return new Response(body.pipeThrough(new DecompressionStream("gzip"))).text();
}

export function gzip(text) {
  const stream = new Blob([text]).stream().pipeThrough(new CompressionStream("gzip"));
  return new Response(stream).bytes();
}

/** An event's fields, with a reference and data that name someone. The body is large enough to be compressed. */
export const personal = (name) => ({
  reference: `ref-${name}`,
  data: { customer: `data-${name}`, ...orderData(3000) },
});

/** Lists which of those two any table, dispatcher or object still holds. */
export async function tracesOf(name) {
  const stored = await everythingStored();
  return ["ref", "data"].filter((part) => stored.includes(`${part}-${name}`));
}
