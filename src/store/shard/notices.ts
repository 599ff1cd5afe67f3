import { type SQL, sql } from "drizzle-orm";
import type { EventId } from "../../contract/ids.js";
import { newId } from "../../contract/ids.js";
import type { Notice } from "../../contract/notices.js";
import { OPERATOR } from "../../contract/tenants.js";
import { utf8 } from "../../lib/bytes.js";
import { standard } from "../../profiles/standard.js";
import { insertStatements, type NewEvent } from "./publishing.js";

/** The first migration creates this tenant, and nothing can change it. */
const OPERATOR_TENANT = { seq: 1, profile: "standard" } as const;

function noticeEvent(id: EventId, { type, environment, data }: Notice): NewEvent {
  const createdAt = standard.formatTime(Date.now());
  const body = standard.render({ id, type, createdAt, environment, data: JSON.stringify(data) });
  return {
    tenant: OPERATOR_TENANT,
    tenantId: OPERATOR,
    environment,
    id,
    type,
    reference: data.tenant_id,
    namedBy: null,
    idempotencyKey: null,
    fingerprint: null,
    createdAt,
    body,
    size: utf8(body).length,
  };
}

/** The condition under which a notice is still news, and the change that it reports. */
function meaningOf(notice: Notice): { guard: SQL; change?: SQL } {
  const endpointId = notice.data.endpoint_id;
  if (notice.type === "delivery.exhausted") {
    return {
      guard: sql`EXISTS (SELECT 1 FROM deliveries WHERE id = ${notice.data.delivery_id}
        AND revision = ${notice.revision} AND attempt_count < ${notice.attempt})`,
    };
  }
  const warning = notice.type === "endpoint.failing";
  const target = sql`id = ${endpointId} AND streak_epoch = ${notice.epoch} AND status = 'enabled'
    ${warning ? sql`AND NOT warned` : sql``}`;
  const set = warning
    ? sql`warned = true`
    : sql`status = 'disabled', disabled_reason = ${notice.data.reason}, disabled_at = ${Date.now()}`;
  return {
    guard: sql`EXISTS (SELECT 1 FROM endpoints WHERE ${target})`,
    change: sql`UPDATE endpoints SET ${set} WHERE ${target}`,
  };
}

/**
 * Stores a notice's event and mail in the transaction that makes it true, so neither can be lost
 * or doubled. They go ahead of the outcomes. The statement with the operator's deliveries is named.
 */
export function recordNotice(notice: Notice, byMail: boolean): { all: SQL[]; deliveries?: SQL } {
  const { guard, change } = meaningOf(notice);
  const tenantId = notice.data.tenant_id;
  if (tenantId === OPERATOR) return { all: change ? [change] : [] };

  const id = newId("evt");
  const [event, deliveries] = insertStatements([noticeEvent(id, notice)], { guard });
  const mail = sql`INSERT INTO owed_mail (id, tenant_id, environment, notice, due_at)
    SELECT ${id}, id, ${notice.environment}, ${JSON.stringify(notice)}, ${Date.now()}
    FROM tenants WHERE id = ${tenantId} AND contact_email IS NOT NULL AND ${guard}`;
  if (!change) return { all: [event, deliveries], deliveries };
  return { all: [event, deliveries, ...(byMail ? [mail] : []), change], deliveries };
}
