import type { Environment } from "../../contract/common.js";
import type { PauseState } from "../../contract/pausing.js";
import { HOUR } from "../../lib/time.js";
import { limitBytes } from "../../platform/d1/capacity.js";
import { openShard } from "../../platform/d1/databases.js";
import type { Runtime } from "../../platform/runtime.js";
import { answerOrNone } from "../../platform/shards.js";
import { type EndpointsBehind, findLiveBehind } from "./behind.sql.js";
import { type Finding, pauseStatesOrNone, problemsOf, readReports } from "./health.js";
import { entriesOf, type Lateness, type MetricsSnapshot, total } from "./snapshot.sql.js";
import {
  findTopPublishers,
  findTopStorers,
  type TopPublisher,
  type TopStorer,
} from "./top-tenants.js";

const MOST_NAMED_BEHIND = 5;

export interface Traffic {
  events: number;
  succeeded: number;
  failed: number;
  pending: number;
  /** This is how long the most overdue delivery has been overdue. */
  overdueMs: number;
  endpoints: Record<"healthy" | "failing" | "disabled", number>;
  /** Counts the endpoints that Recado disabled, and that nobody has enabled since. */
  givenUp: number;
}

/** Adds up the shards' metrics snapshots. `gatheredAt` and `pendingCountedAt` are the oldest among them. */
export interface PlatformTotals extends Record<Environment, Traffic> {
  gatheredAt: number;
  pendingCountedAt: number;
  attemptsSince: number;
  /** These shards are not counted, since they are down or have no snapshot yet. */
  missing: string[];
}

export interface Overview {
  problems: (Finding & { shard: string })[];
  paused: PauseState[];
  /** Covers the live endpoints, in the shards that answer. */
  behind: EndpointsBehind;
  totals: PlatformTotals | null;
  topPublishers: TopPublisher[];
  topStorers: TopStorer[];
  shards: ({ name: string } & ({ size: number } | { unreachable: string }))[];
  limitBytes: number;
  /** Adds up the archive of the shards that answer. It is null while they have no segment. */
  archive: { events: number; bytes: number } | null;
}

type ShardSnapshot = MetricsSnapshot & { lateness: Lateness | null };

function trafficOf(snapshots: ShardSnapshot[], environment: Environment, since: number): Traffic {
  const sum = (series: "events" | "pending" | "endpoints" | "givenUp", key: string): number =>
    total(snapshots.map((snapshot) => ({ count: snapshot[series]?.[key] ?? 0 })));
  const attempts = snapshots
    .flatMap(({ recentAttempts }) => entriesOf(recentAttempts, environment))
    .filter(({ labels: [, , hour] }) => Number(hour) >= since);
  const succeeded = total(attempts.filter(({ labels: [outcome] }) => outcome === "success"));
  const waits = snapshots.map(
    ({ gatheredAt, lateness }) => gatheredAt - (lateness?.oldestDue[environment] ?? Infinity),
  );
  return {
    events: sum("events", environment),
    succeeded,
    failed: total(attempts) - succeeded,
    pending: sum("pending", environment),
    overdueMs: Math.max(0, ...waits),
    endpoints: {
      healthy: sum("endpoints", `${environment} healthy`),
      failing: sum("endpoints", `${environment} failing`),
      disabled: sum("endpoints", `${environment} disabled`),
    },
    givenUp: sum("givenUp", environment),
  };
}

function totalsOf(snapshots: ShardSnapshot[], missing: string[]): PlatformTotals {
  const times = snapshots.map(({ gatheredAt }) => gatheredAt);
  // Attempts are kept by the hour. The current hour may be seconds old, so the one before counts too.
  const attemptsSince = Math.floor(Math.max(...times) / HOUR - 1) * HOUR;
  return {
    live: trafficOf(snapshots, "live", attemptsSince),
    test: trafficOf(snapshots, "test", attemptsSince),
    gatheredAt: Math.min(...times),
    pendingCountedAt: Math.min(...snapshots.map(({ pendingCountedAt }) => pendingCountedAt)),
    attemptsSince,
    missing,
  };
}

async function readBehind({ env }: Runtime, shardNames: string[]): Promise<EndpointsBehind> {
  const reads = shardNames.map((name) =>
    answerOrNone(openShard(env, name).then((shard) => findLiveBehind(shard, MOST_NAMED_BEHIND))),
  );
  const parts = (await Promise.all(reads)).flatMap((part) => part ?? []);
  const named = parts.flatMap(({ longest }) => longest);
  return {
    count: total(parts),
    longest: named.sort((a, b) => a.behindSince - b.behindSince).slice(0, MOST_NAMED_BEHIND),
  };
}

/** Reads each shard's snapshot and its endpoints that are behind, and tolerates shards that are down. */
export async function readOverview(rt: Runtime): Promise<Overview> {
  const [pauses, reports] = await Promise.all([pauseStatesOrNone(rt), readReports(rt)]);
  const snapshots: ShardSnapshot[] = [];
  const missing: string[] = [];
  for (const report of reports) {
    if ("unreachable" in report || !report.snapshot) missing.push(report.name);
    else snapshots.push({ ...report.snapshot, lateness: report.lateness });
  }
  const archived = reports
    .flatMap((report) => ("unreachable" in report ? [] : (report.archive?.totals ?? [])))
    .filter(({ segments }) => segments > 0);
  const answering = reports.flatMap((report) => ("unreachable" in report ? [] : report.name));
  const sumOf = (figure: "events" | "bytes"): number =>
    archived.reduce((sum, totals) => sum + totals[figure], 0);
  const [behind, topPublishers, topStorers] = await Promise.all([
    readBehind(rt, answering),
    findTopPublishers(rt, snapshots),
    findTopStorers(rt, answering),
  ]);
  return {
    problems: reports.flatMap((report) =>
      [...problemsOf(rt, report)].map((problem) => ({ ...problem, shard: report.name })),
    ),
    paused: pauses.filter(({ paused }) => paused),
    behind,
    topPublishers,
    topStorers,
    totals: snapshots.length > 0 ? totalsOf(snapshots, missing) : null,
    shards: reports,
    limitBytes: limitBytes(rt.env),
    archive: archived.length > 0 ? { events: sumOf("events"), bytes: sumOf("bytes") } : null,
  };
}
