import { type SQL, sql } from "drizzle-orm";
import { type TenantId, timeInId } from "../../contract/ids.js";
import type { AccountInShard, Shard } from "../../platform/d1/databases.js";
import { andIf, inAccount } from "../../platform/d1/db.js";
import { MAX_SEQ, type TimeRange } from "../../platform/d1/seq-range.js";
import { typeMatches } from "../endpoints/matching.sql.js";
import { tenantsOf } from "../jobs/counting.sql.js";
import type { Audience } from "../jobs/jobs.sql.js";
import { LONGEST_SPAN, type Segment, type SegmentLine, segmentIdFrom } from "./segment.js";
import { hasSegments, SEGMENT_COLUMNS } from "./segments.sql.js";
import { hashOfName, ID_LEAD } from "./summary.js";

/* A search goes through segments' rows, newest first, and finds those whose summary allows a match. */

/** One query scans this many rows, which stand for about a million events. */
export const SCANNED_SEGMENTS = 2000;

/** An event has these names if it has the id, or one of the references. */
export interface Names {
  id?: string;
  references?: string[];
}

export interface ArchiveFilter extends TimeRange {
  /** An event must have each of these. */
  names?: Names[];
  /** This is a type, or a pattern such as `order.*`. */
  type?: string;
}

export interface Candidate extends Segment {
  /** Counts its events of each type that the filter takes. It is null if the filter has no type. */
  types: Map<string, number> | null;
  withdrawnLines: Set<number>;
}

export interface Scan {
  candidates: Candidate[];
  /** The scan has covered this segment and the newer ones. It is null once it has covered them all. */
  reached: string | null;
}

async function mayHave({ id, references = [] }: Names): Promise<SQL> {
  const hashes = await Promise.all([id ?? [], references].flat().map(hashOfName));
  const tests = hashes.map((hash) => sql`instr(hashes, unhex(${hash}))`);
  const time = timeInId(id ?? "");
  if (time !== null) tests.unshift(sql`(first_time <= ${time + ID_LEAD} AND last_time >= ${time})`);
  return sql`(${sql.join([...tests, sql`false`], sql` OR `)})`;
}

/** Finds the next `limit` whole segments that may hold a match, among a bounded number before `before`. */
export async function scanSegments(
  account: AccountInShard,
  { from = 0, to = MAX_SEQ, names = [], type }: ArchiveFilter,
  before: string | null,
  limit: number,
): Promise<Scan> {
  const [oldest, end] = [segmentIdFrom(from), before ?? segmentIdFrom(to + LONGEST_SPAN + 1)];
  const edge = sql`SELECT id FROM segments WHERE ${inAccount(account)} AND id >= ${oldest} AND id < ${end}
    ORDER BY id DESC LIMIT 1 OFFSET ${SCANNED_SEGMENTS - 1}`;
  const takenTypes = sql`json_each(types) WHERE ${typeMatches(sql`${type}`, sql`key`)}`;
  const tests = [sql`first_time <= ${to}`, ...(await Promise.all(names.map(mayHave)))];
  const [[last], rows] = await account.shard.batch<
    [{ id: string }[], (Segment & { taken: string | null; withdrawn: string })[]]
  >([
    edge,
    sql`SELECT ${SEGMENT_COLUMNS}, withdrawn_lines AS withdrawn,
        ${type ? sql`(SELECT json_group_array(json_array(key, value)) FROM ${takenTypes})` : sql`NULL`} AS taken
      FROM segments WHERE ${inAccount(account)} AND id >= coalesce((${edge}), ${oldest})
        AND id < ${end} AND state = 'whole'
        AND ${sql.join(tests, sql` AND `)} ${andIf(type, sql`EXISTS (SELECT 1 FROM ${takenTypes})`)}
      ORDER BY id DESC LIMIT ${limit}`,
  ]);
  return {
    candidates: rows.map(({ taken, withdrawn, ...row }) => ({
      ...row,
      types: taken === null ? null : new Map(JSON.parse(taken)),
      withdrawnLines: new Set(JSON.parse(withdrawn)),
    })),
    reached: (rows[limit - 1] ?? last)?.id ?? null,
  };
}

/** Tests a line of a candidate against the filter that found the candidate. */
export function matches(filter: ArchiveFilter, { types }: Candidate, line: SegmentLine): boolean {
  const { from = 0, to = MAX_SEQ, names = [] } = filter;
  const time = Date.parse(line.created_at);
  const isNamed = ({ id, references = [] }: Names): boolean =>
    line.id === id || references.some((reference) => reference === line.reference);
  return time >= from && time <= to && (types?.has(line.type) ?? true) && names.every(isNamed);
}

/** Returns from when the account's oldest whole segment starts to when its newest ends. */
export async function readPeriod(account: AccountInShard): Promise<Required<TimeRange> | null> {
  const whole = sql`segments WHERE ${inAccount(account)} AND state = 'whole'`;
  const [period] = await account.shard.all<Required<TimeRange>>(sql`SELECT first_time AS "from",
      (SELECT last_time FROM ${whole} ORDER BY id DESC LIMIT 1) AS "to"
    FROM ${whole} ORDER BY id LIMIT 1`);
  return period ?? null;
}

/** Selects the tenants of the audience in this shard that may have archived events of the period. */
export function archivingTenants(
  shard: Shard,
  audience: Audience,
  { from = 0, to = MAX_SEQ }: TimeRange,
): SQL {
  const inPeriod = sql`segments.environment = ${audience.environment}
    AND segments.id >= ${segmentIdFrom(from)} AND segments.id < ${segmentIdFrom(to + LONGEST_SPAN + 1)}`;
  return tenantsOf(shard, audience, hasSegments(sql`t.id`, inPeriod));
}

export async function findArchivingTenants(shard: Shard, audience: Audience): Promise<TenantId[]> {
  const rows = await shard.all<{ id: TenantId }>(archivingTenants(shard, audience, {}));
  return rows.map(({ id }) => id);
}
