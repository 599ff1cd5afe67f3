import { type SQL, sql } from "drizzle-orm";
import { Environment } from "../../contract/common.js";
import type { EndpointId, EventId, TenantId } from "../../contract/ids.js";
import { OPERATOR } from "../../contract/tenants.js";
import type { AccountInShard, Shard } from "../../platform/d1/databases.js";
import { type AccountRef, inAccount, oneOf } from "../../platform/d1/db.js";
import { isInTransit } from "../../platform/d1/placement.js";
import { isWithdrawn } from "../../platform/tables/row-states.js";
import { amongStandIns, isStandIn } from "../../platform/tables/stand-ins.js";
import type { Content } from "../archive/bucket.js";
import type { SegmentRef } from "../archive/segment.js";
import { eventsLost, hasSegments, markShrunk } from "../archive/segments.sql.js";
import { typeMatches } from "../endpoints/matching.sql.js";
import { type CountSource, eventSource, restOfPeriod } from "../jobs/counting.sql.js";
import {
  EVENTS_PER_STEP,
  type EventCursor,
  type JobEvents,
  readEventPage,
} from "../jobs/event-pages.sql.js";
import { addToJobCount, type JobAccount, jobCountOf } from "../jobs/job-counts.sql.js";
import type { Audience } from "../jobs/jobs.sql.js";
import { withdrawStatements } from "./erasing.sql.js";

/** Says which events to withdraw. `to` also keeps a job from taking events that came after it began. */
export type Selection = { to: number } & ({ reference: string } | { type: string; from: number });

/** Tests whether a withdrawal has to go on into the archive. A stand-in can outlast its event's segment. */
function hasArchive(account: AccountRef): SQL {
  return sql`(${hasSegments(account.tenantId, sql`segments.environment = ${account.environment}`)}
    OR ${hasStandIns(account)})`;
}

function hasStandIns(account: AccountRef): SQL {
  return sql`EXISTS (SELECT 1 FROM events e WHERE ${inAccount(account)} AND ${amongStandIns("e")})`;
}

/** Gives the step that the tenant's latest move has reached, or null if no other shard can have its rows. */
function moveStepOf(tenantId: TenantId): SQL {
  return sql`coalesce(
    (SELECT max(step_number) FROM jobs WHERE due_at IS NOT NULL AND kind = 'move' AND state ->> '$.to.tenantId' = ${tenantId}),
    iif(${isInTransit(tenantId)}, 0, NULL))`;
}

export interface WithdrawnEvent {
  /** These endpoints' dispatchers may hold the event in memory. */
  endpointIds: EndpointId[];
  moveStep: number | null;
  receivedAt: number;
  /** Its publisher chose its id, which an older event in the archive may therefore have too. */
  hasOwnId: number;
}

/** Withdraws the event from this shard, if it is there. It is safe to repeat. */
export async function withdrawEvent(
  account: AccountInShard,
  id: EventId,
): Promise<{ event?: WithdrawnEvent; hasArchive: boolean }> {
  const results = await account.shard.batch([
    ...(await withdrawStatements(account, [id])),
    sql`SELECT 1 WHERE ${hasArchive(account)}`,
    sql`SELECT ${moveStepOf(account.tenantId)} AS moveStep, received_at AS receivedAt, named_by IS NOT NULL AS hasOwnId,
        (SELECT json_group_array(endpoint_id) FROM deliveries WHERE event_seq = seq) AS endpointIds
      FROM events WHERE ${inAccount(account)} AND id = ${id}`,
  ]);
  type Row = Omit<WithdrawnEvent, "endpointIds"> & { endpointIds: string };
  const [archive, [found]] = results.slice(-2) as [unknown[], Row[]];
  const event = found && { ...found, endpointIds: JSON.parse(found.endpointIds) };
  return { event, hasArchive: archive.length > 0 };
}

/** Withdraws the event from a move's copy in another shard, and blocks the move's pages before `firstPage`. */
export async function withdrawCopy(
  account: AccountInShard,
  id: EventId,
  firstPage: number,
): Promise<void> {
  await account.shard.batch([
    sql`UPDATE transits SET step = max(step, ${firstPage}) WHERE tenant_id = ${account.tenantId}`,
    ...(await withdrawStatements(account, [id])),
  ]);
}

function isOfType(type: string): SQL {
  return sql`NOT ${isWithdrawn("e")} AND NOT e.is_test AND NOT ${isStandIn("e")}
    AND ${typeMatches(sql`${type}`, sql`e.type`)}`;
}

function hasReference({ reference, to }: Selection & { reference: string }): SQL {
  return sql`e.reference = ${reference} AND +e.received_at <= ${to}`;
}

/** Describes the events that a withdrawal would erase, so that they can be counted. */
export function eventsToWithdraw(audience: Audience, selection: Selection): CountSource {
  return "reference" in selection
    ? eventSource(
        audience,
        "events_by_reference",
        hasReference(selection),
        sql`NOT ${isStandIn("e")}`,
      )
    : eventSource(audience, "events_by_time", restOfPeriod(selection), isOfType(selection.type));
}

export async function findToWithdraw(
  account: AccountInShard,
  selection: Selection,
  after: EventCursor | null,
): Promise<JobEvents> {
  if (!("reference" in selection))
    return readEventPage(account, selection, after, isOfType(selection.type));
  // Withdrawing erases the reference, so each page starts from the first event that still has it.
  const rows = await account.shard.all<EventCursor>(sql`SELECT id, received_at AS receivedAt
    FROM events e INDEXED BY events_by_reference
    WHERE ${hasReference(selection)} AND ${inAccount(account)} LIMIT ${EVENTS_PER_STEP}`);
  return { ids: rows.map(({ id }) => id), next: rows[EVENTS_PER_STEP - 1] ?? null };
}

/** Withdraws some of the operator's notices about a tenant, which hold its URLs. Returns false when done. */
export async function withdrawNoticesAbout(
  firstShard: Shard,
  tenantId: TenantId,
  to: number,
): Promise<boolean> {
  for (const environment of Environment.options) {
    const account = { shard: firstShard, tenantId: OPERATOR, environment };
    const { ids } = await findToWithdraw(account, { reference: tenantId, to }, null);
    if (ids.length === 0) continue;
    await firstShard.batch(await withdrawStatements(account, ids));
    return true;
  }
  return false;
}

export interface WithdrawalState {
  /** This is the job's count for this tenant so far. It leaves stand-ins out. */
  done: number;
  /** A move has the tenant's rows in another shard. */
  isMoving: number;
  hasArchive: number;
  hasStandIns: number;
}

async function runAndReadState(account: JobAccount, statements: SQL[]): Promise<WithdrawalState> {
  const results = await account.shard.batch([
    ...statements,
    sql`SELECT ${jobCountOf(account)} AS done, ${moveStepOf(account.tenantId)} IS NOT NULL AS isMoving,
      ${hasArchive(account)} AS hasArchive, ${hasStandIns(account)} AS hasStandIns`,
  ]);
  return results.at(-1)?.[0] as WithdrawalState;
}

export async function withdrawPage(account: JobAccount, ids: EventId[]): Promise<WithdrawalState> {
  if (ids.length === 0) return runAndReadState(account, []);
  const count = sql`(SELECT count(*) FROM events WHERE ${inAccount(account)} AND id IN ${oneOf(ids)}
    AND NOT ${isWithdrawn("events")} AND NOT ${isStandIn("events")})`;
  const erasing = await withdrawStatements(account, ids);
  return runAndReadState(account, [addToJobCount(account, count), ...erasing]);
}

/** Records what a segment's object now holds, and counts the events that it has lost. It is safe to repeat. */
export function recordShrunk(
  account: JobAccount,
  segment: SegmentRef,
  content: Content,
): Promise<WithdrawalState> {
  const counting = addToJobCount(account, eventsLost(segment, content));
  return runAndReadState(account, [counting, markShrunk(segment, content)]);
}
