import type { EndpointId } from "../../contract/ids.js";
import { fieldProblem, type Problem, say } from "../../contract/problem.js";
import type { TenantContext } from "../../platform/runtime.js";
import { askEveryShard } from "../../platform/shards.js";
import { hasEndpoint } from "./endpoints.sql.js";
import { claimEndpointId } from "./ids.sql.js";

export function idTaken(): Problem {
  return fieldProblem("conflict", "id", say.endpointIdTaken);
}

/** Reserves an id that the caller chose, and throws if it is claimed or used in any shard. */
export async function reserveEndpointId(ctx: TenantContext, id: EndpointId): Promise<void> {
  if (!(await claimEndpointId(ctx.directory, id, ctx.tenant.seq))) throw idTaken();
  if ((await askEveryShard(ctx, (shard) => hasEndpoint(shard, id))).includes(true)) throw idTaken();
}
