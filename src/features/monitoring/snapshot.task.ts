import type { SQL } from "drizzle-orm";
import type { TenantId } from "../../contract/ids.js";
import { HOUR, MINUTE } from "../../lib/time.js";
import { knownTags } from "../../platform/security/vault.js";
import { atOnceIf, type Task, type TaskContext } from "../../platform/task.js";
import {
  EVENTS_PER_SNAPSHOT,
  gather,
  type LabelledCount,
  type MetricsSnapshot,
  readMetricsSnapshot,
  type Series,
  saveMetricsSnapshot,
} from "./snapshot.sql.js";

/** An outcome that is recorded later than this after its attempt is not counted. */
const RECENT = 2 * HOUR;
/** Counting pending deliveries reads them all, so a large backlog is counted less often. */
const PENDING_ROWS = { always: 100, perMinute: 10_000 };

const EMPTY_SNAPSHOT: MetricsSnapshot = {
  gatheredAt: 0,
  events: {},
  eventSeq: 0,
  attempts: {},
  recentAttempts: {},
  endpoints: {},
  pending: {},
  pendingCountedAt: 0,
  faults: {},
};

function add(series: Series, counts: LabelledCount[]): Series {
  const sums = { ...series };
  for (const { labels, count } of counts) sums[labels] = (sums[labels] ?? 0) + count;
  return sums;
}

/** Returns the statements that save a new snapshot. Counters are only added to, so pruning can't lower one. */
export async function takeMetricsSnapshot(
  { env, shard }: TaskContext,
  departing?: TenantId,
): Promise<{ statements: SQL[]; hasMore: boolean }> {
  const last = (await readMetricsSnapshot(shard)).snapshot ?? EMPTY_SNAPSHOT;
  const now = Date.now();
  const backlog = Object.values(last.pending).reduce((sum, count) => sum + count, 0);
  const minutes = (now - last.pendingCountedAt) / MINUTE;
  const countsPending = backlog <= PENDING_ROWS.always + PENDING_ROWS.perMinute * minutes;
  const found = await gather(shard, {
    afterSeq: last.eventSeq,
    sinceHour: Math.floor(((last.gatheredAt || now) - RECENT) / HOUR) * HOUR,
    countsPending,
    keyTags: await knownTags(env),
    departing,
  });
  const newAttempts = Object.entries(add({}, found.attempts)).map(([labels, count]) => ({
    // The hour is the last label.
    labels: labels.replace(/ \d+$/, ""),
    count: Math.max(0, count - (last.recentAttempts[labels] ?? 0)),
  }));
  const gathered = {
    gatheredAt: now,
    events: add(last.events, found.events),
    eventSeq: found.lastSeq,
    attempts: add(last.attempts, newAttempts),
    recentAttempts: add({}, found.attemptsToKeep),
    endpoints: add({}, found.endpoints),
    givenUp: add({}, found.givenUp),
    faults: add({}, found.faults),
    pending: countsPending ? add({}, found.pending) : last.pending,
    pendingCountedAt: countsPending ? now : last.pendingCountedAt,
  };
  const hasMore = found.lastSeq - last.eventSeq >= EVENTS_PER_SNAPSHOT;
  return { statements: saveMetricsSnapshot(gathered, hasMore ? [] : found.newcomers), hasMore };
}

export const gatherMetrics: Task = {
  cost: { queries: 3, wakes: 0 },
  async step(context) {
    const { statements, hasMore } = await takeMetricsSnapshot(context);
    await context.shard.batch(statements);
    return atOnceIf(hasMore);
  },
};
