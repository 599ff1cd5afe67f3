import { z } from "zod";

export const Health = z
  .object({
    status: z.enum(["ok", "degraded"]),
    problems: z.array(
      z.object({
        code: z.enum([
          "secret",
          "resolver",
          "egress",
          "shard_unreachable",
          "storage_filling",
          "storage_full",
          "upkeep_stalled",
          "deliveries_late",
          "archive_failing",
          "paused",
        ]),
        detail: z.string(),
      }),
    ),
  })
  .meta({ id: "Health" });
export type Health = z.infer<typeof Health>;
