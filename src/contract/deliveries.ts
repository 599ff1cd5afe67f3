import { z } from "zod";
import {
  CreatedFilter,
  DryRun,
  Environment,
  hasOrderedPeriod,
  PageQuery,
  Time,
  TimeInput,
  UNTIL_BEFORE_SINCE,
} from "./common.js";
import { EventTypeName, Reference } from "./events.js";
import { DeliveryId, EndpointId, EventId, JobId, TenantId } from "./ids.js";
import { AcrossTenants, Matched } from "./jobs.js";
import { say } from "./messages/index.js";
import { rule } from "./messages/zod.js";

export const DeliveryStatus = z.enum(["pending", "delivered", "exhausted", "canceled"]);
export type DeliveryStatus = z.infer<typeof DeliveryStatus>;

export const AttemptError = z.enum([
  "http_status",
  "redirect",
  "timeout",
  "connection",
  "dns",
  "blocked_address",
  "transformation",
  "auth",
  "too_large",
  "rejected",
]);
export type AttemptError = z.infer<typeof AttemptError>;

/** These errors end an attempt before its event has left, or say nothing of how fast the receiver is. */
export function hasResponseTime(outcome: string): boolean {
  return !["dns", "blocked_address", "transformation", "auth", "too_large"].includes(outcome);
}

export const Attempt = z.object({
  number: z.number().int(),
  started_at: Time,
  duration_ms: z.number().int(),
  status_code: z.number().int().nullable(),
  error: AttemptError.nullable(),
  response_body: z
    .string()
    .nullable()
    .describe(
      "The first 1 KiB. It is not kept for a batch of several events. Of SQS's and EventBridge's answers, the id that they gave the event.",
    ),
  error_detail: z
    .string()
    .optional()
    .describe(
      "The cause, when there was no response, or in the service's words for a queue or a bucket.",
    ),
  url: z
    .string()
    .optional()
    .describe("The origin and path that it went to, if the URL has been edited since."),
  routed_to: z.string().optional().describe("The origin of the URL that a transformation chose."),
  render_version: z
    .number()
    .int()
    .optional()
    .describe("The endpoint's at the time, if a script or a chat message shaped the request."),
  resent: z.literal(true).optional().describe("A resend, a recovery or an enabling started it."),
  response_erased: z.literal(true).optional(),
  batch_id: z.string().optional().describe("Its batch's id, under which a webhook is signed."),
  batch_size: z.number().int().optional().describe("How many events its batch held."),
  split: z
    .literal(true)
    .optional()
    .describe("The batch was refused, and then sent in smaller ones. This used no retry."),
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
    withdrawn: z.boolean().describe("Its event was withdrawn."),
    skipped: z.literal(true).optional().describe("Its endpoint's transformation canceled it."),
    from_archive: z.literal(true).optional().describe("It resends an event of the archive."),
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
  event_type: EventTypeName.optional(),
  failing: z
    .enum(["true", "false"])
    .optional()
    .describe("Exhausted, or pending after a failed attempt."),
  ...CreatedFilter,
});
export type DeliveryQuery = z.infer<typeof DeliveryQuery>;

const Statuses = z.array(DeliveryStatus).min(1).max(10);

const Period = z.strictObject({
  since: TimeInput.describe("Of events that Recado accepted at or after this time."),
  until: TimeInput.optional().describe("Inclusive. Defaults to now."),
  dry_run: DryRun,
});

export const RecoverInput = Period.extend({
  statuses: Statuses.default(["exhausted", "canceled"]),
  missing: z
    .boolean()
    .optional()
    .describe("Also sends the period's events that match the endpoint now, and that it never had."),
}).refine(hasOrderedPeriod, UNTIL_BEFORE_SINCE);
export type RecoverInput = z.infer<typeof RecoverInput>;

export const AdminRecoverInput = Period.extend({
  ...AcrossTenants,
  statuses: Statuses.default(["pending", "exhausted"]),
  enable: z
    .boolean()
    .optional()
    .describe(
      "First enables the endpoints that were disabled for failing, which sends all that they hold.",
    ),
}).refine(hasOrderedPeriod, UNTIL_BEFORE_SINCE);
export type AdminRecoverInput = z.infer<typeof AdminRecoverInput>;

export const Recovery = z.object({
  endpoint_id: EndpointId,
  done: z.boolean().describe("False while more deliveries are being queued in the background."),
  ...Matched.pick({ matched: true, partial: true }).shape,
  job_id: JobId.nullable().describe("Null on a dry run."),
});
export type Recovery = z.infer<typeof Recovery>;

export const AdminDeliveryQuery = PageQuery.extend({
  reference: Reference.optional(),
  event_id: EventId.optional(),
  environment: Environment.optional(),
}).refine((query) => query.reference ?? query.event_id, {
  path: ["reference"],
  ...rule(say.needsReferenceOrEvent),
});
export type AdminDeliveryQuery = z.infer<typeof AdminDeliveryQuery>;

export const AdminDelivery = Delivery.extend({ tenant_id: TenantId, environment: Environment });
export type AdminDelivery = z.infer<typeof AdminDelivery>;
