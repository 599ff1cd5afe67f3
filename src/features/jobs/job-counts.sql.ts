import { type SQL, sql } from "drizzle-orm";
import { idPrefixAt, type JobId } from "../../contract/ids.js";
import type { AccountInShard, Shard } from "../../platform/d1/databases.js";
import { deleteSome } from "../../platform/d1/db.js";
import { JOBS_KEPT_FOR } from "./jobs.sql.js";

/*
 * A job over tenants is stored in `DB`, but its work is done in their shards. Each tenant's job count is
 * written in the same transaction as the work, so the count stays exact when a step is repeated.
 */

/** This names the account that a job is working on, and the job. */
export interface JobAccount extends AccountInShard {
  jobId: JobId;
}

function isCountOf({ jobId, tenantId }: JobAccount): SQL {
  return sql`tenant_id = ${tenantId} AND job_id = ${jobId}`;
}

export function hasJobCount(account: JobAccount): SQL {
  return sql`EXISTS (SELECT 1 FROM job_tallies WHERE ${isCountOf(account)})`;
}

export function addToJobCount({ jobId, tenantId }: JobAccount, count: SQL): SQL {
  return sql`INSERT INTO job_tallies (tenant_id, job_id, done) VALUES (${tenantId}, ${jobId}, ${count})
    ON CONFLICT DO UPDATE SET done = done + excluded.done`;
}

export function jobCountOf(account: JobAccount): SQL {
  return sql`coalesce((SELECT done FROM job_tallies WHERE ${isCountOf(account)}), 0)`;
}

export function deleteOldJobCounts(shard: Shard): Promise<boolean> {
  const oldest = idPrefixAt("job", Date.now() - JOBS_KEPT_FOR);
  return deleteSome(shard, "job_tallies", sql`job_id < ${oldest}`);
}
