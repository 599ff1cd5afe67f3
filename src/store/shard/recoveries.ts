import { type SQL, sql } from "drizzle-orm";
import type { EndpointId, EventId } from "../../contract/ids.js";
import { insertEntry, type NewEntry } from "../audit.js";
import type { Shard } from "../databases.js";
import { andIf, inScope, oneOf, type Scope } from "../db.js";
import type { DeliveryState } from "../schema.js";
import { bulkStep, startBulkChange } from "./bulk-changes.js";
import { countIn, isWithdrawn, PENDING_STATES } from "./delivery-states.js";
import { NOT_DELETED } from "./endpoint-states.js";
import { enableStatements } from "./endpoints.js";
import { type EventPage, type EventPlace, inPeriod, readEventPage } from "./event-pages.js";
import { ENDPOINT_TAKES } from "./matching.js";
import { NEW_DELIVERY_ID } from "./publishing.js";
import { seqRange, type TimeRange } from "./seq-range.js";
import {
  type Audience,
  addToTally,
  type Count,
  countOverTenants,
  hasTally,
  type JobScope,
  tallyOf,
} from "./tallies.js";

export interface RecoveryPlan {
  from: number;
  to: number;
  /** `retry` goes first, since the others become that, and would be counted twice. */
  states: DeliveryState[];
  /** Without it, every endpoint of the account. */
  endpointId?: EndpointId;
  /** Also makes the deliveries that the endpoint never had. */
  missing?: boolean;
  /** Who enables the endpoints that were disabled for failing, if they are to be. */
  enabledBy?: Pick<NewEntry, "actor" | "requestId">;
}

/** Of `events e`: the endpoint takes it now, and has no delivery of it. */
function isMissedBy(endpointId: EndpointId | undefined): SQL {
  return sql`NOT e.is_test AND NOT ${isWithdrawn("e")}
    AND EXISTS (SELECT 1 FROM endpoints ep WHERE ep.id = ${endpointId} AND ${NOT_DELETED} AND ${ENDPOINT_TAKES})
    AND NOT EXISTS (SELECT 1 FROM deliveries WHERE event_seq = e.seq AND endpoint_id = ${endpointId})`;
}

export function countToRecover(
  shard: Shard,
  audience: Audience,
  plan: RecoveryPlan,
  upTo?: number,
): Promise<Count> {
  const scope = { tenantId: sql`t.id`, environment: audience.environment };
  const { first, last } = seqRange(scope, plan);
  const requeued = sql`SELECT NOT e.is_test AND NOT ${isWithdrawn("e")} AS matches
    FROM endpoints ep CROSS JOIN deliveries d INDEXED BY deliveries_by_state CROSS JOIN events e
    WHERE ${inScope(scope, "ep")} AND ep.${NOT_DELETED} ${andIf(plan.endpointId, sql`ep.id = ${plan.endpointId}`)}
      AND d.state IN ${oneOf(plan.states)} AND d.endpoint_id = ep.id AND d.event_seq BETWEEN ${first} AND ${last}
      AND e.seq = d.event_seq`;
  const missed = sql`SELECT (${isMissedBy(plan.endpointId)}) AS matches
    FROM events e INDEXED BY events_by_time WHERE ${inScope(scope, "e")} AND ${inPeriod(plan)}`;
  return countOverTenants(shard, audience, plan.missing ? [requeued, missed] : [requeued], upTo);
}

export interface Aftermath {
  /** They were due when the recovery had queued them all, and have not been tried since. */
  waiting: number;
  /** They have failed again, and await a later retry. */
  retrying: number;
  exhausted: number;
}

/** Of an endpoint's deliveries of the period. It looks at `upTo` in each state at most. */
export async function readAftermath(
  shard: Shard,
  scope: Scope,
  endpointId: EndpointId,
  { period, queuedAt, upTo }: { period: TimeRange; queuedAt: number; upTo: number },
): Promise<Aftermath> {
  const { first, last } = seqRange(scope, period);
  const isOwn = sql`endpoint_id = ${endpointId} AND event_seq BETWEEN ${first} AND ${last}`;
  const count = (index: string, condition: SQL): SQL => sql`(SELECT count(*) FROM (
    SELECT 1 FROM deliveries INDEXED BY ${sql.raw(index)} WHERE ${condition} AND ${isOwn} LIMIT ${upTo}))`;
  const [aftermath] = await shard.all<Aftermath>(sql`SELECT
    ${count("deliveries_by_state", sql`state = 'queued'`)}
      + ${count("deliveries_by_due", sql`state = 'retry' AND next_attempt_at <= ${queuedAt}`)} AS waiting,
    ${count("deliveries_by_state", sql`state = 'exhausted'`)} AS exhausted,
    ${count("deliveries_by_due", sql`state = 'retry' AND next_attempt_at > ${queuedAt}`)} AS retrying`);
  return aftermath as Aftermath;
}

export async function findDisabledForFailing(shard: Shard, scope: Scope): Promise<EndpointId[]> {
  const rows = await shard.all<{ id: EndpointId }>(sql`SELECT id FROM endpoints
    WHERE ${inScope(scope)} AND status = 'disabled' AND disabled_reason = 'failing'`);
  return rows.map(({ id }) => id);
}

function enableForRecovery(
  shard: Shard,
  scope: JobScope,
  ids: EndpointId[],
  by: RecoveryPlan["enabledBy"],
): SQL[] {
  if (!by || ids.length === 0) return [];
  const target = sql`id IN ${oneOf(ids)} AND status = 'disabled' AND NOT ${hasTally(scope)}`;
  const { tenantId, environment } = scope;
  const entry = { ...by, tenantId, environment, action: "endpoint.enabled", changes: {} } as const;
  return [
    ...ids.map((id) =>
      insertEntry(
        shard,
        { ...entry, targetId: id },
        sql`EXISTS (SELECT 1 FROM endpoints WHERE id = ${id} AND ${target})`,
      ),
    ),
    ...enableStatements(shard, target, "send"),
  ];
}

/** Counting stops here for each endpoint, since this many already earn a recovery's longest rest. */
const COUNT_UP_TO = 2000;

export interface RequeueProgress {
  done: number;
  /** Whether the job has bulk changes left for this account. */
  hasMore: boolean;
  /** The endpoints that it is about. */
  endpointIds: EndpointId[];
  /** What the enabled ones among them have pending, which includes a backlog that enabling let go. */
  toSend: number;
}

/** Starts the job's bulk changes for an account, once, and takes a step for each state. Dispatchers take steps too. */
export async function requeueStep(
  shard: Shard,
  scope: JobScope,
  plan: RecoveryPlan,
  toEnable: EndpointId[],
): Promise<RequeueProgress> {
  const chosen = sql`${inScope(scope)} AND ${NOT_DELETED} ${andIf(plan.endpointId, sql`id = ${plan.endpointId}`)}`;
  const unfinished = sql`(SELECT b.endpoint_id FROM endpoints ep CROSS JOIN bulk_changes b
    WHERE ${inScope(scope)} AND b.endpoint_id = ep.id AND b.job_id = ${scope.jobId} ORDER BY b.seq LIMIT 1)`;
  const results = await shard.batch([
    startBulkChange(
      sql`${chosen} AND NOT ${hasTally(scope)}`,
      "requeue",
      plan.states,
      seqRange(scope, plan),
      scope.jobId,
    ),
    ...enableForRecovery(shard, scope, toEnable, plan.enabledBy),
    addToTally(scope, sql`0`),
    ...plan.states.flatMap(() => bulkStep(unfinished)),
    sql`SELECT ${tallyOf(scope)} AS done, ${unfinished} AS unfinished,
      (SELECT json_group_array(id) FROM endpoints WHERE ${chosen}) AS endpointIds,
      (SELECT total(${countIn(PENDING_STATES, sql`ep.id`, COUNT_UP_TO)}) FROM endpoints ep
        WHERE ${chosen} AND status = 'enabled') AS toSend`,
  ]);
  const row = results.at(-1)?.[0] as {
    done: number;
    unfinished: string | null;
    endpointIds: string;
    toSend: number;
  };
  return {
    done: row.done,
    hasMore: row.unfinished !== null,
    endpointIds: JSON.parse(row.endpointIds),
    toSend: row.toSend,
  };
}

export function findMissed(
  shard: Shard,
  scope: Scope,
  plan: RecoveryPlan,
  after: EventPlace | null,
): Promise<EventPage> {
  return readEventPage(shard, scope, plan, after, isMissedBy(plan.endpointId));
}

/** Returns the job's count for this tenant so far. */
export async function queueMissed(
  shard: Shard,
  scope: JobScope,
  { endpointId }: RecoveryPlan,
  ids: EventId[],
): Promise<number> {
  const missed = sql`events e WHERE ${inScope(scope, "e")} AND e.id IN ${oneOf(ids)} AND ${isMissedBy(endpointId)}`;
  const [, , [tally]] = await shard.batch<[never[], never[], [{ done: number }]]>([
    addToTally(scope, sql`(SELECT count(*) FROM ${missed})`),
    sql`INSERT INTO deliveries (event_seq, endpoint_id, id, state, next_attempt_at)
      SELECT e.seq, ${endpointId}, ${NEW_DELIVERY_ID}, 'queued', ${Date.now()} FROM ${missed}`,
    sql`SELECT ${tallyOf(scope)} AS done`,
  ]);
  return tally.done;
}
