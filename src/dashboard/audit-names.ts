import type { AuditEntry } from "../contract/audit.js";
import type { Key } from "../contract/keys.js";
import { keysById } from "../features/access/keys.js";
import { type Subject, subjectsOf } from "../features/audit/audit.js";
import { type TenantNames, tenantNamesOf } from "../features/tenants/details.js";
import type { Runtime, TenantContext } from "../platform/runtime.js";

/** The audit log stores ids. These are the names by which a reader knows the same things. */
export interface AuditNames {
  /** The key is the audit entry's id. */
  subjects: Map<string, Subject>;
  keys: Map<string, Key>;
  tenants: TenantNames;
}

/** An account sees the names of its own keys only, though platform keys also act on it. */
export async function namesIn(
  by: Runtime | TenantContext,
  entries: AuditEntry[],
): Promise<AuditNames> {
  const keyIds = entries.flatMap(({ action, target_id, actor }) => [
    ...(action.startsWith("key.") ? [target_id] : []),
    ...(actor.key_id ? [actor.key_id] : []),
  ]);
  const tenantIds = entries.map(({ tenant_id }) => tenant_id);
  const [subjects, keys, tenants] = await Promise.all([
    subjectsOf(by, entries),
    keysById(by, keyIds),
    tenantNamesOf(by, tenantIds),
  ]);
  const known = keys.filter(({ tenant_id }) => !("tenantId" in by) || tenant_id === by.tenantId);
  return { subjects, keys: new Map(known.map((key) => [key.id, key])), tenants };
}
