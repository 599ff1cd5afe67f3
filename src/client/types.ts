import type { z } from "zod";
import type * as deliveries from "../contract/deliveries.js";
import type * as endpoints from "../contract/endpoints.js";
import type * as events from "../contract/events.js";
import type * as keys from "../contract/keys.js";
import type * as stats from "../contract/stats.js";

/* Every type here is derived from the schemas that the API validates with. */

export type { Deleted, Environment, FieldError, Page } from "../contract/common.js";
export type { Attempt, Delivery, Recovery } from "../contract/deliveries.js";
export type {
  AdminEndpoint,
  CreatedEndpoint,
  Endpoint,
  EndpointInput,
  EndpointPatch,
  Inspection,
  SigningSecret,
} from "../contract/endpoints.js";
export type { EventBody, EventType, EventTypeInput, Published } from "../contract/events.js";
export type { CreatedKey, Key } from "../contract/keys.js";
export type { PortalLink, PortalLinkInput } from "../contract/portal.js";
export type { Stats } from "../contract/stats.js";
export type { EncryptionStatus, Tenant, TenantInput } from "../contract/tenants.js";

/** `data` is any object, or else `raw_data` is its JSON text, which is sent exactly as written. */
type WithData<Input> = Omit<Input, "data"> &
  ({ data: object; raw_data?: never } | { raw_data: string; data?: never });

export type EventInput = WithData<events.EventInput> & { idempotency_key?: string };
export type BatchItem = WithData<events.BatchItem>;

export type PageQuery = { limit?: number; starting_after?: string };
export type EventQuery = z.input<typeof events.EventQuery>;
export type DeliveryQuery = z.input<typeof deliveries.DeliveryQuery>;
export type RecoverInput = z.input<typeof deliveries.RecoverInput>;
export type RotateInput = z.input<typeof endpoints.RotateInput>;
export type EnableInput = z.input<typeof endpoints.EnableInput>;
export type AdminEndpointQuery = z.input<typeof endpoints.AdminEndpointQuery>;
export type KeyInput = z.input<typeof keys.KeyInput>;
export type KeyQuery = z.input<typeof keys.KeyQuery>;
export type StatsQuery = z.input<typeof stats.StatsQuery>;
