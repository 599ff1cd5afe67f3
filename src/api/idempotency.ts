import { z } from "zod";
import { IdempotencyKey } from "../contract/events.js";
import { say } from "../contract/messages/index.js";
import { rule } from "../contract/messages/zod.js";
import { parse } from "../contract/parse.js";
import type { AppContext } from "../platform/http/context.js";

export const IdempotencyHeader = z.object({
  "Idempotency-Key": IdempotencyKey
    // The runtime turns bytes that aren't UTF-8 into U+FFFD, which could make two different keys equal.
    .refine((key) => !key.includes("\ufffd"), rule(say.keyNotUtf8))
    .optional()
    .describe("The same key and request replay the first answer."),
});

export function idempotencyKeyOf(c: AppContext): string | undefined {
  const header = { "Idempotency-Key": c.req.header("idempotency-key") };
  return parse(IdempotencyHeader, header)["Idempotency-Key"];
}
