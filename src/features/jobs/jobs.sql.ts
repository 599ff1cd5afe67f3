import { desc, eq, type SQL, sql } from "drizzle-orm";
import type { Environment } from "../../contract/common.js";
import type { JobId, TenantId } from "../../contract/ids.js";
import { DAY } from "../../lib/time.js";
import type { Directory, Shard } from "../../platform/d1/databases.js";
import { deleteSome } from "../../platform/d1/db.js";
import { assertion } from "../../platform/d1/guards.js";
import { type JobRow, jobs } from "../../platform/tables/index.js";

export const JOBS_KEPT_FOR = 30 * DAY;

export type NewJob = Pick<JobRow, "id" | "kind" | "matched" | "state"> &
  Partial<Pick<JobRow, "tenantId" | "environment">>;

function toRunningRow(job: NewJob): typeof jobs.$inferInsert {
  return { ...job, status: "running", createdAt: Date.now(), dueAt: Date.now() };
}

/** Returns a statement for the transaction that starts the job's work. */
export function insertJob(shard: Shard, job: NewJob): SQL {
  return shard.orm.insert(jobs).values(toRunningRow(job)).getSQL();
}

/** Stores a job over tenants, which the keeper of `DB` runs. */
export function storeJob(directory: Directory, job: NewJob): Promise<JobRow> {
  return directory.orm.insert(jobs).values(toRunningRow(job)).returning().get();
}

export function findJob(shard: Shard, id: JobId): Promise<JobRow | undefined> {
  return shard.orm.select().from(jobs).where(eq(jobs.id, id)).get();
}

/** An id starts with the time, so the highest ids are the newest jobs. */
export function latestJobs(shard: Shard, limit: number): Promise<JobRow[]> {
  return shard.orm.select().from(jobs).orderBy(desc(jobs.id)).limit(limit);
}

/** Begins a step of the job that has waited longest. An earlier step that is still running can't save now. */
export function claimJob(shard: Shard): Promise<JobRow | undefined> {
  const now = Date.now();
  return shard.orm
    .update(jobs)
    .set({ step: sql`step_number + 1`, dueAt: now })
    .where(
      sql`id = (SELECT id FROM jobs WHERE due_at <= ${now} ORDER BY due_at, step_number LIMIT 1)`,
    )
    .returning()
    .get();
}

export async function nextJobAt(shard: Shard): Promise<number | null> {
  const [next] = await shard.all<{ at: number | null }>(
    sql`SELECT min(due_at) AS at FROM jobs WHERE due_at IS NOT NULL`,
  );
  return next?.at ?? null;
}

export type JobChange = Partial<Omit<JobRow, "id" | "kind" | "step" | "createdAt">>;

/** Saves a step's progress in one transaction with `work`, unless a later step has begun. */
export async function saveStep(
  shard: Shard,
  job: JobRow,
  change: JobChange,
  work: SQL[] = [],
): Promise<void> {
  const isLatest = sql`(SELECT step_number FROM jobs WHERE id = ${job.id}) = ${job.step}`;
  const fields = { failures: 0, ...change };
  const update = shard.orm.update(jobs).set(fields).where(eq(jobs.id, job.id));
  await shard.batch([assertion(isLatest, "superseded"), ...work, update]);
}

export function deleteOldJobs(shard: Shard): Promise<boolean> {
  const oldest = Date.now() - JOBS_KEPT_FOR;
  return deleteSome(shard, "jobs", sql`due_at IS NULL AND finished_at < ${oldest}`);
}

/** An audience is the tenants that a job or a dry run covers: `tenantIds`, or else all but the operator. */
export interface Audience {
  environment: Environment;
  tenantIds?: TenantId[];
}
