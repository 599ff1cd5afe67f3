import { z } from "zod";
import { type EndpointId, TenantId } from "./ids.js";

/** This binding is both the directory and the first shard. */
export const FIRST_SHARD = "DB";

/** Says which shard holds a tenant. `epoch` counts its moves, so two stays in one shard can be told apart. */
export interface Placement {
  tenantId: TenantId;
  shard: string;
  epoch: number;
}

/** Names an endpoint whose dispatcher is to be woken. */
export interface WakeTarget {
  id: EndpointId;
  placement: Placement;
}

export const ShardStatus = z.enum(["ok", "filling", "full", "unreachable"]);
export type ShardStatus = z.infer<typeof ShardStatus>;

export const ShardSummary = z
  .object({
    name: z.string().describe("The binding's name."),
    status: ShardStatus.describe("filling from 70% of the limit, and full from 95%."),
    size_bytes: z.number().int().describe("As last measured, if it is unreachable."),
    limit_bytes: z.number().int(),
    tenants: z.number().int(),
    detail: z.string().optional().describe("Why it is unreachable."),
  })
  .meta({ id: "Shard" });
export type ShardSummary = z.infer<typeof ShardSummary>;

export const MoveInput = z.strictObject({
  shard: z.string().trim().min(1).max(64).describe("The binding to move to, such as SHARD_1."),
});
export type MoveInput = z.infer<typeof MoveInput>;

export const RebalancePlan = z
  .object({
    moves: z.array(
      z.object({
        tenant_id: TenantId,
        from: z.string(),
        to: z.string(),
        estimated_bytes: z.number().int(),
      }),
    ),
    unresolved: z
      .array(z.string())
      .describe("Shards that these moves would not bring under 60%, for want of room elsewhere."),
    too_large: z
      .array(
        z.object({ tenant_id: TenantId, shard: z.string(), estimated_bytes: z.number().int() }),
      )
      .describe("Tenants that would fill 60% of any shard alone. Their neighbours are moved out."),
  })
  .meta({ id: "RebalancePlan" });
export type RebalancePlan = z.infer<typeof RebalancePlan>;
