import type { AttemptError } from "../contract/deliveries.js";
import { SECOND } from "../lib/time.js";
import { rulesOf } from "../profiles/index.js";
import type { SchedulingSnapshot, Streak } from "./snapshot.sql.js";

export const NO_STREAK: Streak = {
  failures: 0,
  failingSince: null,
  warned: false,
  lastError: null,
};

export function afterFailure(streak: Streak, startedAt: number, lastError: AttemptError): Streak {
  return {
    ...streak,
    failures: streak.failures + 1,
    failingSince: streak.failingSince ?? startedAt,
    lastError,
  };
}

export interface Deadlines {
  failingSince: number;
  /** This is null once the warning has gone out. */
  warnAt: number | null;
  disableAt: number;
}

/** Returns null if the endpoint is not enabled, is paused, or has not yet failed often enough. */
export function deadlinesOf(endpoint: SchedulingSnapshot, outageMs: number): Deadlines | null {
  const { failures, failingSince, warned } = endpoint.streak;
  const { status, operatorPause } = endpoint;
  if (status !== "enabled" || failingSince === null || operatorPause?.isInForce) return null;
  const { policy } = rulesOf(endpoint.tenant);
  if (failures < policy.disable_after_failures) return null;
  const span = policy.disable_after_seconds * SECOND;
  const countedFrom = failingSince + outageMs + (operatorPause?.msInStreak ?? 0);
  return {
    failingSince,
    warnAt: warned ? null : countedFrom + Math.min(policy.warn_after_seconds * SECOND, span / 2),
    disableAt: countedFrom + span,
  };
}
