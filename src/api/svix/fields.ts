import { z } from "zod";
import { englishOnly } from "../../contract/messages/message.js";
import { fieldProblem } from "../../contract/problem.js";

const NOT_SUPPORTED = "is not supported by Recado; leave it out";

/** What clients send for a field that the caller never set. */
const UNSET = ["null", "false", '""', '"false"', "[]", "{}"];

/** A field that Recado can't honour. It passes only if it is unset, or at this default, and is then dropped. */
export function unsupported(usual?: number): z.ZodOptional<z.ZodUnknown> {
  return z
    .unknown()
    .refine((value) => value === usual || UNSET.includes(JSON.stringify(value)), NOT_SUPPORTED)
    .overwrite(() => undefined)
    .optional()
    .describe(`Not supported${usual ? `, except as ${usual}` : ""}.`);
}

/** A body or a query. Svix's clients keep gaining fields, and each that isn't listed is unsupported. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> {
  return z
    .object(shape)
    .catchall(unsupported()) as z.ZodObject<z.ZodRawShape> as z.ZodObject<Shape>;
}

export function flag(usual: boolean): z.ZodDefault<z.ZodCodec<z.ZodString, z.ZodBoolean>> {
  return z.stringbool().default(usual);
}

/** A field that newer clients call by another name. Null clears it, and undefined keeps it. */
export function eitherName<Body, Name extends keyof Body & string>(
  body: Body,
  older: Name,
  newer: Name,
): Body[Name] {
  const [one, other] = [body[older], body[newer]];
  if (one && other && String(one) !== String(other))
    throw fieldProblem(
      "invalid_request",
      newer,
      englishOnly(`differs from ${older}; send one of the two`),
    );
  return one ?? (other === undefined ? one : other);
}
