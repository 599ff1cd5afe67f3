import { eq, sql } from "drizzle-orm";
import type { TenantId } from "../../contract/ids.js";
import type { EndpointNotice, Notice } from "../../contract/notices.js";
import type { Locale } from "../../contract/tenants.js";
import { HOUR, MINUTE } from "../../lib/time.js";
import type { Shard } from "../../platform/d1/databases.js";
import { andIf } from "../../platform/d1/db.js";
import { isWritableIn } from "../../platform/d1/placement.js";
import { owedMail } from "../../platform/tables/index.js";

export interface OwedMail {
  id: string;
  notice: EndpointNotice;
  tries: number;
  /** The address is null if the tenant no longer has one. */
  to: string | null;
  locale: Locale;
}

/**
 * Format 2's code would word a notice that it doesn't know as "your endpoint was disabled". With the data
 * under another name it fails instead, and leaves the mail for this code.
 */
export function toStoredMail(notice: Notice): string {
  const { data, ...rest } = notice;
  return JSON.stringify(notice.type === "endpoint.behind" ? { ...rest, about: data } : notice);
}

function fromStoredMail(json: string): EndpointNotice {
  const { about, ...rest } = JSON.parse(json);
  return { data: about, ...rest };
}

/** Claims mail that is due by setting its next try, so that no one else sends it meanwhile. */
export async function claimMail(
  shard: Shard,
  limit: number,
  tenantId?: TenantId,
): Promise<OwedMail[]> {
  const now = Date.now();
  const ofTenant = sql`FROM tenants WHERE tenants.id = tenant_id AND status = 'active'`;
  const rows = await shard.all<Omit<OwedMail, "notice"> & { notice: string }>(sql`
    UPDATE owed_mail SET tries = tries + 1, due_at = ${now} + min(${MINUTE} << min(tries, 6), ${HOUR})
    WHERE id IN (SELECT id FROM owed_mail WHERE due_at <= ${now} AND ${isWritableIn(shard, sql`owed_mail.tenant_id`)}
      ${andIf(tenantId, sql`tenant_id = ${tenantId}`)} ORDER BY due_at LIMIT ${limit})
    RETURNING id, notice, tries,
      (SELECT contact_email ${ofTenant}) AS "to", (SELECT locale ${ofTenant}) AS locale`);
  return rows.map((row) => ({ ...row, notice: fromStoredMail(row.notice) }));
}

export async function forgetMail(shard: Shard, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  await shard.batch(ids.map((id) => shard.orm.delete(owedMail).where(eq(owedMail.id, id))));
}
