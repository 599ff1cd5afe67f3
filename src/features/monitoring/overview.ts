import type { Environment } from "../../contract/common.js";
import type { PauseState } from "../../contract/pausing.js";
import { HOUR } from "../../lib/time.js";
import { limitBytes } from "../../platform/d1/capacity.js";
import type { Runtime } from "../../platform/runtime.js";
import { type Finding, pauseStatesOrNone, problemsOf, readReports } from "./health.js";
import { entriesOf, type Lateness, type MetricsSnapshot, total } from "./snapshot.sql.js";

export interface Traffic {
  events: number;
  succeeded: number;
  failed: number;
  pending: number;
  /** For how long the delivery that is longest overdue has been so. */
  overdueMs: number;
  endpoints: Record<"healthy" | "failing" | "disabled", number>;
  /** The disabled endpoints that Recado disabled, and that nobody has enabled since. */
  givenUp: number;
}

/** The keepers' snapshot, added up. Each time is that of the shard whose snapshot are oldest. */
export interface PlatformTotals extends Record<Environment, Traffic> {
  gatheredAt: number;
  pendingCountedAt: number;
  attemptsSince: number;
  /** The shards that are not counted, since they are down or have no snapshot yet. */
  missing: string[];
}

export interface Overview {
  problems: (Finding & { shard: string })[];
  paused: PauseState[];
  totals: PlatformTotals | null;
  shards: ({ name: string } & ({ size: number } | { unreachable: string }))[];
  limitBytes: number;
}

type Gathering = MetricsSnapshot & { lateness: Lateness | null };

function trafficOf(gatherings: Gathering[], environment: Environment, since: number): Traffic {
  const sum = (series: "events" | "pending" | "endpoints" | "givenUp", key: string): number =>
    total(gatherings.map((one) => ({ count: one[series]?.[key] ?? 0 })));
  const attempts = gatherings
    .flatMap(({ recentAttempts }) => entriesOf(recentAttempts, environment))
    .filter(({ labels: [, , hour] }) => Number(hour) >= since);
  const succeeded = total(attempts.filter(({ labels: [outcome] }) => outcome === "success"));
  const waits = gatherings.map(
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

function totalsOf(gatherings: Gathering[], missing: string[]): PlatformTotals {
  const times = gatherings.map(({ gatheredAt }) => gatheredAt);
  // Attempts are kept by the hour, and the present hour alone may be seconds old.
  const attemptsSince = Math.floor(Math.max(...times) / HOUR - 1) * HOUR;
  return {
    live: trafficOf(gatherings, "live", attemptsSince),
    test: trafficOf(gatherings, "test", attemptsSince),
    gatheredAt: Math.min(...times),
    pendingCountedAt: Math.min(...gatherings.map(({ pendingCountedAt }) => pendingCountedAt)),
    attemptsSince,
    missing,
  };
}

/** Reads one row from each shard, and bears with any that is down. */
export async function readOverview(rt: Runtime): Promise<Overview> {
  const [pauses, reports] = await Promise.all([pauseStatesOrNone(rt), readReports(rt)]);
  const gatherings: Gathering[] = [];
  const missing: string[] = [];
  for (const report of reports) {
    if ("unreachable" in report || !report.snapshot) missing.push(report.name);
    else gatherings.push({ ...report.snapshot, lateness: report.lateness });
  }
  return {
    problems: reports.flatMap((report) =>
      [...problemsOf(rt, report)].map((problem) => ({ ...problem, shard: report.name })),
    ),
    paused: pauses.filter(({ paused }) => paused),
    totals: gatherings.length > 0 ? totalsOf(gatherings, missing) : null,
    shards: reports,
    limitBytes: limitBytes(rt.env),
  };
}
