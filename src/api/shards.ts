import { pageOf } from "../contract/common.js";
import { TenantId } from "../contract/ids.js";
import { Job } from "../contract/jobs.js";
import { MoveInput, RebalancePlan, ShardSummary } from "../contract/shards.js";
import { listShards, moveTenant, planRebalance } from "../features/sharding/moves.js";
import { ADMIN_READ, ADMIN_WRITE, byId, platformRoute, type Route } from "./route.js";

export const shardRoutes: Route[] = [
  platformRoute(
    {
      ...ADMIN_READ,
      name: "listShards",
      path: "/v1/admin/shards",
      summary: "List the databases, with their sizes",
      result: pageOf(ShardSummary),
    },
    async (rt) => ({ data: await listShards(rt), has_more: false }),
  ),
  platformRoute(
    {
      ...ADMIN_WRITE,
      name: "moveTenant",
      path: "/v1/tenants/{id}/move",
      params: byId(TenantId),
      summary: "Move a tenant to another shard",
      description: "It works on meanwhile. At the end its writes get 503 for a few seconds.",
      body: MoveInput,
      status: 202,
      result: Job,
    },
    (rt, { params, body }) => moveTenant(rt, params.id, body.shard),
  ),
  platformRoute(
    {
      ...ADMIN_READ,
      name: "planRebalance",
      path: "/v1/admin/rebalance",
      summary: "Plan the moves that bring each filling shard under 60%",
      description: "The sizes are estimates. Nothing is moved.",
      result: RebalancePlan,
    },
    (rt) => planRebalance(rt),
  ),
];
