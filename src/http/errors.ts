import { fieldProblem, Problem } from "../contract/problem.js";
import { faultKindOf } from "../lib/fault.js";
import { isRefused } from "../store/assertions.js";
import { CursorError } from "../store/paging.js";
import { isStaleTenantError } from "../store/shard/publishing.js";

const FAULT_DETAILS = {
  storage:
    "The change may or may not have been stored. Retry; for a publish, keep the idempotency key.",
  resolver: "The URL's host could not be checked, and nothing was saved. Retry.",
  secret:
    "The operator must set SECRETS_KEY or SECRETS_KEY_PREVIOUS to the key that encrypted it. " +
    "If that key is lost, rotate with overlap_seconds 0.",
  dispatcher: "The change is stored, but may not have taken effect yet. Repeat the request.",
};

const CURSOR_DETAILS = {
  unknown: "no item has this id, or it was pruned; start again without a cursor",
  overtaken: "events after this one were pruned; reconcile, then start again without a cursor",
};

/** What a caller is told of any error. */
export function toProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof CursorError) {
    return fieldProblem("cursor_expired", "starting_after", CURSOR_DETAILS[error.reason]);
  }
  if (isRefused(error, "not_home") || isRefused(error, "in_transit") || isStaleTenantError(error)) {
    return new Problem(
      "tenant_moving",
      "The tenant is being moved or changed, which takes a few seconds. Retry; for a publish, keep the idempotency key.",
    );
  }
  const kind = faultKindOf(error);
  if (kind && kind !== "platform_limit")
    return new Problem(`${kind}_unavailable`, FAULT_DETAILS[kind]);
  return new Problem("internal_error", "The cause is in the Worker's log, under this request id.");
}
