import type { TenantId } from "../../contract/ids.js";
import { faultKindOf } from "../../lib/fault.js";
import type { AccountInShard, Shard } from "../../platform/d1/databases.js";
import type { TimeRange } from "../../platform/d1/seq-range.js";
import type { Env } from "../../platform/env.js";
import {
  blankObject,
  type Content,
  contentOf,
  openSegment,
  replaceObject,
  SegmentUnreadable,
} from "../archive/bucket.js";
import {
  type ArchiveFilter,
  archivingTenants,
  type Candidate,
  matches,
  SCANNED_SEGMENTS,
  scanSegments,
} from "../archive/finding.sql.js";
import type { SegmentLine } from "../archive/segment.js";
import { findDropped, markBlank } from "../archive/segments.sql.js";
import { type ArchiveSelection, tenantsWithStandIns } from "../archive/stand-ins.sql.js";
import type { Counter, CounterStep } from "../jobs/counting.js";
import type { Audience } from "../jobs/jobs.sql.js";
import { erasedLine } from "./erasing.sql.js";

/* These are the parts of a withdrawal that reach into R2. They come after its work in D1. */

export const BLANKED_AT_ONCE = 20;
/** A count is charged this many queries for opening a segment, which bounds its CPU time by the plan. */
const QUERIES_PER_OPENING = 10;

export function filterOf({ eventId, reference, type, from, to }: ArchiveSelection): ArchiveFilter {
  const names = eventId ? [{ id: eventId }] : reference ? [{ references: [reference] }] : [];
  return { names, type, from, to };
}

/** Empties the objects of some of the period's dropped segments, which no search finds. Returns how many. */
export async function blankDropped(
  env: Env,
  account: AccountInShard,
  period: TimeRange,
): Promise<number> {
  const dropped = await findDropped(account, period, BLANKED_AT_ONCE);
  if (dropped.length === 0) return 0;
  await Promise.all(dropped.map((segment) => blankObject(env, segment)));
  await markBlank(account, dropped);
  return dropped.length;
}

/**
 * Overwrites a segment without the data of the events that match. Returns what it holds now, or null if
 * something else wrote it meanwhile, and it has to be read again.
 */
export async function eraseFromSegment(
  env: Env,
  segment: Candidate,
  filter: ArchiveFilter,
): Promise<Content | null> {
  const opened = await openSegment(env, segment);
  let hasChanged = false;
  async function* erasing(): AsyncGenerator<SegmentLine> {
    let number = 0;
    for await (const line of opened.lines) {
      // The object may have been put back from a copy that is older than another withdrawal.
      const wasWithdrawn = segment.withdrawnLines.has(number++);
      const isChosen = line.body !== null && (wasWithdrawn || matches(filter, segment, line));
      hasChanged ||= isChosen;
      yield isChosen ? erasedLine(line) : line;
    }
  }
  const content = await contentOf(erasing());
  return !hasChanged || (await replaceObject(env, opened, content)) ? content : null;
}

/** Returns null if the segment's row can't tell, since only some of its events of those types may match. */
function countByRow({ from = 0, to = Infinity }: ArchiveFilter, segment: Candidate): number | null {
  if (!segment.types || segment.firstTime < from || segment.lastTime > to) return null;
  return [...segment.types.values()].reduce((sum, count) => sum + count, 0);
}

async function countByOpening(
  env: Env,
  filter: ArchiveFilter,
  segment: Candidate,
): Promise<CounterStep> {
  const step = { matched: 0, depth: SCANNED_SEGMENTS, queries: QUERIES_PER_OPENING, hasMore: true };
  try {
    for await (const line of (await openSegment(env, segment)).lines) {
      if (line.body !== null && matches(filter, segment, line)) step.matched++;
    }
    return step;
  } catch (error) {
    // Failing would keep the operator from starting the job, which can stop what is in D1 without R2.
    // The count says that it is partial, and the job will name the cause.
    if (!(error instanceof SegmentUnreadable) && faultKindOf(error) !== "archive") throw error;
    return { ...step, matched: 0, hasGaps: true };
  }
}

/** Counts the archived events that a withdrawal would erase. An estimate opens no segment. */
export function archiveCounter(
  env: Env,
  audience: Audience,
  selection: ArchiveSelection,
  isEstimate: boolean,
): Counter {
  const filter = filterOf(selection);
  async function* countIn(account: AccountInShard): AsyncGenerator<CounterStep> {
    let before: string | null = null;
    do {
      const { candidates, reached } = await scanSegments(account, filter, before, SCANNED_SEGMENTS);
      const matched = candidates.reduce(
        (sum, segment) => sum + (countByRow(filter, segment) ?? 0),
        0,
      );
      yield { matched, depth: candidates.length, queries: 1, hasMore: true };
      const untold = candidates.filter((segment) => countByRow(filter, segment) === null);
      for (const segment of isEstimate ? [] : untold) yield countByOpening(env, filter, segment);
      before = reached;
    } while (before !== null);
  }
  async function* steps(shard: Shard): AsyncGenerator<CounterStep> {
    const [archiving, resending] = await shard.batch<[{ id: TenantId }[], unknown[]]>([
      archivingTenants(shard, audience, filter),
      tenantsWithStandIns(shard, audience, selection),
    ]);
    // A stand-in is not counted, but it can outlast its event, and then it alone is left to withdraw.
    if (resending.length > 0)
      yield { matched: 0, depth: 0, queries: 0, hasMore: true, hasGaps: true };
    for (const { id } of archiving) {
      yield* countIn({ shard, tenantId: id, environment: audience.environment });
    }
  }
  return () => {
    let running: AsyncGenerator<CounterStep> | undefined;
    return async (shard) => {
      running ??= steps(shard);
      return (await running.next()).value ?? { matched: 0, depth: 0, queries: 1, hasMore: false };
    };
  };
}
