import { z } from "zod";
import { text } from "./common.js";
import { say } from "./messages/index.js";
import type { ErrorMessage } from "./messages/message.js";
import { issueOf, messageOf, rule } from "./messages/zod.js";

const MAX_PATHS = 10;
const MAX_PATH_KEYS = 10;
/** A number in a path may be an index or a key, so each doubles the ways to read the path. */
const MAX_PATH_INDEXES = 3;
const MAX_LISTED = 100;
const MAX_FILTER_LENGTH = 8192;

export function isIndex(key: string): boolean {
  return /^(0|[1-9]\d{0,8})$/.test(key);
}

const Path = text(200).superRefine((path, ctx) => {
  const keys = path.split(".");
  const rules: [isBroken: boolean, message: ErrorMessage][] = [
    [keys.includes(""), say.pathHasEmptyKey],
    [path.startsWith("$"), say.pathOutsideData],
    [keys.length > MAX_PATH_KEYS, say.pathTooDeep(MAX_PATH_KEYS)],
    [keys.filter(isIndex).length > MAX_PATH_INDEXES, say.tooManyIndexes(MAX_PATH_INDEXES)],
  ];
  const broken = rules.find(([isBroken]) => isBroken);
  if (broken) ctx.addIssue(issueOf(broken[1]));
});

/** A number beyond the safe integers was rounded when it was parsed, and would match the wrong id. */
const ExactNumber = z
  .number()
  .refine((value) => Math.abs(value) <= Number.MAX_SAFE_INTEGER, rule(say.inexactNumber));

const Scalar = z.union([text(500), ExactNumber, z.boolean(), z.null()], rule(say.notAScalar));
export type Scalar = z.infer<typeof Scalar>;

const Bound = z.union([ExactNumber, text(500)], rule(say.notABound));
const List = z.array(Scalar).min(1, rule(say.noValues)).max(MAX_LISTED);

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

/** This is checked by hand, since a union's error would not say which operator or value is wrong. */
const Wanted = z
  .custom<Scalar | Operators>()
  .superRefine((wanted, ctx) => {
    const check = (schema: z.ZodType, value: unknown, path: string[]): void => {
      for (const issue of schema.safeParse(value).error?.issues ?? [])
        ctx.addIssue(issueOf(messageOf(issue), [...path, ...issue.path]));
    };
    if (Array.isArray(wanted)) return ctx.addIssue(issueOf(say.listNeedsIn));
    if (typeof wanted !== "object" || wanted === null) return check(Scalar, wanted, []);
    if (Object.keys(wanted).length === 0) return ctx.addIssue(issueOf(say.noOperator));
    for (const [name, operand] of Object.entries(wanted)) {
      if (Object.hasOwn(operators, name))
        check(operators[name as keyof Operators], operand, [name]);
      else ctx.addIssue(issueOf(say.unknownOperator(OPERATOR_NAMES), [name]));
    }
  })
  .meta({
    type: ["string", "number", "boolean", "null", "object"],
    description: `A value to equal, or an object of ${OPERATOR_NAMES}.`,
  });

export const Filter = z
  .record(Path, Wanted)
  .refine((filter) => Object.keys(filter).length <= MAX_PATHS, rule(say.tooManyPaths(MAX_PATHS)))
  .refine(
    (filter) => JSON.stringify(filter).length <= MAX_FILTER_LENGTH,
    rule(say.filterTooLong(MAX_FILTER_LENGTH)),
  );
export type Filter = z.infer<typeof Filter>;
