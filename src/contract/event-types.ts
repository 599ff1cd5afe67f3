import { z } from "zod";
import { JsonObject, text } from "./common.js";

const Example = z.union([JsonObject, z.null()], "must be a JSON object");

export const EventTypeInput = z.strictObject({
  description: text(1000),
  example: Example.optional(),
});
export type EventTypeInput = z.infer<typeof EventTypeInput>;

export const EventType = z
  .object({ name: z.string(), description: z.string(), example: Example })
  .meta({ id: "EventType" });
export type EventType = z.infer<typeof EventType>;
