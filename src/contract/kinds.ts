import { z } from "zod";
import { line, lines } from "./common.js";
import { MAX_TEMPLATE_LENGTH } from "./limits.js";

export const EndpointKind = z.enum([
  "http",
  "slack",
  "discord",
  "teams",
  "sqs",
  "eventbridge",
  "s3",
]);
export type EndpointKind = z.infer<typeof EndpointKind>;

/** Holds the options of every kind. Each kind's file in src/destinations names those that it takes. */
export const EndpointOptions = z.strictObject({
  template: lines(MAX_TEMPLATE_LENGTH)
    .optional()
    .describe("For chat: plain text with paths, such as Order {{data.order.number}} was paid."),
  event_bus: line(1600).optional().describe("For eventbridge: the bus's name or ARN."),
  source: line(256).optional().describe("For eventbridge: each event's Source."),
});
export type EndpointOptions = z.infer<typeof EndpointOptions>;
