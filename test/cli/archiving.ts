import { expect, vi } from "vitest";
import { DAY } from "../../dist/lib/time.js";

/* A test in Node can't move the Worker's clock. It ages events in D1, and the Worker archives them itself. */

export const ARCHIVING = { policy: { retention_days: 1, archive_days: 90 } };

/** Archives all of a tenant's events, as if they had come this many days ago. None may be pending. */
export async function archiveEvents(worker, tenantId, daysAgo = 3) {
  const { shard } = await worker.admin.tenants.get(tenantId);
  const d1 = await worker.miniflare.getD1Database(shard);
  const ofTenant = (query) => d1.prepare(`${query} WHERE tenant_id = ?`).bind(tenantId);
  await d1.batch([
    ofTenant(`UPDATE events SET received_at = received_at - ${daysAgo * DAY}`),
    ofTenant("UPDATE retention SET due_at = 0, rewound_at = 0"),
  ]);
  const expectArchived = async () => {
    await worker.runCron();
    expect(await ofTenant("SELECT count(*) AS events FROM events").first()).toEqual({ events: 0 });
  };
  // Unlike `eventually`, this works in a hook too.
  await vi.waitFor(expectArchived, { timeout: 60_000 });
}

export const bucketOf = (worker) => worker.miniflare.getR2Bucket("ARCHIVE");

/** Lists the keys of a tenant's segments, oldest first. */
export async function segmentKeys(worker, tenantId) {
  const { objects } = await (await bucketOf(worker)).list({ prefix: `${tenantId}/` });
  return objects.map(({ key }) => key);
}
