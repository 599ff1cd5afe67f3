import type { Health } from "../../contract/health.js";
import type { PauseState } from "../../contract/pausing.js";
import { causeOf } from "../../lib/log.js";
import { iso, MINUTE, SECOND } from "../../lib/time.js";
import { within } from "../../lib/within.js";
import { SET_PLAN, warningAt } from "../../platform/d1/capacity.js";
import { openShard } from "../../platform/d1/databases.js";
import { listShardRows } from "../../platform/d1/shard-rows.js";
import type { Runtime } from "../../platform/runtime.js";
import { ANSWER_WITHIN, answerOrNone, shardNamesInUse } from "../../platform/shards.js";
import { archiveFaultOf } from "../archive/status.js";
import { listPauseStates } from "../pausing/pausing.js";
import { readMetricsSnapshot, type ShardMetrics } from "./snapshot.sql.js";

/** This allows for two cron runs, and time for the second to take its snapshot. */
const STALLED_AFTER = 2.5 * MINUTE;
/** A delivery that has been due for this long is late. */
export const LATE_AFTER = 5 * MINUTE;

type ShardReport = { name: string } & ({ unreachable: string } | ({ size: number } & ShardMetrics));

/** Reads each shard's latest metrics snapshot, which is one row. */
export async function readReports({ env, directory }: Runtime): Promise<ShardReport[]> {
  const read = async (name: string): Promise<ShardReport> => {
    const shard = await openShard(env, name);
    return { name, ...(await readMetricsSnapshot(shard)), size: shard.sizeBytes };
  };
  // If the directory is down, `DB` is then reported like any other shard.
  const listed = (await answerOrNone(listShardRows(directory))) ?? [];
  const reports = shardNamesInUse(env, listed).map((name) =>
    within(ANSWER_WITHIN, read(name)).then(
      (report) => report ?? { name, unreachable: "it did not answer in time" },
      (error) => ({ name, unreachable: causeOf(error) }),
    ),
  );
  return Promise.all(reports);
}

/** Describes something that is wrong with one shard. */
export type Finding = {
  code: Exclude<Health["problems"][number]["code"], "paused">;
  detail: string;
  /** This is the number in `detail`, for the dashboard's wording: a percentage, a count, a wait or a time. */
  value?: number;
  /** `PLAN` is unset, so the limit is assumed to be the Free plan's. */
  isGuess?: boolean;
};

export function* problemsOf({ env }: Runtime, report: ShardReport): Generator<Finding> {
  const { name } = report;
  if ("unreachable" in report) {
    const detail = `${name} is unreachable: ${report.unreachable}.`;
    return yield { code: "shard_unreachable", detail };
  }
  const { size, snapshot, lateness, archive } = report;
  const storage = warningAt(env, size);
  if (storage) {
    const share = Math.floor((100 * size) / storage.limitBytes);
    const cure = storage.isGuess ? SET_PLAN : "Move a tenant, or shorten retention.";
    yield {
      code: `storage_${storage.status}`,
      value: share,
      isGuess: storage.isGuess,
      detail: `${name} is at ${share}% of its limit. ${cure}`,
    };
  }
  const archiveFault = archiveFaultOf(env, archive);
  if (archiveFault) {
    yield { code: "archive_failing", detail: `The archive of ${name} is failing: ${archiveFault}` };
  }
  if (!snapshot || Date.now() - snapshot.gatheredAt > STALLED_AFTER) {
    const when = snapshot ? `last ran at ${iso(snapshot.gatheredAt)}` : "has not run yet";
    return yield {
      code: "upkeep_stalled",
      value: snapshot?.gatheredAt,
      detail: `The upkeep of ${name} ${when}. Check the cron trigger.`,
    };
  }
  const { secret, resolver, egress } = snapshot.faults;
  if (secret) {
    yield {
      code: "secret",
      value: secret,
      detail: `SECRETS_KEY can't decrypt the secrets of ${secret} endpoints in ${name}. Put the old key in SECRETS_KEY_PREVIOUS.`,
    };
  }
  if (resolver) {
    yield {
      code: "resolver",
      value: resolver,
      detail: `The resolver at DOH_URL is holding up ${resolver} endpoints in ${name}.`,
    };
  }
  if (egress) {
    yield {
      code: "egress",
      value: egress,
      detail: `A missing EGRESS_ binding is holding up ${egress} endpoints in ${name}. Bind it again, or change their tenants' policy egress.`,
    };
  }
  const waited = snapshot.gatheredAt - (lateness?.oldestUnexplained ?? Infinity);
  if (waited >= LATE_AFTER) {
    yield {
      code: "deliveries_late",
      value: waited,
      detail: `A delivery in ${name} has been due for ${Math.round(waited / SECOND)} s, and its receiver is not the cause. Look in the log for dispatcher.fault, courier.failed and wake.lost.`,
    };
  }
}

/** Returns no states if the directory is down, which the report on `DB` then shows. */
export async function pauseStatesOrNone(rt: Runtime): Promise<PauseState[]> {
  return (await answerOrNone(listPauseStates(rt))) ?? [];
}

export async function checkHealth(rt: Runtime): Promise<Health> {
  const [pauses, reports] = await Promise.all([pauseStatesOrNone(rt), readReports(rt)]);
  const problems: Health["problems"] = [
    ...pauses
      .filter(({ paused }) => paused)
      .map(({ environment, since }) => ({
        code: "paused" as const,
        detail: `The ${environment} environment has been paused since ${since}. Run "recado resume --environment ${environment}" to send again.`,
      })),
    ...reports
      .flatMap((report) => [...problemsOf(rt, report)])
      .map(({ code, detail }) => ({ code, detail })),
  ];
  return { status: problems.length > 0 ? "degraded" : "ok", problems };
}
