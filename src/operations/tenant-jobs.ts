import type { AuditAction, Changes } from "../contract/audit.js";
import { type JobId, newId } from "../contract/ids.js";
import type { Job, JobKind } from "../contract/jobs.js";
import { FIRST_SHARD } from "../contract/shards.js";
import { storeJob } from "../store/shard/jobs.js";
import type { Audience } from "../store/shard/tallies.js";
import type { TenantJobState } from "../upkeep/tenant-jobs.js";
import { auditedDirectory } from "./audit.js";
import type { Runtime, TenantContext } from "./context.js";
import { toJob } from "./jobs.js";
import { hurryTask } from "./waking.js";

export function audienceOf({ tenantId, environment }: TenantContext): Audience {
  return { environment, tenantIds: [tenantId] };
}

export interface NewTenantJob {
  kind: JobKind;
  audience: Audience;
  plan: unknown;
  matched: number;
  audit: { action: AuditAction; targetId?: string; changes: Changes };
}

/** The job is the account's own if `by` is one. Otherwise only the admin sees it. */
export async function createJob(
  by: Runtime | TenantContext,
  { kind, audience, plan, matched, audit }: NewTenantJob,
): Promise<Job> {
  const id: JobId = newId("job");
  const state: TenantJobState = { audience, plan, lastSeq: 0, open: [] };
  const owner = "tenantId" in by ? { tenantId: by.tenantId, environment: by.environment } : {};
  const directory = auditedDirectory(by, audit.action, audit.targetId ?? id, audit.changes);
  return toJob(await storeJob(directory, { id, kind, matched, state, ...owner }));
}

export function hurryJobs(rt: Runtime): void {
  hurryTask(rt, FIRST_SHARD, "jobs");
}
