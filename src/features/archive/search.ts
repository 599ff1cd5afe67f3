import { fieldProblem, say } from "../../contract/problem.js";
import { utf8 } from "../../lib/bytes.js";
import { DAY } from "../../lib/time.js";
import { MAX_SEQ } from "../../platform/d1/seq-range.js";
import { planOf } from "../../platform/plan.js";
import type { TenantContext } from "../../platform/runtime.js";
import { daysKept, rulesOf } from "../../profiles/index.js";
import { openSegment, SegmentUnreadable } from "./bucket.js";
import { type ArchiveFilter, type Candidate, matches, scanSegments } from "./finding.sql.js";
import { lastTimeOf, type SegmentLine } from "./segment.js";

/*
 * Lists archived events, newest first. Segments overlap in time, since an event that was held in D1 is
 * archived after newer ones. So a page merges the segments that it opens, and ends where one that it has not
 * opened could have a newer event.
 */

/** A page ends with the event that takes it past this size. */
const PAGE_BYTES = 2 * 1024 * 1024;
/** A page takes this many queries at most, once it is past its cursor. */
const SCANS_PER_PAGE = 20;
const CANDIDATES_PER_SCAN = 20;
/** No segment has this many lines. */
const PAST_LAST_LINE = 1_000_000;

/** Positions order an account's archived events. A withdrawal keeps its line, so they never shift. */
interface Position {
  time: number;
  segmentId: string;
  line: number;
}

function compare(a: Position, b: Position): number {
  const bySegment = Number(a.segmentId > b.segmentId) - Number(a.segmentId < b.segmentId);
  return a.time - b.time || bySegment || a.line - b.line;
}

/** Returns a position after every event of this segment, and of each that a scan reaches later. */
function endOf(segmentId: string): Position {
  return { time: lastTimeOf(segmentId), segmentId, line: PAST_LAST_LINE };
}

function parseCursor(cursor: string): Position {
  const [, time, segmentId, line] =
    /^(\d{1,15})\.(seg_[0-9a-f]{32})\.(\d{1,7})$/.exec(cursor) ?? [];
  if (!segmentId) throw fieldProblem("invalid_request", "cursor", say.badArchiveCursor);
  return { time: Number(time), segmentId, line: Number(line) };
}

export interface Match extends Position {
  event: SegmentLine;
  segment: Candidate;
}

export interface SearchOptions {
  limit: number;
  cursor?: string;
  includesWithdrawn?: boolean;
  /** The step may open this many segments, in place of the plan's number. */
  openings?: number;
}

export interface SearchPage {
  found: Match[];
  /** This is null at the end. Otherwise the search has covered all that came after `time`. */
  next: { cursor: string; time: number } | null;
}

function pageEndingAt(found: Match[], { time, segmentId, line }: Position): SearchPage {
  return { found, next: { cursor: `${time}.${segmentId}.${line}`, time } };
}

/** Returns the newest matches that fit in a page. */
function fitting(found: Match[], limit: number): Match[] {
  let bytes = 0;
  return found
    .sort((a, b) => compare(b, a))
    .slice(0, limit)
    .filter(({ event: { body, deliveries } }) => {
      const fits = bytes < PAGE_BYTES;
      bytes += utf8((body ?? "") + JSON.stringify(deliveries)).length;
      return fits;
    });
}

/** Yields each candidate, and after each query that leaves more to scan, just the id that it reached. */
async function* scan(
  ctx: TenantContext,
  filter: ArchiveFilter,
): AsyncGenerator<{ id: string; segment?: Candidate }> {
  for (let before: string | null = null; ; ) {
    const { candidates, reached } = await scanSegments(ctx, filter, before, CANDIDATES_PER_SCAN);
    for (const segment of candidates) yield { id: segment.id, segment };
    if (reached === null) return;
    yield { id: reached };
    before = reached;
  }
}

async function readMatches(
  ctx: TenantContext,
  filter: ArchiveFilter,
  segment: Candidate,
): Promise<Match[]> {
  const found: Match[] = [];
  let line = 0;
  for await (const event of (await openSegment(ctx.env, segment)).lines) {
    // This is a copy from before a withdrawal. It shows nothing until a withdrawal has rewritten it.
    if (event.body !== null && segment.withdrawnLines.has(line)) {
      throw new SegmentUnreadable(segment, "damaged");
    }
    const position = { time: Date.parse(event.created_at), segmentId: segment.id, line: line++ };
    if (matches(filter, segment, event)) found.push({ ...position, event, segment });
  }
  return found;
}

/** An event from before this time is not found, though its segment may last. */
export function oldestTimeKept({ tenant }: TenantContext): number {
  return Date.now() - daysKept(rulesOf(tenant).policy) * DAY;
}

/** Takes one bounded step of a search. */
export async function searchSegments(
  ctx: TenantContext,
  asked: ArchiveFilter,
  { limit, cursor, includesWithdrawn, openings = planOf(ctx.env).segmentsOpened }: SearchOptions,
): Promise<SearchPage> {
  const last = asked.to ?? MAX_SEQ;
  const start = cursor ? parseCursor(cursor) : { time: last, segmentId: "~", line: 0 };
  const from = Math.max(asked.from ?? 0, oldestTimeKept(ctx));
  const filter = { ...asked, from, to: Math.min(last, start.time) };
  const left = { scans: SCANS_PER_PAGE, openings };
  let found: Match[] = [];
  /** This is the page's last match, once an older one has been found that doesn't fit. */
  let lastOfFull: Match | undefined;

  for await (const { id, segment } of scan(ctx, filter)) {
    const unread = endOf(id);
    // Until it is past its cursor, a page that stopped would not have moved on.
    if (compare(unread, start) < 0) {
      if (lastOfFull && compare(unread, lastOfFull) < 0) break;
      if (segment ? left.openings <= 0 : --left.scans <= 0) {
        const certain = found.filter((match) => compare(match, unread) > 0);
        return pageEndingAt(certain, unread);
      }
    }
    if (!segment) continue;
    left.openings--;
    const wanted = (await readMatches(ctx, filter, segment)).filter(
      (match) => compare(match, start) < 0 && (includesWithdrawn || match.event.body !== null),
    );
    const merged = [...found, ...wanted];
    found = fitting(merged, limit);
    if (lastOfFull || found.length < merged.length) lastOfFull = found.at(-1);
  }
  return lastOfFull ? pageEndingAt(found, lastOfFull) : { found, next: null };
}
