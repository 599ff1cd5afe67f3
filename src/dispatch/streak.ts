import type { AttemptError } from "../contract/deliveries.js";
import { SECOND } from "../lib/time.js";
import { rulesOf } from "../profiles/index.js";
import type { Streak, Workload } from "../store/shard/queue.js";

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
  /** Null once the warning is out. */
  warnAt: number | null;
  disableAt: number;
}

/** Null until an enabled endpoint's streak is long enough to arm them. */
export function deadlinesOf(
  endpoint: Pick<Workload, "status" | "streak" | "tenant">,
  outageMs: number,
): Deadlines | null {
  const { failures, failingSince, warned } = endpoint.streak;
  if (endpoint.status !== "enabled" || failingSince === null) return null;
  const { policy } = rulesOf(endpoint.tenant);
  if (failures < policy.disable_after_failures) return null;
  const span = policy.disable_after_seconds * SECOND;
  return {
    failingSince,
    warnAt: warned
      ? null
      : failingSince + outageMs + Math.min(policy.warn_after_seconds * SECOND, span / 2),
    disableAt: failingSince + outageMs + span,
  };
}
