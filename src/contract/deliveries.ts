import { z } from "zod";
import { CreatedFilter, PageQuery, Time, TimeInput } from "./common.js";
import { Reference } from "./events.js";
import { DeliveryId, EndpointId, EventId } from "./ids.js";

export const DeliveryStatus = z.enum(["pending", "delivered", "exhausted", "canceled"]);
export type DeliveryStatus = z.infer<typeof DeliveryStatus>;

export const AttemptError = z.enum([
  "http_status",
  "redirect",
  "timeout",
  "connection",
  "dns",
  "blocked_address",
]);
export type AttemptError = z.infer<typeof AttemptError>;

export const Attempt = z.object({
  number: z.number().int(),
  started_at: Time,
  duration_ms: z.number().int(),
  status_code: z.number().int().nullable(),
  error: AttemptError.nullable(),
  response_body: z.string().nullable().describe("The first 1 KiB."),
  error_detail: z.string().optional().describe("The cause, when there was no response."),
});
export type Attempt = z.infer<typeof Attempt>;

export const Delivery = z
  .object({
    id: DeliveryId,
    endpoint_id: EndpointId,
    event_id: EventId,
    event_type: z.string(),
    reference: z.string().nullable(),
    status: DeliveryStatus,
    attempt_count: z.number().int(),
    next_attempt_at: Time.nullable(),
    created_at: Time,
    attempts: z.array(Attempt).describe("The last 20, oldest first."),
  })
  .meta({ id: "Delivery" });
export type Delivery = z.infer<typeof Delivery>;

export const DeliveryQuery = PageQuery.extend({
  endpoint_id: EndpointId.optional(),
  event_id: EventId.optional(),
  status: DeliveryStatus.optional(),
  reference: Reference.optional(),
  ...CreatedFilter,
});
export type DeliveryQuery = z.infer<typeof DeliveryQuery>;

export const RecoverInput = z
  .strictObject({
    since: TimeInput.describe("Inclusive."),
    until: TimeInput.optional().describe("Inclusive. Defaults to now."),
    statuses: z.array(DeliveryStatus).min(1).max(10).default(["exhausted", "canceled"]),
  })
  .refine(({ since, until }) => !(Date.parse(since) > Date.parse(until ?? "")), {
    path: ["until"],
    error: "must not be before since",
  });
export type RecoverInput = z.infer<typeof RecoverInput>;

export const Recovery = z.object({
  endpoint_id: EndpointId,
  done: z.boolean().describe("False while more deliveries are being queued in the background."),
});
export type Recovery = z.infer<typeof Recovery>;
