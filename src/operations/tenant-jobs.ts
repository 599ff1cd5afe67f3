import type { AuditAction, Changes } from "../contract/audit.js";
import { type JobId, newId } from "../contract/ids.js";
import type { Job, JobKind } from "../contract/jobs.js";
import { fieldProblem } from "../contract/problem.js";
import { FIRST_SHARD } from "../contract/shards.js";
import { openShard, type Shard, shardNames } from "../store/databases.js";
import { findTenants } from "../store/directory/tenants.js";
import { storeJob } from "../store/shard/jobs.js";
import type { Audience, Count } from "../store/shard/tallies.js";
import type { TenantJobState } from "../upkeep/tenant-jobs.js";
import { auditedDirectory } from "./audit.js";
import type { Runtime, TenantContext } from "./context.js";
import { toJob } from "./jobs.js";
import { hurryTask } from "./waking.js";

export type { Count };

/** How many rows of each tenant a preview looks at, so that its cost doesn't grow with history. */
export const PREVIEW_ROWS = 10_000;

export function audienceOf({ tenantId, environment }: TenantContext): Audience {
  return { environment, tenantIds: [tenantId] };
}

/**
 * Adds up `count` over the shards of an audience. A shard that is down fails a dry run, which would
 * otherwise understate. A job starts all the same, and its count is an estimate until it ends.
 */
export async function countFor(
  rt: Runtime,
  { tenantIds }: Audience,
  isDryRun: boolean | undefined,
  count: (shard: Shard) => Promise<Count>,
): Promise<Count> {
  const named = tenantIds && (await findTenants(rt.directory, tenantIds));
  const unknown = tenantIds?.find((id) => !named?.some((tenant) => tenant.id === id));
  if (unknown) throw fieldProblem("not_found", "tenant_ids", `there is no tenant ${unknown}`);
  const names = named ? [...new Set(named.map(({ shard }) => shard))] : shardNames(rt.env);
  const counts = names.map((name) =>
    openShard(rt.env, name)
      .then(count)
      .catch((error) => {
        if (isDryRun) throw error;
        return { matched: 0, isPartial: true };
      }),
  );
  const all = await Promise.all(counts);
  return {
    matched: all.reduce((sum, { matched }) => sum + matched, 0),
    isPartial: all.some(({ isPartial }) => isPartial),
  };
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
