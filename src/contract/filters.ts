import { z } from "zod";
import { text } from "./common.js";

const MAX_PATHS = 10;
const MAX_PATH_KEYS = 10;
/** Each one doubles the ways in which a path can be read. */
const MAX_PATH_INDEXES = 3;
const MAX_LISTED = 100;
const MAX_FILTER_LENGTH = 8192;

export function isIndex(key: string): boolean {
  return /^(0|[1-9]\d{0,8})$/.test(key);
}

const Path = text(200).superRefine((path, ctx) => {
  const keys = path.split(".");
  const rules: [isBroken: boolean, message: string][] = [
    [keys.includes(""), "must be keys joined by dots, such as order.status"],
    [
      path.startsWith("$"),
      "must be a path within data, such as order.status, and can't start with $",
    ],
    [keys.length > MAX_PATH_KEYS, `may be at most ${MAX_PATH_KEYS} keys deep`],
    [
      keys.filter(isIndex).length > MAX_PATH_INDEXES,
      `may hold at most ${MAX_PATH_INDEXES} indexes`,
    ],
  ];
  const broken = rules.find(([isBroken]) => isBroken);
  if (broken) ctx.addIssue(broken[1]);
});

/** A larger one has been rounded by the time that it is parsed, and would match the wrong id. */
const ExactNumber = z
  .number()
  .refine((value) => Math.abs(value) <= Number.MAX_SAFE_INTEGER, "is too large to compare exactly");

const Scalar = z.union(
  [text(500), ExactNumber, z.boolean(), z.null()],
  "must be a string, a number, true, false or null",
);
export type Scalar = z.infer<typeof Scalar>;

const Bound = z.union([ExactNumber, text(500)], "must be a number or a string");
const List = z.array(Scalar).min(1, "name at least one value").max(MAX_LISTED);

const operators = {
  $in: List,
  $nin: List,
  $ne: Scalar,
  $gt: Bound,
  $gte: Bound,
  $lt: Bound,
  $lte: Bound,
  $exists: z.boolean(),
  $startsWith: text(500),
};
export const OPERATOR_NAMES = Object.keys(operators).join(", ");
const Operators = z.object(operators).partial();
export type Operators = z.infer<typeof Operators>;

/** Checked by hand, since a union would report neither alternative's place. */
const Wanted = z
  .custom<Scalar | Operators>()
  .superRefine((wanted, ctx) => {
    const check = (schema: z.ZodType, value: unknown, path: string[]): void => {
      for (const issue of schema.safeParse(value).error?.issues ?? [])
        ctx.addIssue({ code: "custom", message: issue.message, path: [...path, ...issue.path] });
    };
    if (Array.isArray(wanted)) return ctx.addIssue("can't be a list; use $in");
    if (typeof wanted !== "object" || wanted === null) return check(Scalar, wanted, []);
    if (Object.keys(wanted).length === 0)
      return ctx.addIssue("must be a value, or hold an operator");
    for (const [name, operand] of Object.entries(wanted)) {
      const message = `is not an operator; use a dotted path, or one of ${OPERATOR_NAMES}`;
      if (Object.hasOwn(operators, name))
        check(operators[name as keyof Operators], operand, [name]);
      else ctx.addIssue({ code: "custom", message, path: [name] });
    }
  })
  .meta({
    type: ["string", "number", "boolean", "null", "object"],
    description: `A value to equal, or an object of ${OPERATOR_NAMES}.`,
  });

export const Filter = z
  .record(Path, Wanted)
  .refine((filter) => Object.keys(filter).length <= MAX_PATHS, `holds at most ${MAX_PATHS} paths`)
  .refine(
    (filter) => JSON.stringify(filter).length <= MAX_FILTER_LENGTH,
    `may be at most ${MAX_FILTER_LENGTH} characters of JSON`,
  );
export type Filter = z.infer<typeof Filter>;
