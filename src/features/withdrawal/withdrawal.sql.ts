import { type SQL, sql } from "drizzle-orm";
import { Environment } from "../../contract/common.js";
import type { EndpointId, EventId, TenantId } from "../../contract/ids.js";
import { OPERATOR } from "../../contract/tenants.js";
import type { AccountInShard, Shard } from "../../platform/d1/databases.js";
import { inAccount, oneOf } from "../../platform/d1/db.js";
import { isInTransit } from "../../platform/d1/placement.js";
import { isWithdrawn } from "../../platform/tables/row-states.js";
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

/** Gives the step that the tenant's latest move has reached, or null if no other shard can have its rows. */
function moveStepOf(tenantId: TenantId): SQL {
  return sql`coalesce(
    (SELECT max(step) FROM jobs WHERE due_at IS NOT NULL AND kind = 'move' AND state ->> '$.to.tenantId' = ${tenantId}),
    iif(${isInTransit(tenantId)}, 0, NULL))`;
}

interface Withdrawal {
  /** These endpoints' dispatchers may hold the event in memory. */
  endpointIds: EndpointId[];
  moveStep: number | null;
}

/** Returns undefined if there is no such event. It is safe to repeat. */
export async function withdrawEvent(
  account: AccountInShard,
  id: EventId,
): Promise<Withdrawal | undefined> {
  const results = await account.shard.batch([
    ...(await withdrawStatements(account, [id])),
    sql`SELECT ${moveStepOf(account.tenantId)} AS moveStep,
        (SELECT json_group_array(endpoint_id) FROM deliveries WHERE event_seq = seq) AS endpointIds
      FROM events WHERE ${inAccount(account)} AND id = ${id}`,
  ]);
  const [found] = results.at(-1) as { moveStep: number | null; endpointIds: string }[];
  return found && { ...found, endpointIds: JSON.parse(found.endpointIds) };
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
  return sql`NOT ${isWithdrawn("e")} AND NOT e.is_test AND ${typeMatches(sql`${type}`, sql`e.type`)}`;
}

function hasReference({ reference, to }: Selection & { reference: string }): SQL {
  return sql`e.reference = ${reference} AND +e.received_at <= ${to}`;
}

/** Describes the events that a withdrawal would erase, so that they can be counted. */
export function eventsToWithdraw(audience: Audience, selection: Selection): CountSource {
  return "reference" in selection
    ? eventSource(audience, "events_by_reference", hasReference(selection), sql`true`)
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

/** Returns the job's count for this tenant so far, and whether a move has its rows in another shard. */
export async function withdrawPage(
  account: JobAccount,
  ids: EventId[],
): Promise<{ done: number; isMoving: number }> {
  const count = sql`(SELECT count(*) FROM events
    WHERE ${inAccount(account)} AND id IN ${oneOf(ids)} AND NOT ${isWithdrawn("events")})`;
  const results = await account.shard.batch([
    ...(ids.length > 0
      ? [addToJobCount(account, count), ...(await withdrawStatements(account, ids))]
      : []),
    sql`SELECT ${jobCountOf(account)} AS done, ${moveStepOf(account.tenantId)} IS NOT NULL AS isMoving`,
  ]);
  return results.at(-1)?.[0] as { done: number; isMoving: number };
}
