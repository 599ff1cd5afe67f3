import type { Deleted, Page } from "../../contract/common.js";
import { type KeyId, newId } from "../../contract/ids.js";
import type { CreatedKey, Key, KeyInput, KeyQuery } from "../../contract/keys.js";
import { fieldProblem, notFound, say } from "../../contract/problem.js";
import { sha256Hex } from "../../lib/bytes.js";
import { iso } from "../../lib/time.js";
import { mapPage } from "../../platform/d1/paging.js";
import { findTenant } from "../../platform/d1/tenants.js";
import type { Runtime } from "../../platform/runtime.js";
import { newToken } from "../../platform/security/tokens.js";
import type { KeyRow } from "../../platform/tables/index.js";
import { auditedDirectory, changesBetween } from "../audit/audit.js";
import { assertReaches, authorize, type Caller, existsIn, forgetAccess } from "./access.js";
import * as store from "./keys.sql.js";

function toKey(row: KeyRow): Key {
  return {
    id: row.id,
    kind: row.tenantId ? "tenant" : "platform",
    tenant_id: row.tenantId,
    environment: row.environment,
    scopes: row.scopes,
    name: row.name,
    last4: row.last4,
    created_at: iso(row.createdAt),
  };
}

export async function createKey(rt: Runtime, caller: Caller, input: KeyInput): Promise<CreatedKey> {
  const { environment, scopes, name, tenant_id: tenantId } = input;
  if (tenantId) assertReaches(caller, tenantId, "tenant_id");
  else authorize(caller, "admin");
  if (caller.environment && caller.environment !== environment) {
    throw fieldProblem("forbidden", "environment", say.issuesOnly(caller.environment));
  }
  const tenant = tenantId && (await findTenant(rt.directory, tenantId));
  if (tenant && !existsIn(tenant, environment))
    throw fieldProblem("not_found", "tenant_id", say.noTenantIn(environment));
  const secret = newToken(`hk_${environment}_sec_`);
  const id = newId("key");
  const changes = changesBetween({}, { scopes, name });
  const directory = auditedDirectory({ ...rt, tenantId, environment }, "key.created", id, changes);
  const row = await store.insertKey(directory, {
    id,
    hash: await sha256Hex(secret),
    last4: secret.slice(-4),
    tenantId: tenantId || null,
    environment,
    scopes: [...new Set(scopes)],
    name,
    createdAt: Date.now(),
  });
  if (!row) throw fieldProblem("not_found", "tenant_id", say.createTenantFirst);
  return { ...toKey(row), secret };
}

export async function listKeys(rt: Runtime, caller: Caller, query: KeyQuery): Promise<Page<Key>> {
  return mapPage(await store.listKeys(rt.directory, caller.environment, query), toKey);
}

/** Returns undefined once the key is revoked. */
export async function findKey(rt: Runtime, id: KeyId): Promise<Key | undefined> {
  const row = await store.findKey(rt.directory, { id });
  return row && toKey(row);
}

export async function revokeKey(rt: Runtime, caller: Caller, id: KeyId): Promise<Deleted> {
  const { tenantId, environment } = (await store.findKey(rt.directory, { id })) ?? {};
  const directory = auditedDirectory({ ...rt, tenantId, environment }, "key.revoked", id);
  if (!(await store.revokeKey(directory, caller.environment, id))) throw notFound("key");
  forgetAccess();
  return { id, deleted: true };
}

/** The result includes revoked keys. */
export async function keysById(rt: Runtime, ids: string[]): Promise<Key[]> {
  return ids.length > 0 ? (await store.findKeys(rt.directory, ids)).map(toKey) : [];
}
