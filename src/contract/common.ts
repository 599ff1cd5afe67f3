import { z } from "zod";
import { MAX_URL_LENGTH } from "./limits.js";
import { say } from "./messages/index.js";
import { rule } from "./messages/zod.js";

export const Environment = z.enum(["test", "live"]);
export type Environment = z.infer<typeof Environment>;

/** A length with this option ends a string's checks, since a pattern can overflow the stack on megabytes. */
export const BEFORE_PATTERNS = { abort: true };

/** Accepts free text. NUL and half a surrogate pair are refused, since storage would alter them. */
export function text(max: number): z.ZodString {
  return z
    .string()
    .max(max)
    .refine((value) => value.isWellFormed() && !value.includes("\0"), rule(say.notUnicode));
}

/** Accepts text as an editor or a form saves it: a BOM is dropped, and CRLF becomes LF. */
export function lines(max: number): z.ZodString {
  return text(max)
    .overwrite((value) => value.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n"))
    .refine((value) => value.trim() !== "", rule(say.empty));
}

/** Accepts one line of text, and trims the spaces around it. */
export function line(max: number): z.ZodString {
  return z
    .string()
    .trim()
    .min(1, rule(say.empty))
    .max(max)
    .refine((value) => !/[\p{Cc}\p{Cs}]/u.test(value), rule(say.notOneLine));
}

export const Url = line(MAX_URL_LENGTH).refine((url) => URL.canParse(url), rule(say.notAUrl));

export const Time = z.iso.datetime({ offset: true, ...rule(say.notATime) });

/** A fraction of a second may have any number of digits, which must not reach storage. */
const BEYOND_NANOSECONDS = /(\.\d{9})\d+/;
const FIRST_INSTANT = Date.parse("0000-01-01T00:00:00.000Z");
const LAST_INSTANT = Date.parse("9999-12-31T23:59:59.999Z");

/** A zone can carry a time into a year that has no four-digit form in UTC. */
function isOutsideFourDigitYears(time: string): boolean {
  const instant = Date.parse(time);
  return instant < FIRST_INSTANT || instant > LAST_INSTANT;
}

/** Accepts a time after mending it with `repair`, and mending its separator and the form of its zone. */
export function timeAfter(repair: (time: string) => string): z.ZodString {
  return z
    .string()
    .trim()
    .overwrite((time) => time.replace(BEYOND_NANOSECONDS, "$1"))
    .overwrite((time) =>
      repair(time.replace(/^(.{10}) /, "$1T")).replace(
        / ?([+-]\d\d):?(\d\d)?$/,
        (_, hours, minutes = "00") => `${hours}:${minutes}`,
      ),
    )
    .check(Time)
    .refine((time) => !isOutsideFourDigitYears(time), rule(say.yearOutOfRange))
    .meta({ format: "date-time" });
}

/** Accepts an ISO 8601 time, or one as databases export it: `2026-08-15 14:02:55+00`. */
export const TimeInput = timeAfter((time) => time);

/** A `+` that was not encoded arrives as a space, so a zone with a space for its sign is east of UTC. */
export function restorePlus(time: string): string {
  return time.replace(/(:\d\d:\d\d(?:\.\d+)?) {1,2}(?=\d\d(:?\d\d)?$)/, "$1+");
}

export const TimeInQuery = timeAfter(restorePlus);

export function hasOrderedPeriod({ since, until }: { since?: string; until?: string }): boolean {
  return !(Date.parse(since ?? "") > Date.parse(until ?? ""));
}

export const UNTIL_BEFORE_SINCE = { path: ["until"], ...rule(say.untilBeforeSince) };

export const DryRun = z
  .boolean()
  .optional()
  .describe("Changes nothing, and only counts what matches.");

export const JsonObject = z
  .custom<Record<string, unknown>>(
    (value) => typeof value === "object" && value !== null && !Array.isArray(value),
    rule(say.notAnObject),
  )
  .meta({ type: "object", additionalProperties: true });

/** Accepts any id that is only looked up. An id of the wrong form is simply not found. */
export const Id = z.string().min(1).max(256);

export const PageQuery = z.strictObject({
  limit: z.coerce.number<number>().int().min(1).max(100).default(50),
  starting_after: Id.optional().describe("The id of the last item of the page before."),
});
export type PageQuery = z.infer<typeof PageQuery>;

export const CreatedFilter = {
  created_after: TimeInQuery.optional().describe("Accepted by Recado after this time."),
  created_before: TimeInQuery.optional().describe("Accepted by Recado before this time."),
};

export interface Page<Item> {
  data: Item[];
  has_more: boolean;
}

export function pageOf<Item extends z.ZodType>(item: Item): z.ZodType<Page<z.output<Item>>> {
  return z.object({ data: z.array(item), has_more: z.boolean() });
}

export const Deleted = z
  .object({ id: z.string(), deleted: z.literal(true) })
  .meta({ id: "Deleted" });
export type Deleted = z.infer<typeof Deleted>;

export const FieldError = z.object({
  field: z.string(),
  detail: z.string(),
  index: z.number().int().optional().describe("The item's place in a batch, from 0."),
});
export type FieldError = z.infer<typeof FieldError>;

export const ProblemBody = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.number().int(),
    code: z.string(),
    detail: z.string(),
    errors: z.array(FieldError).optional(),
    stored: z
      .array(z.object({ index: z.number().int(), id: z.string() }))
      .optional()
      .describe(
        "On a 409 to a batch over several shards: the items that were stored all the same.",
      ),
    request_id: z.string(),
  })
  .meta({ id: "Problem" });
export type ProblemBody = z.infer<typeof ProblemBody>;
