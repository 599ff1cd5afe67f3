import { fieldProblem, say } from "../../contract/problem.js";
import type { TenantInput } from "../../contract/tenants.js";
import type { Env } from "../../platform/env.js";
import { rulesOf } from "../../profiles/index.js";
import type { TenantSettings } from "./sync.sql.js";

/** Refuses settings under which `archive_days` would do nothing, and names the field that the input changed. */
export function assertArchiveFits(
  env: Env,
  settings: TenantSettings,
  input: TenantInput,
  before?: TenantSettings,
): void {
  const { retention_days, archive_days } = rulesOf(settings).policy;
  if (archive_days === null) return;
  // If the binding has gone since, the tenant's other settings can still be changed.
  const isChanged = archive_days !== before?.policy.archive_days;
  if (isChanged && !env.ARCHIVE) {
    throw fieldProblem("invalid_request", "policy.archive_days", say.archiveNeedsBinding);
  }
  if (archive_days > retention_days) return;
  throw !isChanged && input.policy?.retention_days
    ? fieldProblem(
        "invalid_request",
        "policy.retention_days",
        say.retentionNotShorter(archive_days),
      )
    : fieldProblem("invalid_request", "policy.archive_days", say.archiveNotLonger(retention_days));
}
