import { type SQL, sql } from "drizzle-orm";
import type { Environment } from "../../contract/common.js";
import type { Shard } from "../../platform/d1/databases.js";
import { isDeletable } from "./segments.sql.js";

export interface ArchiveStatus {
  totals: { environment: Environment; segments: number; events: number; bytes: number }[];
  /** This is the latest failure among the accounts whose last step of archiving failed. */
  failure: { tenantId: string; cause: string } | null;
  /** The segment that has waited longest to be deleted was due at this time. */
  deleteAt: number | null;
}

/** Selects an `ArchiveStatus` as JSON, in a few seeks. It is NULL if the shard has never tried to archive. */
export function selectArchiveStatus(shard: Shard): SQL {
  return sql`nullif(json_object(
    'totals', json((SELECT json_group_array(json_object(
      'environment', environment, 'segments', segments, 'events', events, 'bytes', bytes)) FROM archive_totals)),
    'failure', json((SELECT json_object('tenantId', tenant_id, 'cause', archive_failure) FROM retention
      WHERE archive_failed_at IS NOT NULL ORDER BY archive_failed_at DESC LIMIT 1)),
    'deleteAt', (SELECT delete_at FROM segments INDEXED BY segments_to_delete
      WHERE delete_at IS NOT NULL AND ${isDeletable(shard)} ORDER BY delete_at LIMIT 1)),
    '{"totals":[],"failure":null,"deleteAt":null}')`;
}

export async function countArchivedEvents(shard: Shard): Promise<number> {
  const [row] = await shard.all<{ events: number }>(
    sql`SELECT total(events) AS events FROM archive_totals`,
  );
  return row?.events ?? 0;
}
