import { type SQL, sql } from "drizzle-orm";
import type { EndpointId, EventId } from "../../contract/ids.js";
import {
  type BodyOfEvent,
  isCompressed,
  type PackedBody,
  packedBody,
  unpackBodies,
} from "../../platform/bodies.js";
import type { AccountInShard } from "../../platform/d1/databases.js";
import { type AccountRef, inAccount, oneOf } from "../../platform/d1/db.js";
import type { TimeRange } from "../../platform/d1/seq-range.js";
import { isWithdrawn, NOT_DELETED } from "../../platform/tables/row-states.js";
import { isStandIn } from "../../platform/tables/stand-ins.js";
import { createDeliveries } from "../deliveries/transitions.sql.js";
import { CHANNELS_TAKE, endpointTakes, TYPES_TAKE } from "../endpoints/matching.sql.js";
import type { Countable, Counter } from "../jobs/counting.js";
import { eventSource, restOfPeriod } from "../jobs/counting.sql.js";
import { EVENTS_PER_STEP, type EventCursor, selectEventPage } from "../jobs/event-pages.sql.js";
import { addToJobCount, type JobAccount, jobCountOf } from "../jobs/job-counts.sql.js";
import { audienceOf } from "../jobs/starting.js";

/* An endpoint has missed an event if it would take the event now, and has no delivery of it. */

/** A page ends with the compressed body that takes it past this size, so that all fit in one parameter. */
const PAGE_BYTES = 768 * 1024;

export type MissedPlan = Required<TimeRange> & { endpointId?: EndpointId };

/** Tests that the endpoint `ep` has no delivery of `events e`, and that `takes` holds for them. */
function isMissed({ endpointId }: MissedPlan, takes: SQL): SQL {
  return sql`iif(NOT e.is_test AND NOT ${isWithdrawn("e")} AND NOT ${isStandIn("e")}
      AND NOT EXISTS (SELECT 1 FROM deliveries WHERE event_seq = e.seq AND endpoint_id = ${endpointId}),
    EXISTS (SELECT 1 FROM endpoints ep WHERE ep.id = ${endpointId} AND ${NOT_DELETED} AND ${takes}), false)`;
}

function mayBeMissed(plan: MissedPlan): SQL {
  return isMissed(plan, sql`${TYPES_TAKE} AND ${CHANNELS_TAKE}`);
}

export interface MissedPage {
  /** The endpoint has missed these events, unless its filter refuses them. */
  ids: EventId[];
  /** Holds those of their bodies that are compressed, if the endpoint has a filter. */
  bodies: BodyOfEvent[];
  /** The cursor is null at the end of the period. */
  next: EventCursor | null;
}

export async function readMissedPage(
  account: AccountInShard,
  plan: MissedPlan,
  after: EventCursor | null,
): Promise<MissedPage> {
  const hasFilter = sql`(SELECT conditions IS NOT NULL FROM endpoints WHERE id = ${plan.endpointId})`;
  type Row = EventCursor & { isWanted: number; size: number; packed: PackedBody | null };
  const rows = await account.shard.all<Row & { scanned: number }>(sql`
    SELECT sized.id, sized.receivedAt, sized.isWanted, sized.scanned, e.size,
      iif(sized.bytes > 0, ${packedBody("e")}, NULL) AS packed
    FROM (SELECT *, count(*) OVER () AS scanned, sum(bytes) OVER (ORDER BY seq) - bytes AS bytes_before FROM (
        SELECT page.*, iif(page.isWanted AND ${hasFilter} AND ${isCompressed("e")}, e.size, 0) AS bytes
        FROM (${selectEventPage(account, plan, after, mayBeMissed(plan))}) page CROSS JOIN events e
        WHERE e.seq = page.seq)) sized CROSS JOIN events e
    WHERE sized.bytes_before < ${PAGE_BYTES} AND e.seq = sized.seq ORDER BY sized.seq`);
  const { tenantId, environment } = account;
  const compressed = rows.flatMap(({ id, size, packed }) =>
    packed ? { tenantId, environment, id, size, packed } : [],
  );
  const last = rows.at(-1);
  const hasMore = last && (last.scanned === EVENTS_PER_STEP || last.scanned > rows.length);
  return {
    ids: rows.filter(({ isWanted }) => isWanted).map(({ id }) => id),
    bodies: await unpackBodies(compressed),
    next: hasMore ? { id: last.id, receivedAt: last.receivedAt } : null,
  };
}

function missedAmong(account: AccountRef, plan: MissedPlan, { ids, bodies }: MissedPage): SQL {
  return sql`events e WHERE ${inAccount(account, "e")} AND e.id IN ${oneOf(ids)}
    AND ${isMissed(plan, endpointTakes(bodies))}`;
}

/** Creates the page's missed deliveries. Returns the job's count for this tenant so far. */
export async function queueMissed(
  account: JobAccount,
  plan: MissedPlan,
  page: MissedPage,
): Promise<number> {
  const [{ endpointId }, recoveryId] = [plan, account.jobId];
  const missed = missedAmong(account, plan, page);
  const [, , [jobCount]] = await account.shard.batch<[never[], never[], [{ done: number }]]>([
    addToJobCount(account, sql`(SELECT count(*) FROM ${missed})`),
    createDeliveries({ from: missed, endpointId, isTest: 0, dueAt: Date.now(), recoveryId }),
    sql`SELECT ${jobCountOf(account)} AS done`,
  ]);
  return jobCount.done;
}

/** Counts page by page, since a filter reads each body. */
function filteredCounter({ tenantId, environment }: AccountRef, plan: MissedPlan): Counter {
  return () => {
    let after: EventCursor | null = null;
    return async (shard) => {
      const account = { tenantId, environment, shard };
      const page = await readMissedPage(account, plan, after);
      const [found] = await shard.all<{ matched: number }>(
        sql`SELECT count(*) AS matched FROM ${missedAmong(account, plan, page)}`,
      );
      after = page.next;
      return { matched: found?.matched ?? 0, depth: EVENTS_PER_STEP, queries: 2, hasMore: !!after };
    };
  };
}

/** Describes, for counting, the events that the endpoint has missed. */
export function missedEvents(account: AccountRef, plan: MissedPlan, hasFilter: boolean): Countable {
  return hasFilter
    ? filteredCounter(account, plan)
    : eventSource(audienceOf(account), "events_by_time", restOfPeriod(plan), mayBeMissed(plan));
}
