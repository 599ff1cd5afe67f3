import { and, eq, type SQL, sql } from "drizzle-orm";
import { Environment } from "../../contract/common.js";
import type { TenantId } from "../../contract/ids.js";
import type { ProfileName, TenantInput } from "../../contract/tenants.js";
import type { Shard } from "../databases.js";
import { jsonEach } from "../db.js";
import { type TenantRow, tenants } from "../schema.js";
import { IS_PENDING } from "./delivery-states.js";

/* A shard keeps its tenants' settings, so that its SQL can refuse a write made under old ones. */

/** True while the tenant is the one that was read: not deleted, made anew or given another profile. */
export function tenantUnchanged(tenant: TenantRow): SQL {
  return sql`EXISTS (SELECT 1 FROM tenants
    WHERE seq = ${tenant.seq} AND profile = ${tenant.profile} AND status = 'active')`;
}

export interface TenantChange {
  id: TenantId;
  input: TenantInput;
  defaultProfile: ProfileName;
  /** The sum of its endpoints' versions when their secrets were checked against a new profile. */
  checkedVersions: number;
}

/** False if the tenant is being deleted, or its profile can't change now. */
export async function saveTenant(shard: Shard, change: TenantChange): Promise<boolean> {
  const { id, input } = change;
  const policy = JSON.stringify(input.policy ?? {});
  const fields = { name: input.name, contactEmail: input.contact_email, locale: input.locale };
  const profileMayChange = sql`(
    (SELECT total(version) FROM endpoints WHERE tenant_id = ${id}) = ${change.checkedVersions}
    AND NOT EXISTS (
      SELECT 1 FROM endpoints ep CROSS JOIN deliveries d
      WHERE ep.tenant_id = ${id} AND d.endpoint_id = ep.id AND ${IS_PENDING}))`;
  const [stored] = await shard.batch<[unknown[]]>([
    shard.orm
      .insert(tenants)
      .values({
        id,
        ...fields,
        locale: input.locale ?? "en",
        profile: input.profile ?? change.defaultProfile,
        policy: sql`json_patch('{}', ${policy})`,
        createdAt: Date.now(),
      })
      .onConflictDoUpdate({
        target: tenants.id,
        set: { ...fields, profile: input.profile, policy: sql`json_patch(policy, ${policy})` },
        setWhere: and(
          eq(tenants.status, "active"),
          input.profile && sql`(profile = ${input.profile} OR ${profileMayChange})`,
        ),
      })
      .returning({ id: tenants.id }),
    // The retention period may have changed, so its next pass is due at once.
    sql`INSERT INTO retention (tenant_id, environment)
      SELECT ${id}, value FROM ${jsonEach(Environment.options)} WHERE true
      ON CONFLICT DO UPDATE SET due_at = 0`,
  ]);
  return stored.length > 0;
}
