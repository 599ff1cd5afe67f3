import type { Environment } from "./common.js";
import type { DeliveryId, EndpointId, EventId, TenantId } from "./ids.js";

interface About<Type, Data> {
  type: Type;
  environment: Environment;
  data: { tenant_id: TenantId; endpoint_id: EndpointId; url: string } & Data;
}

/** `epoch` names the streak that the notice is about. */
export type EndpointNotice = { epoch: number } & (
  | About<"endpoint.failing", { failing_since: string; disable_at: string }>
  | About<"endpoint.disabled", { reason: "failing" | "gone" }>
);

export type Notice =
  | EndpointNotice
  | (About<"delivery.exhausted", { delivery_id: DeliveryId; event_id: EventId }> & {
      revision: number;
      attempt: number;
    });

/** The one notice that is about a shard, and no tenant. */
export interface StorageNotice {
  type: "storage.filling";
  environment: Environment;
  data: { shard: string; size_bytes: number; limit_bytes: number; tenant_id?: never };
}

export const NOTICE_TYPES: Record<(Notice | StorageNotice)["type"], string> = {
  "endpoint.failing": "An endpoint is half-way to being disabled.",
  "endpoint.disabled": "Recado disabled an endpoint.",
  "delivery.exhausted": "A delivery used up its retries.",
  "storage.filling": "A database has reached 70% of its limit.",
};
