import { Environment, type Page } from "../../contract/common.js";
import type { TenantId } from "../../contract/ids.js";
import type { Policy, Tenant, TenantInput, TenantQuery } from "../../contract/tenants.js";
import { shardFor } from "../../platform/d1/databases.js";
import { mapPage } from "../../platform/d1/paging.js";
import { findTenant, findTenants } from "../../platform/d1/tenants.js";
import type { Runtime } from "../../platform/runtime.js";
import { requireTenant } from "../../platform/runtime.js";
import type { TenantRow } from "../../platform/tables/index.js";
import { rulesOf } from "../../profiles/index.js";
import { existsIn } from "../access/access.js";
import { countKeys } from "../access/keys.sql.js";
import { listTenants } from "./directory.sql.js";
import { countHoldings, type Holdings, hasLiveData } from "./shard.sql.js";
import { settingsAfter, toTenant } from "./tenants.js";

/* What the operator's pages tell of a tenant, beyond what the API does. */

export interface TenantDetails extends Tenant {
  /** Only one, for a confined tenant. */
  environments: Environment[];
  uid: string | null;
  overrides: Partial<Policy>;
  /** Its profile's policy, with no override. */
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

/** The policy that would be in force after a change. */
export async function policyAfter(rt: Runtime, id: TenantId, input: TenantInput): Promise<Policy> {
  return rulesOf(settingsAfter(await requireTenant(rt, id), input)).policy;
}

export interface Footprint extends Holdings {
  keys: number;
  /** Whether it has a live endpoint or event. */
  isLive: boolean;
}

/** What changing or deleting a tenant would touch. */
export async function footprintOf(rt: Runtime, tenant: Tenant): Promise<Footprint> {
  const shard = await shardFor(rt.env, tenant);
  const [holdings, isLive, keys] = await Promise.all([
    countHoldings(shard, tenant.id),
    hasLiveData(shard, tenant.id),
    countKeys(rt.directory, tenant.id),
  ]);
  return { ...holdings, isLive, keys };
}

/** By id, for those that exist and have a name. */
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
