import { sql } from "drizzle-orm";
import type { EndpointId } from "../contract/ids.js";
import { MAX_COUNTED_BEHIND } from "../contract/limits.js";
import { countIn, PENDING_STATES } from "../features/deliveries/states.sql.js";
import { recordNotice } from "../features/notices/outbox.sql.js";
import { log } from "../lib/log.js";
import { iso } from "../lib/time.js";
import type { Shard } from "../platform/d1/databases.js";
import { oneOf } from "../platform/d1/db.js";
import { isWritableIn } from "../platform/d1/placement.js";
import { nextDueAt } from "./due.js";
import { subjectOf } from "./notices.js";
import type { SchedulingSnapshot } from "./snapshot.sql.js";

/** Marks each endpoint as behind, with its notice and its mail. It takes two queries, and is safe to repeat. */
export async function markBehind(
  shard: Shard,
  behind: SchedulingSnapshot[],
  byMail: boolean,
): Promise<void> {
  if (behind.length === 0) return;
  const rows = await shard.all<{ id: EndpointId; url: string; pending: number }>(sql`
    SELECT id, url, ${countIn(PENDING_STATES, sql`ep.id`, MAX_COUNTED_BEHIND)} AS pending
    FROM endpoints ep WHERE id IN ${oneOf(behind.map(({ id }) => id))}`);
  const statements = behind.flatMap((endpoint) => {
    const row = rows.find(({ id }) => id === endpoint.id);
    if (!row) return [];
    const { environment, streakEpoch } = endpoint;
    const data = {
      ...subjectOf({ ...endpoint, url: row.url }),
      pending: row.pending,
      oldest_due_at: iso(nextDueAt(endpoint) as number),
    };
    return recordNotice(shard, { type: "endpoint.behind", environment, streakEpoch, data }, byMail);
  });
  if (statements.length > 0) await shard.batch(statements);
  for (const { id, placement } of behind)
    log("warn", "endpoint.behind", { endpoint_id: id, tenant_id: placement.tenantId });
}

export async function markCaughtUp(shard: Shard, ids: EndpointId[]): Promise<void> {
  if (ids.length === 0) return;
  await shard.all(sql`UPDATE endpoints SET behind_since = NULL
    WHERE id IN ${oneOf(ids)} AND ${isWritableIn(shard, sql`endpoints.tenant_id`)}`);
}
