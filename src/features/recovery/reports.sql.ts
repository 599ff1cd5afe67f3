import { type SQL, sql } from "drizzle-orm";
import type { DeliveryId, EndpointId, JobId } from "../../contract/ids.js";
import { COUNT_LIMIT } from "../../contract/limits.js";
import type { Shard } from "../../platform/d1/databases.js";
import { oneOf } from "../../platform/d1/db.js";
import { seqRange, type TimeRange } from "../../platform/d1/seq-range.js";
import type { DeliveryState } from "../../platform/tables/index.js";
import { inState, retries } from "../deliveries/states.sql.js";
import { TRAIT_CODE } from "../deliveries/traits.sql.js";
import type { JobAccount } from "../jobs/job-counts.sql.js";

/*
 * What has come of a recovery's own deliveries. Each carries the job's id in `recovery_ids` until it
 * arrives, and the trigger `count_recovered_arrival` then adds it to the job's tally. So the arrivals
 * are exact at any size, and only those that have not arrived are looked for.
 */

/** Of the delivery `d`: it has not been tried since it was last queued. */
const IS_UNTRIED = sql`(d.state IN ('queued', 'retry') AND d.step = 0)`;

/** An endpoint's deliveries in one state. Those that wait come in the order in which they are sent. */
function lane(
  endpointId: EndpointId,
  state: DeliveryState,
  limit: number,
  within = sql`true`,
): SQL {
  const rows =
    state === "retry"
      ? sql`${retries(endpointId)} ORDER BY next_attempt_at`
      : sql`${inState(endpointId, state)} AND ${within} ORDER BY event_seq`;
  return sql`(SELECT * FROM ${rows} LIMIT ${limit})`;
}

/** Some deliveries that have fared alike. */
export interface DeliveryGroup {
  state: DeliveryState;
  traitCode: string;
  /** The recovery queued them, and they have not arrived since. */
  isOwn: number;
  isUntried: number;
  isDue: number;
  isInFlight: number;
  count: number;
}

export interface RecoveryRows {
  queued: number;
  arrived: number;
  /** They add up to `COUNT_LIMIT` at most in each state. */
  groups: DeliveryGroup[];
}

/** One transaction, so that no delivery is counted twice or missed. */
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
  const [[tally], ...groups] = await account.shard.batch<
    [Omit<RecoveryRows, "groups">[], ...DeliveryGroup[][]]
  >([
    sql`SELECT done AS queued, arrived FROM job_tallies
      WHERE tenant_id = ${account.tenantId} AND job_id = ${account.jobId}`,
    ...(["queued", "retry", "exhausted", "canceled"] as const).map(groupsIn),
  ]);
  return { queued: 0, arrived: 0, ...tally, groups: groups.flat() };
}

/** How far down an endpoint's queues a running recovery is looked for. */
const NEAR_THE_FRONT = 100;

/** The latest recovery that is queuing the endpoint's deliveries, or whose deliveries are next to be sent. */
export async function findRunningRecovery(
  shard: Shard,
  endpointId: EndpointId,
): Promise<JobId | undefined> {
  // One that a resend has queued since is no sign that the recovery goes on.
  const waitingIn = (state: DeliveryState): SQL => sql`SELECT d.recovery_ids ->> '$[#-1]'
    FROM ${lane(endpointId, state, NEAR_THE_FRONT)} d
    WHERE ${IS_UNTRIED} AND NOT (d.revision > 0 AND d.resend_revision = d.revision)`;
  const [latest] = await shard.all<{ id: JobId | null }>(sql`SELECT max(job_id) AS id FROM (
    SELECT job_id FROM bulk_changes WHERE endpoint_id = ${endpointId}
    UNION ALL ${waitingIn("queued")} UNION ALL ${waitingIn("retry")})`);
  return latest?.id ?? undefined;
}
