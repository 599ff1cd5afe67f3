import type { Environment, Page } from "../../contract/common.js";
import type { AdminEndpoint } from "../../contract/endpoints.js";
import { openShard, type Shard } from "../../platform/d1/databases.js";
import { toPage } from "../../platform/d1/paging.js";
import { findTenants } from "../../platform/d1/tenants.js";
import type { Runtime } from "../../platform/runtime.js";
import { answerOrNone, listShardNamesInUse } from "../../platform/shards.js";
import { listEndpointsAcrossTenants } from "../endpoints/endpoints.js";
import { countEndpointsAcrossTenants, type EndpointState } from "../endpoints/endpoints.sql.js";

const PAGE_SIZE = 50;

const STATES = {
  failing: { status: "enabled", failing: "true" },
  behind: { status: "enabled", behind: "true" },
  disabled: { status: "disabled" },
} satisfies Record<string, EndpointState>;
export type IncidentKind = keyof typeof STATES;
export const INCIDENT_KINDS = Object.keys(STATES) as IncidentKind[];

export interface Incident {
  /** The id is the list's cursor, made of the environment and the endpoint's id. */
  id: string;
  endpoint: AdminEndpoint;
  isTenantActive: boolean;
}

export interface Incidents extends Page<Incident> {
  totals: Record<Environment, number>;
  /** These shards didn't answer, so their endpoints are left out. */
  missing: string[];
}

async function countByShard(
  rt: Runtime,
  state: EndpointState,
): Promise<Pick<Incidents, "totals" | "missing"> & { shards: Shard[] }> {
  const names = await listShardNamesInUse(rt);
  const answers = await Promise.all(
    names.map((name) => {
      const counting = openShard(rt.env, name).then(async (shard) => ({
        shard,
        counts: await countEndpointsAcrossTenants(shard, state),
      }));
      // With one database there is nothing else to show, so its failure fails the page.
      return names.length === 1 ? counting : answerOrNone(counting);
    }),
  );
  const totals = { live: 0, test: 0 };
  for (const { environment, count } of answers.flatMap((answer) => answer?.counts ?? []))
    totals[environment] += count;
  return {
    totals,
    shards: answers.flatMap((answer) => answer?.shard ?? []),
    missing: names.filter((_, index) => !answers[index]),
  };
}

/** Lists every tenant's endpoints in one kind of trouble: the live ones, and then the test ones. */
export async function listIncidents(
  rt: Runtime,
  kind: IncidentKind,
  startingAfter?: string,
): Promise<Incidents> {
  const { shards, totals, missing } = await countByShard(rt, STATES[kind]);
  const [reached, afterId] = startingAfter?.split(":") ?? [];
  const found: AdminEndpoint[] = [];
  const environments: Environment[] = reached === "test" ? ["test"] : ["live", "test"];
  for (const environment of environments) {
    const limit = PAGE_SIZE + 1 - found.length;
    if (limit === 0) break;
    const starting_after = environment === reached ? afterId : undefined;
    const query = { ...STATES[kind], environment, limit, starting_after };
    found.push(...(await listEndpointsAcrossTenants(rt, query, shards)).data);
  }
  const tenantIds = found.map(({ tenant_id }) => tenant_id);
  const tenants = await findTenants(rt.directory, tenantIds);
  const activeTenants = tenants.filter(({ status }) => status === "active");
  const incidents = found.map((endpoint) => ({
    id: `${endpoint.environment}:${endpoint.id}`,
    endpoint,
    isTenantActive: activeTenants.some(({ id }) => id === endpoint.tenant_id),
  }));
  return { ...toPage(incidents, PAGE_SIZE), totals, missing };
}
