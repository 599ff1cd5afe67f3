import { z } from "zod";
import { FieldError } from "../../contract/common.js";
import { PROBLEMS, Problem, type ProblemCode } from "../../contract/problem.js";
import type { Visit } from "../visit.js";
import { WAS_REFUSED } from "./own-fields.js";
import { Refusal } from "./refusals.js";

/*
 * Some refusals come only from acting, such as a limit that was reached. Showing the form in another
 * language must not act, so the form carries such a refusal as it was before it was translated.
 */

const Carried = z.object({
  code: z.enum(Object.keys(PROBLEMS) as ProblemCode[]),
  message: z.string(),
  errors: z.array(FieldError),
});

/** Throws `error` again. */
export function carryRefusal(c: Visit, error: unknown): never {
  if (error instanceof Problem && !(error instanceof Refusal)) {
    const { code, message, errors } = error;
    c.var.form.set(WAS_REFUSED, JSON.stringify({ code, message, errors }));
  }
  throw error;
}

/** Throws the refusal that the form carries, if any. */
export function repeatRefusal(c: Visit): void {
  const text = c.var.form.get(WAS_REFUSED);
  if (!text) return;
  const { code, message, errors } = Carried.parse(JSON.parse(text));
  throw new Problem(code, message, errors);
}
