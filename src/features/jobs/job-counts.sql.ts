import { type SQL, sql } from "drizzle-orm";
import type { Environment } from "../../contract/common.js";
import type { JobId, TenantId } from "../../contract/ids.js";
import { idPrefixAt } from "../../contract/ids.js";
import type { AccountInShard, Shard } from "../../platform/d1/databases.js";
import { deleteSome } from "../../platform/d1/db.js";
import { JOBS_KEPT_FOR } from "./jobs.sql.js";

/*
 * A job over tenants is stored in `DB`, and its work is in their shards. So each tenant's count is
 * kept beside the work, in the same transaction, which keeps it exact when a step is repeated.
 */

/** One job's work on one account. */
export interface JobAccount extends AccountInShard {
  jobId: JobId;
}

function isOwn({ jobId, tenantId }: JobAccount): SQL {
  return sql`tenant_id = ${tenantId} AND job_id = ${jobId}`;
}

export function hasJobCount(account: JobAccount): SQL {
  return sql`EXISTS (SELECT 1 FROM job_tallies WHERE ${isOwn(account)})`;
}

export function addToJobCount({ jobId, tenantId }: JobAccount, count: SQL): SQL {
  return sql`INSERT INTO job_tallies (tenant_id, job_id, done) VALUES (${tenantId}, ${jobId}, ${count})
    ON CONFLICT DO UPDATE SET done = done + excluded.done`;
}

export function jobCountOf(account: JobAccount): SQL {
  return sql`coalesce((SELECT done FROM job_tallies WHERE ${isOwn(account)}), 0)`;
}

export function deleteOldJobCounts(shard: Shard): Promise<boolean> {
  const oldest = idPrefixAt("job", Date.now() - JOBS_KEPT_FOR);
  return deleteSome(shard, "job_tallies", sql`job_id < ${oldest}`);
}

/** The tenants that a job, or its dry run, is for. With no `tenantIds` it is all but the operator. */
export interface Audience {
  environment: Environment;
  tenantIds?: TenantId[];
}
