import type { JobKind } from "../../contract/jobs.js";
import { causeOf, log } from "../../lib/log.js";
import { MINUTE, SECOND } from "../../lib/time.js";
import type { JobRow } from "../../platform/tables/index.js";
import { AT_ONCE, type Task, type Upkeep } from "../../platform/task.js";
import { recoverStep } from "../recovery/recovery.job.js";
import { isHoldingTenant, stepMove } from "../sharding/move.job.js";
import { withdrawStep } from "../withdrawal/withdrawal.job.js";
import { claimJob, nextJobAt, saveStep } from "./jobs.sql.js";
import { stepTenantJob } from "./tenant-by-tenant.js";

/**
 * One bounded step of each kind of job. A step ends with `saveStep`, which stores its work and its
 * progress together. One that throws is tried again later, and finds the count in `job.failures`.
 */
const STEPS: Record<JobKind, (upkeep: Upkeep, job: JobRow) => Promise<void>> = {
  move: stepMove,
  withdrawal: (upkeep, job) => stepTenantJob(upkeep, job, withdrawStep),
  recovery: (upkeep, job) => stepTenantJob(upkeep, job, recoverStep),
};

/** Takes a step of each running job in turn. */
export const jobs: Task = {
  cost: { queries: 24, wakes: 200 },
  async step(upkeep) {
    const { shard } = upkeep;
    const job = await claimJob(shard);
    if (!job) return nextJobAt(shard);
    try {
      await STEPS[job.kind](upkeep, job);
    } catch (error) {
      const cause = causeOf(error);
      log("error", "job.step_failed", { job_id: job.id, kind: job.kind, cause });
      const dueAt =
        Date.now() +
        Math.min(2 ** job.failures * (SECOND / 4), isHoldingTenant(job) ? SECOND : MINUTE);
      const detail = job.status === "running" ? cause.slice(0, 200) : job.detail;
      await saveStep(shard, job, { failures: job.failures + 1, dueAt, detail });
    }
    return AT_ONCE;
  },
};
