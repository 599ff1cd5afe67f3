import { z } from "zod";
import { Environment, Time } from "./common.js";
import { JobId, TenantId } from "./ids.js";

export const JobKind = z.enum(["move", "withdrawal", "recovery"]);
export type JobKind = z.infer<typeof JobKind>;

export const JobStatus = z.enum(["running", "finished", "failed"]);
export type JobStatus = z.infer<typeof JobStatus>;

export const Job = z
  .object({
    id: JobId,
    kind: JobKind,
    status: JobStatus,
    matched: z
      .number()
      .int()
      .describe(
        "A recovery counts deliveries, and the others events. Exact once the job has finished.",
      ),
    done: z.number().int(),
    detail: z.string().nullable().describe("Why it failed, or why it is being held up."),
    created_at: Time,
    finished_at: Time.nullable(),
  })
  .meta({ id: "Job" });
export type Job = z.infer<typeof Job>;

/** A dry run answers with this. */
export const Matched = z.object({
  matched: z.number().int(),
  partial: z.literal(true).optional().describe("The count stopped early, and more may match."),
  endpoints_to_enable: z.number().int().optional().describe("For a recovery with enable."),
});
export type Matched = z.infer<typeof Matched>;

export const JobOrMatched = z.union([Job, Matched]);

export const AcrossTenants = {
  environment: Environment,
  tenant_ids: z.array(TenantId).min(1).max(1000).optional().describe("Without it, every tenant."),
};
