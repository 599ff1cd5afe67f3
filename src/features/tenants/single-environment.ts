import type { Environment, Page } from "../../contract/common.js";
import type { TenantId } from "../../contract/ids.js";
import { fieldProblem, notFound, say } from "../../contract/problem.js";
import { OPERATOR, type TenantInput } from "../../contract/tenants.js";
import { ExpiringMap } from "../../lib/expiring-map.js";
import { MINUTE, SECOND } from "../../lib/time.js";
import { shardFor } from "../../platform/d1/databases.js";
import { type CursorQuery, toPage } from "../../platform/d1/paging.js";
import { retryTransient } from "../../platform/d1/retry.js";
import { findTenant } from "../../platform/d1/tenants.js";
import type { Runtime } from "../../platform/runtime.js";
import type { TenantRow } from "../../platform/tables/index.js";
import { assertSingleEnvironment, type Caller, existsIn } from "../access/access.js";
import { auditedDirectory, changesBetween } from "../audit/audit.js";
import { outdateLookups } from "./shard.sql.js";
import * as store from "./single-environment.sql.js";
import { claimTenant, deleteTenant, finishCreating, putTenant } from "./tenants.js";

/*
 * A single-environment tenant is one made through Svix's API. It has a uid in its environment, and that
 * environment's platform keys own it, so they may delete it and read its secrets again.
 */

export type { TenantRow };

/** A platform is a caller that holds a platform key. */
export type PlatformCaller = Caller & { environment: Environment };

/** A look-up gives the tenant that a uid or an id stands for. */
export interface Lookup {
  id: TenantId;
  /** This is set for a cached look-up. A publish's SQL refuses it if the tenant changed after this time. */
  asOf?: number;
}

const REMEMBER_NAME_FOR = 3 * SECOND;
/** A change of uid marks the shard first. If the directory hasn't followed within this time, it has failed. */
const CHANGE_ENDS_WITHIN = MINUTE;
const idsByName = new ExpiringMap<Lookup>(10_000);

export function forgetTenantNames(): void {
  idsByName.clear();
}

/**
 * Finds any active tenant that the platform may reach. The uid is tried first, because a test key can
 * make a tenant with any id, and must not capture what is published to a live uid.
 */
export async function findNamedTenant(
  { directory }: Runtime,
  { environment }: PlatformCaller,
  uidOrId: string,
): Promise<TenantRow | undefined> {
  const tenant = await retryTransient(
    async () =>
      (await store.findTenantByUid(directory, environment, uidOrId)) ??
      findTenant(directory, uidOrId as TenantId),
  );
  const isReached =
    tenant?.status === "active" && tenant.id !== OPERATOR && existsIn(tenant, environment);
  return isReached ? tenant : undefined;
}

/** Finds a tenant through a cache, since publishing can't afford a look-up for each event. */
export async function findCachedTenant(
  rt: Runtime,
  platform: PlatformCaller,
  uidOrId: string,
): Promise<Lookup | undefined> {
  const name = `${platform.environment} ${uidOrId}`;
  const known = idsByName.get(name);
  if (known) return known;
  const askedAt = Date.now();
  const tenant = await findNamedTenant(rt, platform, uidOrId);
  if (!tenant) return undefined;
  // The publish that created the tenant may have failed half-way, or may still be running.
  if (!tenant.isFenced) await finishCreating(rt, tenant);
  const asOf = Math.max(tenant.updatedAt ?? 0, askedAt - CHANGE_ENDS_WITHIN);
  idsByName.set(name, { id: tenant.id, asOf }, askedAt + REMEMBER_NAME_FOR);
  return { id: tenant.id };
}

export async function listEnvironmentTenants(
  rt: Runtime,
  { environment }: PlatformCaller,
  query: CursorQuery,
): Promise<Page<TenantRow>> {
  return toPage(await store.listEnvironmentTenants(rt.directory, environment, query), query.limit);
}

/** Returns the single-environment tenant with this id, or else with this uid, and creates it if there is none. */
export async function findOrCreateEnvironmentTenant(
  rt: Runtime,
  { environment }: PlatformCaller,
  id: TenantId,
  settings: TenantInput,
  labels: store.Labels,
): Promise<{ tenant: TenantRow; wasCreated: boolean }> {
  const find = async (): Promise<TenantRow | undefined> =>
    (await findTenant(rt.directory, id)) ??
    (labels.uid ? store.findTenantByUid(rt.directory, environment, labels.uid) : undefined);
  let tenant = await find();
  let wasCreated = false;
  if (!tenant) {
    wasCreated = await claimTenant(rt, id, settings, { environment, ...labels });
    forgetTenantNames();
    tenant = await find();
  }
  if (tenant?.environment !== environment || tenant.status !== "active")
    throw fieldProblem("conflict", "id", say.tenantIdInUse);
  await finishCreating(rt, tenant);
  return { tenant, wasCreated };
}

/** Fields that are left out keep their values. */
export async function updateEnvironmentTenant(
  rt: Runtime,
  platform: PlatformCaller,
  tenant: TenantRow,
  { name = tenant.name, ...labels }: Partial<store.Labels & Pick<TenantRow, "name">>,
): Promise<TenantRow> {
  assertSingleEnvironment(tenant);
  const { id, uid, metadata } = tenant;
  const after = {
    uid: labels.uid === undefined ? uid : labels.uid,
    metadata: labels.metadata ?? metadata,
  };
  const changes = changesBetween({ uid, metadata }, after);
  // The name is a setting, whose change is stored and audited in the tenant's shard.
  const directory =
    Object.keys(changes).length > 0
      ? auditedDirectory({ ...rt, tenantId: id }, "tenant.updated", id, changes)
      : rt.directory;
  const time =
    after.uid === uid ? Date.now() : await outdateLookups(await shardFor(rt.env, tenant), tenant);
  if (!(await store.saveLabels(directory, tenant, labels, time).finally(forgetTenantNames)))
    throw fieldProblem("conflict", "uid", say.tenantUidTaken);
  if (name !== tenant.name) await putTenant(rt, platform, id, { name });
  const updated = await findTenant(rt.directory, id);
  if (!updated) throw notFound("tenant");
  return updated;
}

export async function deleteEnvironmentTenant(rt: Runtime, tenant: TenantRow): Promise<void> {
  assertSingleEnvironment(tenant);
  await deleteTenant(rt, tenant.id).finally(forgetTenantNames);
}
