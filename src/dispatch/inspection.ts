import type { Inspection } from "../contract/endpoints.js";
import { isoOrNull } from "../lib/time.js";
import type { View } from "../store/shard/queue.js";
import type { Memory } from "./memory.js";
import { nextAlarm, nextDueAt } from "./next-alarm.js";
import { deadlinesOf } from "./streak.js";

export interface Observed {
  view: View;
  memory: Memory;
  pending: number;
  inFlight: number;
  alarmAt: number | null;
}

export function describe({ view, memory, pending, inFlight, alarmAt }: Observed): Inspection {
  const reason = nextAlarm(view, memory, Date.now())?.reason ?? null;
  const state = (): Inspection["state"] => {
    if (view.status !== "enabled") return "disabled";
    if (inFlight > 0) return "sending";
    if (reason === "throttle") return "throttled";
    return reason ? "waiting" : "idle";
  };
  return {
    state: state(),
    waiting_for: reason,
    alarm_at: isoOrNull(alarmAt),
    in_flight: inFlight,
    pending,
    next_attempt_at: isoOrNull(nextDueAt(view)),
    consecutive_failures: view.streak.failures,
    failing_since: isoOrNull(view.streak.failingSince),
    disable_at: isoOrNull(deadlinesOf(view, memory.excusedMs)?.disableAt ?? null),
    last_success_at: isoOrNull(memory.lastSuccessAt),
    last_error: memory.lastError,
  };
}
