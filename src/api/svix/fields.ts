import { z } from "zod";
import { englishOnly } from "../../contract/messages/message.js";
import { fieldProblem, type Problem } from "../../contract/problem.js";

const NOT_SUPPORTED = "is not supported by Recado; leave it out";

export function invalidField(field: string, detail: string): Problem {
  return fieldProblem("invalid_request", field, englishOnly(detail));
}

/** Svix's clients send these values for a field that the caller never set. */
const UNSET = ["null", "false", '""', '"false"', "[]", "{}"];

/** Refuses a field that Recado can't honour. If it is unset or equals `byDefault`, it is dropped instead. */
export function unsupported(byDefault?: number): z.ZodOptional<z.ZodUnknown> {
  return z
    .unknown()
    .refine((value) => value === byDefault || UNSET.includes(JSON.stringify(value)), NOT_SUPPORTED)
    .overwrite(() => undefined)
    .optional()
    .describe(`Not supported${byDefault ? `, except as ${byDefault}` : ""}.`);
}

/** Makes a body's or a query's schema. Svix's clients keep gaining fields, so unlisted ones are unsupported. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> {
  return z
    .object(shape)
    .catchall(unsupported()) as z.ZodObject<z.ZodRawShape> as z.ZodObject<Shape>;
}

export function flag(byDefault: boolean): z.ZodDefault<z.ZodCodec<z.ZodString, z.ZodBoolean>> {
  return z.stringbool().default(byDefault);
}

/** Reads a field that newer clients call by another name. Null clears it, and undefined keeps it. */
export function eitherName<Body, Name extends keyof Body & string>(
  body: Body,
  older: Name,
  newer: Name,
): Body[Name] {
  const [olderValue, newerValue] = [body[older], body[newer]];
  if (olderValue && newerValue && String(olderValue) !== String(newerValue))
    throw invalidField(newer, `differs from ${older}; send one of the two`);
  return olderValue ?? (newerValue === undefined ? olderValue : newerValue);
}
