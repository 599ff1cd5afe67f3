import type { JobKind } from "../../contract/jobs.js";
import { causeOf, log } from "../../lib/log.js";
import { MINUTE, SECOND } from "../../lib/time.js";
import type { JobRow } from "../../platform/tables/index.js";
import { AT_ONCE, cleanUpTask, type Task, type TaskContext } from "../../platform/task.js";
import { deleteOldJobCounts } from "./job-counts.sql.js";
import { claimJob, deleteOldJobs, nextJobAt, saveStep } from "./jobs.sql.js";

/** A runner tells the keeper how to run one kind of job. keeper/tasks.ts lists one for each kind. */
export interface JobRunner {
  /**
   * Takes one bounded step, and ends with `saveStep`, which stores its work and its progress together.
   * A step that throws is tried again later, and finds the count in `job.failures`.
   */
  step(context: TaskContext, job: JobRow): Promise<void>;
  /** Returns true if a tenant is blocked until the job goes on. A failed step is then retried sooner. */
  isUrgent?(job: JobRow): boolean;
}

/** The task takes a step of each running job in turn. */
export function runJobs(runners: Record<JobKind, JobRunner>): Task {
  return {
    cost: { queries: 29, wakes: 200 },
    async step(context) {
      const { shard } = context;
      const job = await claimJob(shard);
      if (!job) return nextJobAt(shard);
      const runner = runners[job.kind];
      try {
        await runner.step(context, job);
      } catch (error) {
        const cause = causeOf(error);
        log("error", "job.step_failed", { job_id: job.id, kind: job.kind, cause });
        const longestWait = runner.isUrgent?.(job) ? SECOND : MINUTE;
        const dueAt = Date.now() + Math.min(2 ** job.failures * (SECOND / 4), longestWait);
        const detail = job.status === "running" ? cause.slice(0, 200) : job.detail;
        await saveStep(shard, job, { failures: job.failures + 1, dueAt, detail });
      }
      return AT_ONCE;
    },
  };
}

export const expireJobs = cleanUpTask(deleteOldJobs);
export const expireJobCounts = cleanUpTask(deleteOldJobCounts);
