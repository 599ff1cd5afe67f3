import { sql } from "drizzle-orm";
import type { Environment } from "../../contract/common.js";
import type { Shard } from "../databases.js";
import { jsonEach } from "../db.js";
import { livesIn } from "../home.js";
import { IS_PENDING } from "./delivery-states.js";
import { IS_FAILING, NOT_DELETED } from "./endpoint-states.js";

/*
 * What a keeper gathers for health and metrics. It is one row, so reading it costs the same whatever
 * the history, and nothing is counted in a publish's or a delivery's own transaction.
 */

/** Numbers by their labels, which are joined with spaces and start with the environment. */
export type Series = Record<string, number>;

/** The entries of one environment, with their other labels. */
export function entriesOf(
  series: Series,
  environment: Environment,
): { labels: string[]; count: number }[] {
  return Object.entries(series).flatMap(([key, count]) => {
    const [first, ...labels] = key.split(" ");
    return first === environment ? [{ labels, count }] : [];
  });
}

export const total = (entries: { count: number }[]): number =>
  entries.reduce((sum, { count }) => sum + count, 0);

export interface Figures {
  gatheredAt: number;
  events: Series;
  /** The last event that was counted. */
  eventSeq: number;
  /** When the counting of events last reached the newest. */
  caughtUpAt: number;
  /** By outcome and response time. */
  attempts: Series;
  /** The recent hours' sums as they were last seen, by hour too. Only their growth is counted. */
  recentAttempts: Series;
  endpoints: Series;
  pending: Series;
  pendingCountedAt: number;
  /** How many endpoints each of Recado's own faults holds up. */
  faults: Series;
}

/** What the last whole sweep found. */
export interface Lateness {
  /** When the delivery that has waited longest fell due, by environment. */
  oldestDue: Series;
  /** The same, among endpoints that are neither failing nor rate-limited. */
  oldestUnexplained?: number;
}

export async function readFigures(
  shard: Shard,
): Promise<{ figures: Figures | null; lateness: Lateness | null }> {
  const [row] = await shard.all<{ figures: string | null; lateness: string | null }>(
    sql`SELECT figures, lateness FROM identity`,
  );
  return {
    figures: JSON.parse(row?.figures ?? "null"),
    lateness: JSON.parse(row?.lateness ?? "null"),
  };
}

export async function saveFigures(shard: Shard, figures: Figures): Promise<void> {
  await shard.all(sql`UPDATE identity SET figures = ${JSON.stringify(figures)}`);
}

export interface Gathering {
  afterSeq: number;
  /** Events that were received earlier came with a move or a restore, and were counted elsewhere. */
  receivedSince: number;
  sinceHour: number;
  countsPending: boolean;
  /** How the values that can be decrypted start. */
  keyTags: string[];
}

export interface Count {
  labels: string;
  count: number;
}

export const EVENTS_PER_GATHERING = 100_000;

export interface Gathered {
  lastSeq: number;
  events: Count[];
  attempts: Count[];
  endpoints: Count[];
  faults: Count[];
  pending: Count[];
}

/** One transaction. It reads the new events, each endpoint with its recent hours, and maybe the backlog. */
export async function gather(shard: Shard, asked: Gathering): Promise<Gathered> {
  const isHere = sql`${NOT_DELETED} AND ${livesIn(shard, sql`ep.tenant_id`)}`;
  const fresh = sql`(SELECT seq, environment, received_at, is_test FROM events
    WHERE seq > ${asked.afterSeq} ORDER BY seq LIMIT ${EVENTS_PER_GATHERING})`;
  const isUnreadable = sql`NOT EXISTS (SELECT 1 FROM ${jsonEach(asked.keyTags)} tag
    WHERE instr(secrets ->> '$[0].sealed', tag.value) = 1)`;
  const [events, attempts, endpoints, pending] = await shard.batch<
    [(Count & { lastSeq: number })[], Count[], (Count & { cause: string | null })[], Count[]]
  >([
    sql`SELECT environment AS labels, max(seq) AS lastSeq,
        count(*) FILTER (WHERE received_at >= ${asked.receivedSince} AND NOT is_test) AS count
      FROM ${fresh} GROUP BY environment`,
    sql`SELECT printf('%s %s %d %d', environment, outcome, up_to_ms, hour) AS labels, sum(count) AS count
      FROM endpoints ep CROSS JOIN attempt_stats WHERE endpoint_id = ep.id AND hour >= ${asked.sinceHour}
      GROUP BY labels`,
    sql`SELECT environment || ' ' || CASE WHEN status = 'disabled' THEN 'disabled'
          WHEN ${IS_FAILING} THEN 'failing' ELSE 'healthy' END AS labels,
        iif(${isUnreadable}, 'secret', ep.fault) AS cause, count(*) AS count
      FROM endpoints ep WHERE ${isHere} GROUP BY labels, cause`,
    sql`SELECT environment AS labels, sum((SELECT count(*) FROM deliveries INDEXED BY deliveries_by_state
        WHERE ${IS_PENDING} AND endpoint_id = ep.id)) AS count
      FROM endpoints ep WHERE ${Number(asked.countsPending)} AND ${isHere} GROUP BY environment`,
  ]);
  return {
    lastSeq: Math.max(asked.afterSeq, ...events.map((row) => row.lastSeq)),
    events,
    attempts,
    endpoints,
    faults: endpoints.flatMap(({ cause, count }) => (cause ? [{ labels: cause, count }] : [])),
    pending,
  };
}
