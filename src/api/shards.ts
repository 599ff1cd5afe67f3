import { pageOf } from "../contract/common.js";
import { JobId, TenantId } from "../contract/ids.js";
import { Job } from "../contract/jobs.js";
import { MoveInput, RebalancePlan, ShardSummary } from "../contract/shards.js";
import { getJob } from "../features/jobs/jobs.js";
import { listShards, moveTenant, planRebalance } from "../features/sharding/moves.js";
import { byId, platformRoute, type Route } from "./route.js";

export const shardRoutes: Route[] = [
  platformRoute(
    {
      name: "listShards",
      method: "get",
      path: "/v1/admin/shards",
      summary: "List the databases, with their sizes",
      needs: "admin",
      result: pageOf(ShardSummary),
    },
    async (rt) => ({ data: await listShards(rt), has_more: false }),
  ),
  platformRoute(
    {
      name: "moveTenant",
      method: "post",
      path: "/v1/tenants/{id}/move",
      params: byId(TenantId),
      summary: "Move a tenant to another shard",
      description: "It works on meanwhile. At the end its writes get 503 for a few seconds.",
      needs: "admin",
      body: MoveInput,
      status: 202,
      result: Job,
    },
    (rt, { params, body }) => moveTenant(rt, params.id, body.shard),
  ),
  platformRoute(
    {
      name: "planRebalance",
      method: "get",
      path: "/v1/admin/rebalance",
      summary: "Plan the moves that bring each filling shard under 60%",
      description: "The sizes are estimates. Nothing is moved.",
      needs: "admin",
      result: RebalancePlan,
    },
    (rt) => planRebalance(rt),
  ),
];

export const jobRoutes: Route[] = [
  platformRoute(
    {
      name: "getJob",
      method: "get",
      path: "/v1/jobs/{id}",
      params: byId(JobId),
      summary: "Follow a job",
      description: "The admin sees every job, and an account those that it started.",
      needs: "any",
      result: Job,
    },
    (rt, { params, caller }) => getJob(rt, caller, params.id),
  ),
];
