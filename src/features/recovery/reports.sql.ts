import { type SQL, sql } from "drizzle-orm";
import type { DeliveryId, EndpointId, JobId } from "../../contract/ids.js";
import { COUNT_LIMIT } from "../../contract/limits.js";
import type { AccountInShard } from "../../platform/d1/databases.js";
import { oneOf } from "../../platform/d1/db.js";
import { seqRange, type TimeRange } from "../../platform/d1/seq-range.js";
import type { DeliveryState } from "../../platform/tables/index.js";
import { inState, retriesOf } from "../deliveries/states.sql.js";
import { TRAIT_CODE } from "../deliveries/traits.sql.js";
import type { JobAccount } from "../jobs/job-counts.sql.js";

/*
 * These queries find what became of a recovery's deliveries. Each carries the job's id in `recovery_ids`
 * until it arrives, when the trigger `count_recovered_arrival` adds it to the job count. So arrivals are
 * exact at any size, and only the deliveries that have not arrived are looked for.
 */

/** Tests that the delivery `d` has not been tried since it was last queued. */
const IS_UNTRIED = sql`(d.state IN ('queued', 'retry') AND d.step = 0)`;

/** Selects an endpoint's deliveries in one state. Pending ones come in the order in which they are sent. */
function lane(
  endpointId: EndpointId,
  state: DeliveryState,
  limit: number,
  within = sql`true`,
): SQL {
  const rows =
    state === "retry"
      ? sql`${retriesOf(endpointId)} ORDER BY next_attempt_at`
      : sql`${inState(endpointId, state)} AND ${within} ORDER BY event_seq`;
  return sql`(SELECT * FROM ${rows} LIMIT ${limit})`;
}

/** Counts the deliveries that share a state, traits and flags. */
export interface DeliveryGroup {
  state: DeliveryState;
  traitCode: string;
  /** The recovery queued these deliveries, and they have not arrived since. */
  isOwn: number;
  isUntried: number;
  isDue: number;
  isInFlight: number;
  count: number;
}

interface RecoveryRows {
  queued: number;
  arrived: number;
  /** The groups add up to `COUNT_LIMIT` at most in each state. */
  groups: DeliveryGroup[];
}

/** Reads in one transaction, so that no delivery is counted twice or missed. */
export async function readRecoveryRows(
  account: JobAccount,
  plan: TimeRange,
  endpoint: { id: EndpointId; inFlight: DeliveryId[] },
): Promise<RecoveryRows> {
  const { first, last } = seqRange(account, plan);
  const inPeriod = sql`event_seq BETWEEN ${first} AND ${last}`;
  const groupsIn = (state: DeliveryState): SQL => sql`
    SELECT d.state, ${TRAIT_CODE} AS traitCode, coalesce(instr(d.recovery_ids, ${account.jobId}) > 0, false) AS isOwn,
      ${IS_UNTRIED} AS isUntried, coalesce(d.next_attempt_at <= ${Date.now()}, false) AS isDue,
      d.id IN ${oneOf(endpoint.inFlight)} AS isInFlight, count(*) AS count
    FROM ${lane(endpoint.id, state, COUNT_LIMIT, inPeriod)} d GROUP BY 2, 3, 4, 5, 6`;
  const [[jobCount], ...groups] = await account.shard.batch<
    [Omit<RecoveryRows, "groups">[], ...DeliveryGroup[][]]
  >([
    sql`SELECT done AS queued, arrived FROM job_tallies
      WHERE tenant_id = ${account.tenantId} AND job_id = ${account.jobId}`,
    ...(["queued", "retry", "exhausted", "canceled"] as const).map(groupsIn),
  ]);
  return { queued: 0, arrived: 0, ...jobCount, groups: groups.flat() };
}

/** The search for a running recovery reads this many deliveries from the front of each queue. */
const NEAR_THE_FRONT = 100;

/**
 * Finds the latest recovery that is queuing the endpoint's deliveries, or whose deliveries are next to be
 * sent. The caller must have checked that the endpoint is the account's.
 */
export async function findRunningRecovery(
  { shard }: AccountInShard,
  endpointId: EndpointId,
): Promise<JobId | undefined> {
  // A delivery that a resend has queued since is no sign that the recovery is still running.
  const waitingIn = (state: DeliveryState): SQL => sql`SELECT d.recovery_ids ->> '$[#-1]'
    FROM ${lane(endpointId, state, NEAR_THE_FRONT)} d
    WHERE ${IS_UNTRIED} AND NOT (d.revision > 0 AND d.resend_revision = d.revision)`;
  const [latest] = await shard.all<{ id: JobId | null }>(sql`SELECT max(job_id) AS id FROM (
    SELECT job_id FROM bulk_changes WHERE endpoint_id = ${endpointId}
    UNION ALL ${waitingIn("queued")} UNION ALL ${waitingIn("retry")})`);
  return latest?.id ?? undefined;
}
