import { Environment } from "../../contract/common.js";
import { AttemptError, hasResponseTime } from "../../contract/deliveries.js";
import { SECOND } from "../../lib/time.js";
import { limitBytes } from "../../platform/d1/capacity.js";
import type { Env } from "../../platform/env.js";
import type { Runtime } from "../../platform/runtime.js";
import { archiveFaultOf } from "../archive/status.js";
import type { ArchiveStatus } from "../archive/status.sql.js";
import { pauseStatesOrNone, readReports } from "./health.js";
import { entriesOf, type Lateness, type MetricsSnapshot, total } from "./snapshot.sql.js";

/* This file writes Prometheus's text format. No label's value comes from a user, so none needs escaping. */

const FAMILIES = {
  recado_events_total: ["counter", "Events published."],
  recado_attempts_total: ["counter", "Attempts, by success or their error."],
  recado_response_seconds: [
    "histogram",
    "Receivers' response times, rounded up by a fifth at most.",
  ],
  recado_deliveries_pending: ["gauge", "Deliveries that are pending."],
  recado_oldest_due_seconds: [
    "gauge",
    "How long the delivery that is longest overdue has been so.",
  ],
  recado_endpoints: ["gauge", "Endpoints, by state."],
  recado_paused: ["gauge", "Whether the operator has paused the environment."],
  recado_shard_up: ["gauge", "Whether the database answered."],
  recado_shard_size_bytes: ["gauge", "The database's size."],
  recado_shard_limit_bytes: ["gauge", "The size that it can't grow past."],
  recado_archive_events: ["gauge", "Events in the archive."],
  recado_archive_segments: ["gauge", "Segments that hold them."],
  recado_archive_bytes: ["gauge", "The size of those segments in R2."],
  recado_archive_failing: ["gauge", "Whether writing to the archive or deleting from it fails."],
  recado_upkeep_timestamp_seconds: ["gauge", "When its keeper last gathered these figures."],
} as const;

const BUCKETS = [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, Infinity];

type Sample = [
  family: keyof typeof FAMILIES,
  labels: Record<string, string>,
  value: number,
  suffix?: string,
];

function* samplesOf(
  shard: string,
  environment: Environment,
  snapshot: MetricsSnapshot,
  lateness: Lateness | null,
): Generator<Sample> {
  const labels = { shard, environment };
  yield ["recado_events_total", labels, snapshot.events[environment] ?? 0];
  yield ["recado_deliveries_pending", labels, snapshot.pending[environment] ?? 0];
  const dueAt = lateness?.oldestDue[environment] ?? Infinity;
  yield ["recado_oldest_due_seconds", labels, Math.max(0, snapshot.gatheredAt - dueAt) / SECOND];
  for (const state of ["healthy", "failing", "disabled"]) {
    const count = snapshot.endpoints[`${environment} ${state}`] ?? 0;
    yield ["recado_endpoints", { ...labels, state }, count];
  }

  const attempts = entriesOf(snapshot.attempts, environment).map(
    ({ labels: [outcome = "", ms], count }) => ({ outcome, seconds: Number(ms) / SECOND, count }),
  );
  for (const outcome of ["success", ...AttemptError.options]) {
    const count = total(attempts.filter((entry) => entry.outcome === outcome));
    yield ["recado_attempts_total", { ...labels, outcome }, count];
  }
  const timed = attempts.filter(({ outcome }) => hasResponseTime(outcome));
  for (const bound of BUCKETS) {
    const le = bound === Infinity ? "+Inf" : String(bound);
    const count = total(timed.filter(({ seconds }) => seconds <= bound));
    yield ["recado_response_seconds", { ...labels, le }, count, "_bucket"];
  }
  const totalSeconds = timed.reduce((sum, { seconds, count }) => sum + seconds * count, 0);
  yield ["recado_response_seconds", labels, totalSeconds, "_sum"];
  yield ["recado_response_seconds", labels, total(timed), "_count"];
}

function* archiveSamples(env: Env, shard: string, archive: ArchiveStatus): Generator<Sample> {
  yield ["recado_archive_failing", { shard }, Number(archiveFaultOf(env, archive) !== null)];
  for (const { environment, events, segments, bytes } of archive.totals) {
    yield ["recado_archive_events", { shard, environment }, events];
    yield ["recado_archive_segments", { shard, environment }, segments];
    yield ["recado_archive_bytes", { shard, environment }, bytes];
  }
}

export async function renderMetrics(rt: Runtime): Promise<string> {
  const [pauses, reports] = await Promise.all([pauseStatesOrNone(rt), readReports(rt)]);
  const samples = reports.flatMap((report): Sample[] => {
    const shard = report.name;
    if ("unreachable" in report) return [["recado_shard_up", { shard }, 0]];
    const { size, snapshot, lateness, archive } = report;
    return [
      ["recado_shard_up", { shard }, 1],
      ["recado_shard_size_bytes", { shard }, size],
      ["recado_shard_limit_bytes", { shard }, limitBytes(rt.env)],
      ["recado_upkeep_timestamp_seconds", { shard }, (snapshot?.gatheredAt ?? 0) / SECOND],
      ...(archive ? archiveSamples(rt.env, shard, archive) : []),
      ...Environment.options.flatMap((environment) =>
        snapshot ? [...samplesOf(shard, environment, snapshot, lateness)] : [],
      ),
    ];
  });
  for (const { environment, paused } of pauses)
    samples.push(["recado_paused", { environment }, Number(paused)]);
  const lines = Object.entries(FAMILIES).flatMap(([name, [type, help]]) => [
    `# HELP ${name} ${help}`,
    `# TYPE ${name} ${type}`,
    ...samples
      .filter(([family]) => family === name)
      .map(([, labels, value, suffix = ""]) => {
        const pairs = Object.entries(labels).map(([label, text]) => `${label}="${text}"`);
        return `${name}${suffix}{${pairs.join(",")}} ${value}`;
      }),
  ]);
  return `${lines.join("\n")}\n`;
}
