import { z } from "zod";
import { CreatedFilter, Environment, Time, TimeInput } from "./common.js";
import { Delivery } from "./deliveries.js";
import { EventBody, Reference, TypePattern } from "./events.js";
import { EndpointId, EventId, TenantId } from "./ids.js";

const Cursor = z.string().min(1).max(2000).optional().describe("The last answer's next_cursor.");

/** This is more than other lists allow, because each page has to read its segments whole. */
export const LARGEST_ARCHIVE_PAGE = 1000;

export const ArchiveQuery = z.strictObject({
  limit: z.coerce.number<number>().int().min(1).max(LARGEST_ARCHIVE_PAGE).default(50),
  id: EventId.optional(),
  reference: Reference.optional(),
  type: TypePattern.optional(),
  ...CreatedFilter,
  cursor: Cursor,
});
export type ArchiveQuery = z.infer<typeof ArchiveQuery>;

export const ArchivedEvent = z
  .object({
    id: EventId,
    type: z.string(),
    reference: z.string().nullable(),
    created_at: Time.describe("When Recado accepted it."),
    event: EventBody,
    bare: z.literal(true).optional().describe("Its webhooks carry its data alone."),
    deliveries: z.array(Delivery).describe("As they were when it was archived."),
  })
  .meta({ id: "ArchivedEvent" });
export type ArchivedEvent = z.infer<typeof ArchivedEvent>;

export const ArchivePage = z.object({
  data: z.array(ArchivedEvent).describe("It may be short, or empty, while has_more is true."),
  has_more: z.boolean(),
  next_cursor: z.string().nullable(),
});
export type ArchivePage = z.infer<typeof ArchivePage>;

export const ArchiveResendInput = z.strictObject({
  endpoint_id: EndpointId,
  created_after: TimeInput.optional().describe(
    "Accepted by Recado after this time. An id that its publisher chose needs a period.",
  ),
  created_before: TimeInput.optional().describe("Accepted by Recado before this time."),
});
export type ArchiveResendInput = z.infer<typeof ArchiveResendInput>;

export const ArchiveCheckQuery = z.strictObject({ cursor: Cursor });

export const ArchiveCheck = z.object({
  checked: z.number().int().describe("How many segments or objects this answer covers."),
  missing: z
    .array(
      z.object({
        key: z.string(),
        tenant_id: TenantId,
        environment: Environment,
        first_event_at: Time,
        last_event_at: Time,
        events: z.number().int(),
      }),
    )
    .describe("Segments that Recado lists, and that the bucket lacks."),
  unlisted: z.array(z.string()).describe("Keys of objects in the bucket that Recado doesn't list."),
  next_cursor: z.string().nullable(),
});
export type ArchiveCheck = z.infer<typeof ArchiveCheck>;
