import type { Ordering } from "../../contract/endpoints.js";
import { MAX_CONNECTIONS, MAX_IN_FLIGHT } from "../../contract/limits.js";
import { fieldProblem, say } from "../../contract/problem.js";
import type { ProfileName } from "../../contract/tenants.js";
import type { Env } from "../../platform/env.js";
import { planOf } from "../../platform/plan.js";
import { PROFILES } from "../../profiles/index.js";

/* These rules say how many requests an endpoint may have open at once. */

export function initialInFlight(tenant: { profile: ProfileName }, ordering?: Ordering): number {
  return ordering === "strict" ? 1 : (PROFILES[tenant.profile].initialInFlight ?? 1);
}

/** Returns the most that this deployment can keep open to one endpoint, whatever that endpoint has stored. */
export function mostInFlight(env: Env): number {
  return env.COURIERS ? Math.min(MAX_IN_FLIGHT, planOf(env).unrecordedSends) : MAX_CONNECTIONS;
}

export function assertInFlightAllowed(env: Env, wanted: number): void {
  const most = mostInFlight(env);
  if (wanted <= most) return;
  const message = env.COURIERS ? say.inFlightNeedsPaidPlan : say.inFlightNeedsCouriers;
  throw fieldProblem("invalid_request", "max_in_flight", message(most));
}
