import type { Environment } from "../contract/common.js";
import { OPERATOR } from "../contract/tenants.js";
import { utf8 } from "../lib/bytes.js";
import { standard } from "../profiles/standard.js";
import type { NewEvent } from "../store/publishing.js";

interface About<Type, Data> {
  type: Type;
  environment: Environment;
  data: { tenant_id: string; endpoint_id: string; url: string } & Data;
}

/** `epoch` names the streak that the notice is about. */
export type EndpointNotice = { epoch: number } & (
  | About<"endpoint.failing", { failing_since: string; disable_at: string }>
  | About<"endpoint.disabled", { reason: "failing" | "gone" }>
);

export type Notice =
  | EndpointNotice
  | (About<"delivery.exhausted", { delivery_id: string; event_id: string }> & {
      revision: number;
      attempt: number;
    });

export const NOTICE_TYPES: Record<Notice["type"], string> = {
  "endpoint.failing": "An endpoint is half-way to being disabled.",
  "endpoint.disabled": "Recado disabled an endpoint.",
  "delivery.exhausted": "A delivery used up its retries.",
};

/** The first migration creates this tenant, and nothing can change it. */
const OPERATOR_TENANT = { seq: 1, profile: "standard" } as const;

export function noticeEvent(id: string, { type, environment, data }: Notice): NewEvent {
  const createdAt = standard.formatTime(Date.now());
  const body = standard.render({ id, type, createdAt, environment, data: JSON.stringify(data) });
  return {
    tenant: OPERATOR_TENANT,
    tenantId: OPERATOR,
    environment,
    id,
    type,
    reference: data.tenant_id,
    idempotencyKey: null,
    fingerprint: null,
    createdAt,
    body,
    size: utf8(body).length,
  };
}
