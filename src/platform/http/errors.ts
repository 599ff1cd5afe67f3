import { fieldProblem, Problem, say } from "../../contract/problem.js";
import { faultKindOf } from "../../lib/fault.js";
import { failedGuard } from "../d1/guards.js";
import { CursorError } from "../d1/paging.js";
import { isStaleTenantError } from "../d1/placement.js";

const CURSOR_DETAILS = { unknown: say.unknownCursor, overtaken: say.overtakenCursor };

/** Turns any error into the problem that the caller is told. */
export function toProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof CursorError) {
    return fieldProblem("cursor_expired", "starting_after", CURSOR_DETAILS[error.reason]);
  }
  if (isStaleTenantError(error) || failedGuard(error, "in_transit")) {
    return new Problem("tenant_moving", say.tenantMoving);
  }
  const kind = faultKindOf(error);
  if (kind && kind !== "platform_limit" && kind !== "egress")
    return new Problem(`${kind}_unavailable`, say[`${kind}Fault`]);
  return new Problem("internal_error", say.internalFault);
}
