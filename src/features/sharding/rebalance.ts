import type { TenantId } from "../../contract/ids.js";
import { FIRST_SHARD, type RebalancePlan } from "../../contract/shards.js";

/** This share of the limit is far enough below the warning at 70% that a shard isn't soon filling again. */
const GOAL = 0.6;

export interface ShardLoad {
  name: string;
  size: number;
  isFilling: boolean;
  /** Estimates each tenant's bytes. A tenant that is too small to be measured has 0. */
  tenants: Map<TenantId, number>;
}

/** Plans the moves that bring each filling shard under the goal, and take no other shard over it. */
export function planMoves(shards: ShardLoad[], limit: number): RebalancePlan {
  const plan: RebalancePlan = { moves: [], unresolved: [], too_large: [] };
  const goal = limit * GOAL;
  const receivers = shards
    .filter((shard) => !shard.isFilling)
    .map(({ name, size }) => ({ name, size }));
  /** Returns the emptiest shard with room, which is `DB` only if no other has room. */
  const receiverFor = (bytes: number): (typeof receivers)[number] | undefined =>
    receivers
      .filter(({ size }) => size + bytes < goal)
      .sort(
        (a, b) =>
          Number(a.name === FIRST_SHARD) - Number(b.name === FIRST_SHARD) || a.size - b.size,
      )[0];

  for (const shard of shards.filter(({ isFilling }) => isFilling).sort((a, b) => b.size - a.size)) {
    let excess = shard.size - goal;
    let tenants = [...shard.tenants].sort((a, b) => b[1] - a[1]);
    const tooLarge = tenants.filter(([, bytes]) => bytes >= goal);
    for (const [tenant_id, estimated_bytes] of tooLarge)
      plan.too_large.push({ tenant_id, shard: shard.name, estimated_bytes });
    // Moving a tiny tenant frees nothing, but saves it from a shard that is bound to fill up.
    if (tooLarge.length === 0) tenants = tenants.filter(([, bytes]) => bytes > 0);
    while (excess >= 0) {
      tenants = tenants.filter(([, bytes]) => receiverFor(bytes));
      // To keep the copying short, take the smallest tenant that is enough by itself, or else the largest.
      const chosen = tenants.findLast(([, bytes]) => bytes > excess) ?? tenants[0];
      const receiver = chosen && receiverFor(chosen[1]);
      if (!chosen || !receiver) break;
      const [tenant_id, bytes] = chosen;
      plan.moves.push({ tenant_id, from: shard.name, to: receiver.name, estimated_bytes: bytes });
      tenants = tenants.filter((tenant) => tenant !== chosen);
      receiver.size += bytes;
      excess -= bytes;
    }
    if (excess >= 0) plan.unresolved.push(shard.name);
  }
  return plan;
}
