import { z } from "zod";
import { Time, TimeInQuery } from "./common.js";

export const StatsQuery = z.strictObject({
  interval: z.enum(["hour", "day"]).default("hour"),
  since: TimeInQuery.optional().describe("Defaults to 24 hours, or 30 days, before until."),
  until: TimeInQuery.optional().describe("Defaults to now."),
});
export type StatsQuery = z.infer<typeof StatsQuery>;

/** In the histogram of response times, each bucket's upper bound is this many times its lower one. */
export const BUCKET_RATIO = 1.2;

const Percentile = z.number().nullable().describe("Rounded up, by a fifth at most.");

export const StatsPeriod = z.object({
  start: Time,
  attempts: z.number().int(),
  succeeded: z.number().int(),
  failed: z.number().int(),
  errors: z.record(z.string(), z.number().int()).describe("Failed attempts by error."),
  p50_ms: Percentile,
  p95_ms: Percentile,
  p99_ms: Percentile,
});
export type StatsPeriod = z.infer<typeof StatsPeriod>;

export const Stats = z
  .object({
    interval: z.enum(["hour", "day"]),
    data: z.array(StatsPeriod).describe("Every period in the range, in UTC, oldest first."),
  })
  .meta({ id: "Stats" });
export type Stats = z.infer<typeof Stats>;
