import type { Inspection } from "../contract/endpoints.js";
import { isoOrNull } from "../lib/time.js";
import { nextDueAt } from "./due.js";
import { nextAlarm } from "./next-alarm.js";
import type { EndpointSnapshot } from "./snapshot.sql.js";
import type { DispatcherState } from "./state.js";
import { deadlinesOf } from "./streak.js";

export interface Observed {
  endpoint: EndpointSnapshot;
  saved: DispatcherState;
  pending: number;
  inFlight: number;
  alarmAt: number | null;
}

export function toInspection(observed: Observed): Inspection {
  const { endpoint, saved, pending, inFlight, alarmAt } = observed;
  const reason = endpoint.operatorPause?.isInForce
    ? "paused"
    : (nextAlarm(endpoint, saved, Date.now())?.reason ?? null);
  const state = (): Inspection["state"] => {
    if (endpoint.status !== "enabled") return "disabled";
    if (inFlight > 0) return "sending";
    if (reason === "throttle" || reason === "retry_after") return "throttled";
    return reason ? "waiting" : "idle";
  };
  return {
    state: state(),
    waiting_for: reason,
    alarm_at: isoOrNull(alarmAt),
    in_flight: inFlight,
    pending,
    next_attempt_at: isoOrNull(nextDueAt(endpoint)),
    consecutive_failures: endpoint.streak.failures,
    failing_since: isoOrNull(endpoint.streak.failingSince),
    disable_at: isoOrNull(deadlinesOf(endpoint, saved.outageMs)?.disableAt ?? null),
    last_success_at: isoOrNull(saved.lastSuccessAt),
    last_error: saved.lastError,
  };
}
