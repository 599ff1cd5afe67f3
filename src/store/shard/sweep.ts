import { type SQL, sql } from "drizzle-orm";
import type { EndpointId } from "../../contract/ids.js";
import { COMMON_POLICY } from "../../profiles/index.js";
import type { Shard } from "../databases.js";
import { distinctValues } from "../db.js";

function endpointsWith(state: string): SQL {
  return distinctValues(
    "endpoint_id",
    sql`deliveries INDEXED BY deliveries_by_state WHERE state = ${sql.raw(`'${state}'`)}`,
  );
}

/**
 * Endpoints whose dispatcher should be at work now. It reads a few rows for each endpoint that
 * has anything pending or is failing, however long its backlog or its history.
 */
export async function findOverdueEndpoints(shard: Shard, limit: number): Promise<EndpointId[]> {
  const now = Date.now();
  const policy = (name: keyof typeof COMMON_POLICY): SQL =>
    sql`coalesce(t.policy ->> ${name}, ${COMMON_POLICY[name]})`;
  const oldest = (state: string, column: string): SQL => sql`(
    SELECT ${sql.raw(column)} FROM deliveries INDEXED BY deliveries_by_state
    WHERE state = ${state} AND endpoint_id = found.value ORDER BY event_seq LIMIT 1)`;
  // Under strict order, nothing passes a retry that is first in line.
  const maySend = sql`EXISTS (SELECT 1 FROM endpoints WHERE id = found.value AND status = 'enabled'
    AND (ordering != 'strict' OR coalesce(${oldest("retry", "next_attempt_at")}, 0) <= ${now}
      OR ${oldest("queued", "event_seq")} < ${oldest("retry", "event_seq")}))`;
  const rows = await shard.all<{ value: EndpointId }>(sql`
    SELECT value FROM (
      SELECT value FROM ${endpointsWith("queued")} found WHERE ${maySend}
      UNION SELECT value FROM ${endpointsWith("retry")} found WHERE ${maySend} AND EXISTS (
        SELECT 1 FROM deliveries INDEXED BY deliveries_by_due
        WHERE state = 'retry' AND endpoint_id = found.value AND next_attempt_at <= ${now})
      UNION SELECT value FROM ${endpointsWith("test")}
      UNION SELECT endpoint_id FROM bulk_changes
      UNION SELECT ep.id FROM endpoints ep INDEXED BY endpoints_failing CROSS JOIN tenants t
        WHERE ep.failing_since IS NOT NULL AND ep.status = 'enabled' AND t.id = ep.tenant_id
          AND ep.failures >= ${policy("disable_after_failures")}
          AND ep.failing_since + ${policy("disable_after_seconds")} * iif(ep.warned, 1000, 500) <= ${now})
    ORDER BY random() LIMIT ${limit}`);
  return rows.map((row) => row.value);
}
