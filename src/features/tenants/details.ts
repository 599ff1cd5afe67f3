import { Environment, type Page } from "../../contract/common.js";
import type { TenantId } from "../../contract/ids.js";
import type { Policy, Tenant, TenantInput, TenantQuery } from "../../contract/tenants.js";
import { shardFor } from "../../platform/d1/databases.js";
import { mapPage } from "../../platform/d1/paging.js";
import { findTenant, findTenants } from "../../platform/d1/tenants.js";
import { type Runtime, requireTenant } from "../../platform/runtime.js";
import { answerOrNone } from "../../platform/shards.js";
import type { TenantRow } from "../../platform/tables/index.js";
import { rulesOf } from "../../profiles/index.js";
import { existsIn } from "../access/access.js";
import { countKeys } from "../access/keys.sql.js";
import { assertArchiveFits } from "./archive-policy.js";
import { countPausedTenants, listTenants } from "./directory.sql.js";
import { countHoldings, type Holdings, hasLiveData } from "./shard.sql.js";
import { settingsAfter, toTenant } from "./tenants.js";

/* These functions give the operator's pages the details of a tenant that the API leaves out. */

export interface TenantDetails extends Tenant {
  /** A single-environment tenant has only one. */
  environments: Environment[];
  uid: string | null;
  overrides: Partial<Policy>;
  /** This is the policy of the tenant's profile, with no overrides. */
  defaults: Policy;
}

function toDetails(rt: Runtime, row: TenantRow): TenantDetails {
  return {
    ...toTenant(rt, row),
    environments: Environment.options.filter((environment) => existsIn(row, environment)),
    uid: row.uid,
    overrides: row.policy,
    defaults: rulesOf({ profile: row.profile, policy: {} }).policy,
  };
}

export async function findTenantDetails(
  rt: Runtime,
  id: TenantId,
): Promise<TenantDetails | undefined> {
  const row = await findTenant(rt.directory, id);
  return row && toDetails(rt, row);
}

export async function listTenantDetails(
  rt: Runtime,
  query: TenantQuery,
): Promise<Page<TenantDetails>> {
  return mapPage(await listTenants(rt.directory, query, null), (row) => toDetails(rt, row));
}

/** Returns 0 while the directory is down or slow, since the pages that ask must still be shown. */
export async function countPausedOrZero(rt: Runtime): Promise<number> {
  return (await answerOrNone(countPausedTenants(rt.directory))) ?? 0;
}

/** Returns the policy that would be in force after a change, or throws the change's refusal. */
export async function policyAfter(rt: Runtime, id: TenantId, input: TenantInput): Promise<Policy> {
  const current = await requireTenant(rt, id);
  const settings = settingsAfter(current, input);
  assertArchiveFits(rt.env, settings, input, current);
  return rulesOf(settings).policy;
}

interface Footprint extends Holdings {
  keys: number;
  /** This is true if the tenant has a live endpoint or event. */
  isLive: boolean;
}

/** Returns what changing or deleting a tenant would touch. */
export async function footprintOf(rt: Runtime, tenant: Tenant): Promise<Footprint> {
  const shard = await shardFor(rt.env, tenant);
  const [holdings, isLive, keys] = await Promise.all([
    countHoldings(shard, tenant.id),
    hasLiveData(shard, tenant.id),
    countKeys(rt.directory, tenant.id),
  ]);
  return { ...holdings, isLive, keys };
}

/** This maps ids to names, for the tenants that exist and have a name. */
export type TenantNames = Map<string, string>;

export async function tenantNamesOf(
  rt: Runtime,
  ids: (string | null | undefined)[],
): Promise<TenantNames> {
  const wanted = [...new Set(ids.filter(Boolean))] as TenantId[];
  const rows = wanted.length > 0 ? await findTenants(rt.directory, wanted) : [];
  return new Map(rows.flatMap(({ id, name }) => (name ? [[id, name]] : [])));
}

export async function tenantExists(rt: Runtime, id: TenantId): Promise<boolean> {
  return (await findTenants(rt.directory, [id])).length > 0;
}
