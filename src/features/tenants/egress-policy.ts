import { fieldProblem, say } from "../../contract/problem.js";
import { egressNames } from "../../platform/egress.js";
import type { Env } from "../../platform/env.js";
import type { TenantSettings } from "./sync.sql.js";

/** Refuses a new `egress` that has no binding. If a binding has gone, the other settings can still be changed. */
export function assertEgressExists(
  env: Env,
  { policy }: TenantSettings,
  before?: TenantSettings,
): void {
  if (!policy.egress || policy.egress === before?.policy.egress) return;
  const known = egressNames(env);
  if (known.includes(policy.egress)) return;
  const detail = say.unknownEgress(policy.egress, known.join(", "));
  throw fieldProblem("invalid_request", "policy.egress", detail);
}
