import type { Page, PageQuery } from "../contract/common.js";
import type { TenantId } from "../contract/ids.js";
import { fieldProblem, notFound, Problem } from "../contract/problem.js";
import {
  type EncryptionStatus,
  NewTenantId,
  OPERATOR,
  type ProfileName,
  type Tenant,
  type TenantInput,
} from "../contract/tenants.js";
import { refreshDispatcher } from "../dispatch/stubs.js";
import { defaultProfile } from "../env.js";
import { iso } from "../lib/time.js";
import { PROFILES, rulesOf } from "../profiles/index.js";
import { liveSecrets } from "../profiles/signing.js";
import { tagOf, unseal } from "../security/vault.js";
import { openShard, shardFor } from "../store/databases.js";
import * as store from "../store/directory/tenants.js";
import { mapPage } from "../store/paging.js";
import type { EndpointRow, TenantRow } from "../store/schema.js";
import { isDeleted } from "../store/shard/endpoint-states.js";
import { endpointsOfTenant } from "../store/shard/endpoints.js";
import { countNotSealedWith } from "../store/shard/sealed-values.js";
import { saveTenant } from "../store/shard/tenant-settings.js";
import { forgetAccess } from "./access.js";
import type { Runtime } from "./context.js";

function toTenant({ env }: Runtime, row: TenantRow): Tenant {
  return {
    id: row.id,
    name: row.name,
    contact_email: row.contactEmail,
    locale: row.locale,
    profile: row.profile,
    policy: rulesOf(row).policy,
    notifications: row.contactEmail && env.EMAIL_FROM ? "email" : "none",
    status: row.status,
    created_at: iso(row.createdAt),
  };
}

export async function getTenant(rt: Runtime, id: TenantId): Promise<Tenant> {
  const [row] = await store.findTenants(rt.directory, [id]);
  if (!row) throw notFound("tenant");
  return toTenant(rt, row);
}

export async function tenantExists(rt: Runtime, id: TenantId): Promise<boolean> {
  return (await store.findTenants(rt.directory, [id])).length > 0;
}

export async function listTenants(rt: Runtime, query: PageQuery): Promise<Page<Tenant>> {
  return mapPage(await store.listTenants(rt.directory, query), (row) => toTenant(rt, row));
}

function assertNotBuiltIn(id: TenantId): void {
  if (id === OPERATOR)
    throw fieldProblem("invalid_request", "id", `${OPERATOR} is built in and fixed`);
}

async function assertSecretsSuit(
  rt: Runtime,
  rows: EndpointRow[],
  name: ProfileName,
): Promise<void> {
  const { scheme } = PROFILES[name];
  for (const endpoint of rows) {
    for (const { sealed } of liveSecrets(endpoint.secrets)) {
      if (scheme.keyOf(await unseal(rt.env, endpoint.id, sealed))) continue;
      const detail = `a secret of ${endpoint.id} ${scheme.secretRule}; rotate it and finish the rotation first`;
      throw fieldProblem("conflict", "profile", detail);
    }
  }
}

async function refreshAll({ env }: Runtime, rows: EndpointRow[]): Promise<void> {
  const live = rows.filter((endpoint) => !isDeleted(endpoint));
  await Promise.all(live.map((endpoint) => refreshDispatcher(env, endpoint.id)));
}

export async function putTenant(rt: Runtime, id: TenantId, input: TenantInput): Promise<Tenant> {
  assertNotBuiltIn(id);
  const issue = NewTenantId.safeParse(id).error?.issues[0];
  if (issue) throw fieldProblem("invalid_request", "id", issue.message);

  const shard = await shardFor(rt.env, { tenantId: id });
  const endpoints = input.profile || input.policy ? await endpointsOfTenant(shard, id) : [];
  if (input.profile) await assertSecretsSuit(rt, endpoints, input.profile);
  const stored = await saveTenant(shard, {
    id,
    input,
    defaultProfile: defaultProfile(rt.env),
    checkedVersions: endpoints.reduce((sum, endpoint) => sum + endpoint.version, 0),
  });
  const tenant = await getTenant(rt, id);
  if (tenant.status === "deleting") {
    throw new Problem(
      "conflict",
      "This tenant is being deleted. Its id is free once that is done.",
    );
  }
  if (!stored) {
    const detail = "can't change while deliveries are pending; wait for them or cancel them";
    throw fieldProblem("conflict", "profile", detail);
  }
  await refreshAll(rt, endpoints);
  return tenant;
}

/** Stops access and sending at once. Cron erases the data. */
export async function deleteTenant(rt: Runtime, id: TenantId): Promise<Tenant> {
  assertNotBuiltIn(id);
  const tenant = await getTenant(rt, id);
  await store.markTenantDeleting(rt.directory, id);
  forgetAccess();
  await refreshAll(rt, await endpointsOfTenant(await shardFor(rt.env, { tenantId: id }), id));
  return { ...tenant, status: "deleting" };
}

export async function encryptionStatus({ env }: Runtime): Promise<EncryptionStatus> {
  return {
    previous_key_set: Boolean(env.SECRETS_KEY_PREVIOUS),
    remaining: await countNotSealedWith(await openShard(env), await tagOf(env.SECRETS_KEY)),
  };
}
