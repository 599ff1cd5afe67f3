import { z } from "zod";
import { CreatedFilter, JsonObject, line, PageQuery, Time, TimeInput } from "./common.js";
import { TenantId } from "./ids.js";
import { MAX_BATCH_EVENTS } from "./limits.js";

export const EventTypeName = z
  .string()
  .max(200)
  .regex(
    /^[\w:/-]+(\.[\w:/-]+)*$/,
    "must be dot-separated words of A-Za-z0-9_-:/, such as order.paid",
  );

export const TypePattern = z
  .string()
  .max(200)
  .regex(
    /^(\*|[\w:/-]+(\.[\w:/-]+)*(\.\*)?)$/,
    "must be *, a group such as order.*, or an exact type",
  );

export const Reference = line(255);
export const IdempotencyKey = line(255);

export const EventInput = z.strictObject({
  type: EventTypeName,
  data: JsonObject.meta({ description: "Delivered as written, less white space between tokens." }),
  id: z
    .string()
    .regex(/^[\w-]{1,64}$/, "must be 1 to 64 of A-Za-z0-9_-")
    .brand<"EventId">()
    .nullish()
    .describe("Your own id. Idempotent, like a key."),
  created_at: TimeInput.nullish().describe("Used in the body only."),
  reference: Reference.nullish().describe("The business id to search by, such as an order number."),
});
export type EventInput = z.infer<typeof EventInput>;

export const BatchItem = EventInput.extend({
  idempotency_key: IdempotencyKey.nullish(),
  tenant_id: TenantId.nullish().describe("For a platform key or the admin."),
});
export type BatchItem = z.infer<typeof BatchItem>;

export function batchOf<Item extends z.ZodType>(
  item: Item,
): z.ZodType<{ events: z.output<Item>[] }> {
  const tooMany = `holds at most ${MAX_BATCH_EVENTS} events; split the batch`;
  return z.strictObject({ events: z.array(item).min(1).max(MAX_BATCH_EVENTS, tooMany) });
}

export const Published = z
  .object({
    id: z.string(),
    type: z.string(),
    created_at: Time,
    deliveries: z.number().int().describe("How many endpoints matched."),
    replayed: z.boolean(),
  })
  .meta({ id: "Published" });
export type Published = z.infer<typeof Published>;

export const EventQuery = PageQuery.extend({
  order: z.enum(["asc", "desc"]).default("asc"),
  type: TypePattern.optional(),
  reference: Reference.optional(),
  ...CreatedFilter,
});
export type EventQuery = z.infer<typeof EventQuery>;

export const EventBody = z.looseObject({ id: z.string() }).meta({
  id: "EventBody",
  description: "The body that a webhook carries, in the tenant's profile.",
});
export type EventBody = z.infer<typeof EventBody>;
