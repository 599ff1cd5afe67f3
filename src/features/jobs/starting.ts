import type { AuditAction, Changes } from "../../contract/audit.js";
import { newId } from "../../contract/ids.js";
import type { Job, JobKind } from "../../contract/jobs.js";
import { FIRST_SHARD } from "../../contract/shards.js";
import type { AccountRef } from "../../platform/d1/db.js";
import { hurryTask } from "../../platform/keepers.js";
import type { Runtime, TenantContext } from "../../platform/runtime.js";
import { auditedDirectory } from "../audit/audit.js";
import { toJob } from "./jobs.js";
import { type Audience, storeJob } from "./jobs.sql.js";
import type { TenantJobState } from "./tenant-by-tenant.js";

export function audienceOf({ tenantId, environment }: AccountRef): Audience {
  return { environment, tenantIds: [tenantId] };
}

interface NewTenantJob {
  kind: JobKind;
  audience: Audience;
  plan: unknown;
  matched: number;
  audit: { action: AuditAction; targetId?: string; changes: Changes };
}

/** The job belongs to the account if `ctx` has one. Otherwise only the admin sees it. */
export async function createJob(
  ctx: Runtime | TenantContext,
  { kind, audience, plan, matched, audit }: NewTenantJob,
): Promise<Job> {
  const id = newId("job");
  const state: TenantJobState = { audience, plan, lastSeq: 0, open: [] };
  const owner = "tenantId" in ctx ? { tenantId: ctx.tenantId, environment: ctx.environment } : {};
  const directory = auditedDirectory(ctx, audit.action, audit.targetId ?? id, audit.changes);
  return toJob(await storeJob(directory, { id, kind, matched, state, ...owner }));
}

export function hurryJobs(rt: Runtime): void {
  hurryTask(rt, FIRST_SHARD, "jobs");
}
