import { z } from "zod";
import { FieldError } from "../../contract/common.js";
import { PROBLEMS, Problem, type ProblemCode } from "../../contract/problem.js";
import { FormProblem } from "../problems.js";
import type { Visit } from "../visit.js";
import { WAS_REFUSED } from "./own-fields.js";

/*
 * Some problems come only from acting, such as a limit that was reached. Showing the form in another
 * language must not act, so the form carries such a problem in every wording.
 */

const Detail = z.object({
  en: z.string(),
  plain: z.string().optional(),
  pt: z.string().nullable(),
});
const Carried = z.object({
  code: z.enum(Object.keys(PROBLEMS) as ProblemCode[]),
  detail: Detail,
  errors: z.array(FieldError.extend({ detail: Detail })),
});

/** Saves a problem in the form, unless it is already in the reader's language, and throws `error` again. */
export function carryProblem(c: Visit, error: unknown): never {
  if (error instanceof Problem && !(error instanceof FormProblem)) {
    const { code, detail, errors } = error;
    c.var.form.set(WAS_REFUSED, JSON.stringify({ code, detail, errors }));
  }
  throw error;
}

/** Throws the problem that the form carries, if any. */
export function repeatProblem(c: Visit): void {
  const text = c.var.form.get(WAS_REFUSED);
  if (!text) return;
  // A page that an earlier release drew may carry another shape, and is shown without its problem.
  const { data } = Carried.safeParse(JSON.parse(text));
  if (data) throw new Problem(data.code, data.detail, data.errors);
}
