import { z } from "zod";
import { Time } from "./common.js";
import { JobId } from "./ids.js";

export const JobKind = z.enum(["move"]);
export type JobKind = z.infer<typeof JobKind>;

export const JobStatus = z.enum(["running", "finished", "failed"]);
export type JobStatus = z.infer<typeof JobStatus>;

export const Job = z
  .object({
    id: JobId,
    kind: JobKind,
    status: JobStatus,
    matched: z.number().int().describe("A move counts events. Exact once the job has finished."),
    done: z.number().int(),
    detail: z.string().nullable().describe("Why it failed, or why it is being held up."),
    created_at: Time,
    finished_at: Time.nullable(),
  })
  .meta({ id: "Job" });
export type Job = z.infer<typeof Job>;
