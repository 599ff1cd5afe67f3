import { and, eq, lte, type SQL, sql } from "drizzle-orm";
import { DAY, HOUR } from "../../lib/time.js";
import type { Shard } from "../databases.js";
import { inScope, oneOf, type Scope } from "../db.js";
import { retention, type TenantRow, tenants } from "../schema.js";
import { CANCEL, IN_ANY_STATE, IS_PENDING } from "./delivery-states.js";

export interface DueScope extends Scope {
  scanSeq: number;
  scanTime: number;
  rewoundAt: number;
  tenant: Pick<TenantRow, "profile" | "policy">;
}

export async function findDueScopes(shard: Shard, limit: number): Promise<DueScope[]> {
  const { tenantId, environment, scanSeq, scanTime, rewoundAt } = retention;
  const now = Date.now();
  const tenant = { profile: tenants.profile, policy: tenants.policy };
  const scopes = await shard.orm
    .select({ tenantId, environment, scanSeq, scanTime, rewoundAt, tenant })
    .from(retention)
    .crossJoin(tenants)
    .where(and(lte(retention.dueAt, now), eq(tenants.id, tenantId)))
    .orderBy(retention.dueAt)
    .limit(limit);
  const rewound = { scanSeq: 0, scanTime: 0, rewoundAt: now };
  return scopes.map((scope) => (scope.rewoundAt > now - DAY ? scope : { ...scope, ...rewound }));
}

export interface ExpiredEvent {
  seq: number;
  receivedAt: number;
  deliveries: number;
  isPending: number;
}

/** One scope's pass over the events that are older than `period`. */
export interface Pass {
  scope: DueScope;
  period: number;
}

const HAS_PENDING = sql`EXISTS (
  SELECT 1 FROM deliveries WHERE event_seq = events.seq AND +${IS_PENDING})`;

/** The next expired events of each pass. */
export function findExpired(
  shard: Shard,
  passes: Pass[],
  limit: number,
): Promise<ExpiredEvent[][]> {
  const now = Date.now();
  return shard.batch<ExpiredEvent[][]>(
    passes.map(
      ({ scope, period }) => sql`
        SELECT seq, received_at AS receivedAt, ${HAS_PENDING} AS isPending,
          (SELECT count(*) FROM deliveries WHERE event_seq = seq) AS deliveries
        FROM events INDEXED BY events_by_time
        WHERE ${inScope(scope)} AND received_at >= ${scope.scanTime} AND +seq > ${scope.scanSeq}
          AND received_at < ${now - period}
        ORDER BY received_at, seq LIMIT ${limit}`,
    ),
  );
}

/** Prunes those of `events` that nothing holds, and moves the pass beyond them. */
export function pruneStatements({ scope, period }: Pass, events: ExpiredEvent[]): SQL[] {
  const last = events.at(-1);
  const now = Date.now();
  const seqsWhere = (test: (event: ExpiredEvent) => unknown): SQL =>
    oneOf(events.filter(test).map((event) => event.seq));
  const ended = seqsWhere((event) => !event.isPending);
  const abandoned = seqsWhere((event) => event.isPending && event.receivedAt < now - 2 * period);
  const prunable = sql`seq IN ${ended} AND coalesce(keep_until, 0) <= ${now} AND NOT ${HAS_PENDING}`;
  return [
    sql`UPDATE events SET keep_until = ${now + DAY} WHERE seq IN ${abandoned} AND ${HAS_PENDING}`,
    sql`UPDATE deliveries SET ${CANCEL} WHERE event_seq IN ${abandoned} AND +${IS_PENDING}`,
    sql`UPDATE retention SET pruned_seq = seq, pruned_time = received_at, pruned_id = id
      FROM (SELECT seq, received_at, id FROM events WHERE ${prunable} AND NOT is_test
        ORDER BY seq DESC LIMIT 1)
      WHERE ${inScope(scope)} AND seq > pruned_seq`,
    sql`DELETE FROM events WHERE ${prunable}`,
    sql`DELETE FROM deliveries WHERE event_seq IN ${ended}
      AND NOT EXISTS (SELECT 1 FROM events WHERE seq = event_seq)`,
    sql`UPDATE retention SET scan_seq = ${last?.seq ?? scope.scanSeq},
        scan_time = ${last?.receivedAt ?? scope.scanTime}, rewound_at = ${scope.rewoundAt}, due_at = ${now}
      WHERE ${inScope(scope)}`,
  ];
}

/** Ends a pass: drops old stats and spent endpoints, and sets when the next pass can find work. */
export function endPassStatements({ scope, period }: Pass): SQL[] {
  const now = Date.now();
  const spent = sql`SELECT id FROM endpoints WHERE ${inScope(scope)} AND status = 'deleted'
    AND NOT EXISTS (SELECT 1 FROM deliveries INDEXED BY deliveries_by_state
      WHERE ${IN_ANY_STATE} AND endpoint_id = endpoints.id)`;
  return [
    sql`DELETE FROM attempt_stats WHERE hour < ${now - period - HOUR}
      AND endpoint_id IN (SELECT id FROM endpoints WHERE ${inScope(scope)})`,
    sql`DELETE FROM attempt_stats WHERE endpoint_id IN (${spent})`,
    sql`DELETE FROM bulk_changes WHERE endpoint_id IN (${spent})`,
    sql`DELETE FROM endpoints WHERE id IN (${spent})`,
    sql`UPDATE retention SET due_at = max(${now + HOUR}, ${period}
        + (SELECT coalesce(min(received_at), ${now}) FROM events WHERE ${inScope(scope)}))
      WHERE ${inScope(scope)}`,
  ];
}
