import { and, desc, eq, lt, ne, type SQL, sql } from "drizzle-orm";
import { Environment, type Page, type PageQuery } from "../contract/common.js";
import { OPERATOR, type ProfileName, type TenantInput } from "../contract/tenants.js";
import { type Db, jsonEach, oneOf } from "./db.js";
import { IS_PENDING } from "./delivery-states.js";
import { findCursor, toPage } from "./paging.js";
import { keys, signIns, type TenantRow, tenants } from "./schema.js";

export function findTenants(db: Db, ids: string[]): Promise<TenantRow[]> {
  return db.orm
    .select()
    .from(tenants)
    .where(sql`${tenants.id} IN ${oneOf(ids)}`);
}

export async function listTenants(db: Db, query: PageQuery): Promise<Page<TenantRow>> {
  const cursor = await findCursor(query.starting_after, (id) => findTenants(db, [id]));
  const rows = await db.orm
    .select()
    .from(tenants)
    .where(and(ne(tenants.id, OPERATOR), cursor && lt(tenants.seq, cursor.seq)))
    .orderBy(desc(tenants.seq))
    .limit(query.limit + 1);
  return toPage(rows, query.limit);
}

/** True while the tenant is the one that was read: not deleted, made anew or given another profile. */
export function tenantUnchanged(tenant: TenantRow): SQL {
  return sql`EXISTS (SELECT 1 FROM tenants
    WHERE seq = ${tenant.seq} AND profile = ${tenant.profile} AND status = 'active')`;
}

export interface TenantChange {
  id: string;
  input: TenantInput;
  defaultProfile: ProfileName;
  /** The sum of its endpoints' versions when their secrets were checked against a new profile. */
  checkedVersions: number;
}

/** False if the tenant is being deleted, or its profile can't change now. */
export async function putTenant(db: Db, change: TenantChange): Promise<boolean> {
  const { id, input } = change;
  const policy = JSON.stringify(input.policy ?? {});
  const fields = { name: input.name, contactEmail: input.contact_email, locale: input.locale };
  const profileMayChange = sql`(
    (SELECT total(version) FROM endpoints WHERE tenant_id = ${id}) = ${change.checkedVersions}
    AND NOT EXISTS (
      SELECT 1 FROM endpoints ep CROSS JOIN deliveries d
      WHERE ep.tenant_id = ${id} AND d.endpoint_id = ep.id AND ${IS_PENDING}))`;
  const [stored] = await db.batch<[unknown[]]>([
    db.orm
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

export async function markTenantDeleting(db: Db, id: string): Promise<void> {
  await db.batch([
    db.orm.update(tenants).set({ status: "deleting" }).where(eq(tenants.id, id)),
    db.orm.delete(keys).where(eq(keys.tenantId, id)),
    db.orm.delete(signIns).where(eq(signIns.tenantId, id)),
  ]);
}
