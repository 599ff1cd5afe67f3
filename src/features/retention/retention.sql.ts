import { and, eq, lte, type SQL, sql } from "drizzle-orm";
import { DAY, HOUR } from "../../lib/time.js";
import type { Shard } from "../../platform/d1/databases.js";
import { type AccountRef, inAccount, jsonTable, oneOf } from "../../platform/d1/db.js";
import { assertion } from "../../platform/d1/guards.js";
import { isBeingCopied, isWritable, isWritableIn } from "../../platform/d1/placement.js";
import { retention, type TenantRow, tenants } from "../../platform/tables/index.js";
import { deleteUnusedPastUrls } from "../deliveries/past-urls.sql.js";
import { IN_ANY_STATE, IS_PENDING } from "../deliveries/states.sql.js";
import { cancelDeliveries } from "../deliveries/transitions.sql.js";
import { isHeldByPause, pausedMsSince } from "../pausing/pauses.sql.js";

interface DueAccount extends AccountRef {
  scanSeq: number;
  scanTime: number;
  rewoundAt: number;
  tenant: Pick<TenantRow, "profile" | "policy" | "placementEpoch">;
}

export async function findDueAccounts(shard: Shard, limit: number): Promise<DueAccount[]> {
  const { tenantId, environment, scanSeq, scanTime, rewoundAt } = retention;
  const now = Date.now();
  const { profile, policy, placementEpoch } = tenants;
  const tenant = { profile, policy, placementEpoch };
  const accounts = await shard.orm
    .select({ tenantId, environment, scanSeq, scanTime, rewoundAt, tenant })
    .from(retention)
    .crossJoin(tenants)
    .where(
      and(
        lte(retention.dueAt, now),
        eq(tenants.id, tenantId),
        isWritable(shard, "tenants"),
        sql`NOT ${isBeingCopied(sql`tenants.id`)}`,
      ),
    )
    .orderBy(retention.dueAt)
    .limit(limit);
  const rewound = { scanSeq: 0, scanTime: 0, rewoundAt: now };
  return accounts.map((account) =>
    account.rewoundAt > now - DAY ? account : { ...account, ...rewound },
  );
}

export interface ExpiredEvent {
  seq: number;
  id: string;
  isTest: number;
  receivedAt: number;
  deliveries: number;
  isPending: number;
}

/** A pass scans one account's events that are older than its retention `period`. */
interface Pass {
  account: DueAccount;
  period: number;
}

const HAS_PENDING = sql`EXISTS (
  SELECT 1 FROM deliveries WHERE event_seq = events.seq AND +${IS_PENDING})`;

/** Reads the next expired events of each pass. */
export function findExpired(
  shard: Shard,
  passes: Pass[],
  limit: number,
): Promise<ExpiredEvent[][]> {
  const now = Date.now();
  return shard.batch<ExpiredEvent[][]>(
    passes.map(
      ({ account, period }) => sql`
        SELECT seq, id, is_test AS isTest, received_at AS receivedAt, ${HAS_PENDING} AS isPending,
          (SELECT count(*) FROM deliveries WHERE event_seq = seq) AS deliveries
        FROM events INDEXED BY events_by_time
        WHERE ${inAccount(account)} AND received_at >= ${account.scanTime} AND +seq > ${account.scanSeq}
          AND received_at < ${now - period}
        ORDER BY received_at, seq LIMIT ${limit}`,
    ),
  );
}

/** Fails a step if a tenant has moved, or begun to be copied, since its events were read. */
export function assertPrunable(shard: Shard, passes: Pass[]): SQL {
  const read = jsonTable(passes, {
    id: ({ account }) => account.tenantId,
    epoch: ({ account }) => account.tenant.placementEpoch,
  });
  const isPrunable = sql`${isWritableIn(shard, sql`was.id`, sql`was.epoch`)} AND NOT ${isBeingCopied(sql`was.id`)}`;
  return assertion(
    sql`NOT EXISTS (SELECT 1 FROM ${read} was WHERE NOT (${isPrunable}))`,
    "wrong_shard",
  );
}

const seqsOf = (events: ExpiredEvent[]): SQL => oneOf(events.map((event) => event.seq));

/** Deletes the `events` that nothing still needs. It takes no new disk page, so it works in a full database. */
export function deleteExpired(events: ExpiredEvent[]): SQL[] {
  const ended = seqsOf(events.filter((event) => !event.isPending));
  return [
    sql`DELETE FROM events
      WHERE seq IN ${ended} AND coalesce(keep_until, 0) <= ${Date.now()} AND NOT ${HAS_PENDING}`,
    sql`DELETE FROM deliveries WHERE event_seq IN ${ended}
      AND NOT EXISTS (SELECT 1 FROM events WHERE seq = event_seq)`,
  ];
}

/** Follows `deleteExpired`. Records the newest pruned event, cancels stale deliveries, and saves the cursor. */
export function advancePass({ account, period }: Pass, events: ExpiredEvent[]): SQL[] {
  const last = events.at(-1);
  const now = Date.now();
  const saveCursor = sql`UPDATE retention SET scan_seq = ${last?.seq ?? account.scanSeq},
      scan_time = ${last?.receivedAt ?? account.scanTime}, rewound_at = ${account.rewoundAt}, due_at = ${now}
    WHERE ${inAccount(account)}`;
  if (!last) return [saveCursor];

  const pollable = events.filter((event) => !event.isPending && !event.isTest);
  const polled = jsonTable(pollable, {
    seq: (event) => event.seq,
    id: (event) => event.id,
    received_at: (event) => event.receivedAt,
  });
  const giveUpBefore = now - 2 * period;
  const overdue = seqsOf(
    events.filter((event) => event.isPending && event.receivedAt < giveUpBefore),
  );
  // A pending delivery is canceled after twice the period. Time spent paused doesn't count towards that.
  const abandoned = sql`(SELECT seq FROM events old WHERE seq IN ${overdue} AND NOT ${isHeldByPause(account)}
    AND received_at + ${pausedMsSince(account.environment, sql`old.received_at`)} < ${giveUpBefore})`;
  return [
    sql`UPDATE retention SET pruned_seq = gone.seq, pruned_time = gone.received_at, pruned_id = gone.id
      FROM (SELECT * FROM ${polled} e WHERE NOT EXISTS (SELECT 1 FROM events WHERE events.seq = e.seq)
        ORDER BY e.seq DESC LIMIT 1) gone
      WHERE ${inAccount(account)} AND gone.seq > pruned_seq`,
    sql`UPDATE events SET keep_until = ${now + DAY} WHERE seq IN ${abandoned} AND ${HAS_PENDING}`,
    cancelDeliveries(sql`event_seq IN ${abandoned}`),
    saveCursor,
  ];
}

/** Ends a pass: drops old stats and deleted endpoints with no deliveries, and sets when the next pass is due. */
export function endPassStatements({ account, period }: Pass): SQL[] {
  const now = Date.now();
  const spent = sql`SELECT id FROM endpoints WHERE ${inAccount(account)} AND status = 'deleted'
    AND NOT EXISTS (SELECT 1 FROM deliveries INDEXED BY deliveries_by_state
      WHERE ${IN_ANY_STATE} AND endpoint_id = endpoints.id)`;
  return [
    sql`DELETE FROM attempt_stats WHERE hour < ${now - period - HOUR}
      AND endpoint_id IN (SELECT id FROM endpoints WHERE ${inAccount(account)})`,
    sql`DELETE FROM attempt_stats WHERE endpoint_id IN (${spent})`,
    deleteUnusedPastUrls(account),
    sql`DELETE FROM past_urls WHERE endpoint_id IN (${spent})`,
    sql`DELETE FROM bulk_changes WHERE endpoint_id IN (${spent})`,
    // An import may name the same Svix id again, and must not bring the endpoint back.
    sql`INSERT OR IGNORE INTO deleted_endpoint_ids (id, tenant_id)
      SELECT id, ${account.tenantId} FROM (${spent}) WHERE id GLOB 'ep_*'`,
    sql`DELETE FROM endpoints WHERE id IN (${spent})`,
    sql`UPDATE retention SET due_at = max(${now + HOUR}, ${period}
        + (SELECT coalesce(min(received_at), ${now}) FROM events WHERE ${inAccount(account)}))
      WHERE ${inAccount(account)}`,
  ];
}
