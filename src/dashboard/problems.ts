import type { FieldError } from "../contract/common.js";
import type { ErrorMessage } from "../contract/messages/message.js";
import { NotFound, Problem, type ProblemCode } from "../contract/problem.js";
import { databaseOf } from "../lib/fault.js";
import { reportError } from "../platform/http/context.js";
import type { Sent, Ui } from "./ui.js";
import { plain, type Visit } from "./visit.js";

/** A refusal that is already in the reader's language. */
export class FormProblem extends Problem {
  constructor(code: ProblemCode, detail: string, errors: FieldError[] = []) {
    const asIs = (text: string): ErrorMessage => ({ en: text, pt: text });
    const fields = errors.map((error) => ({ ...error, detail: asIs(error.detail) }));
    super(code, asIs(detail), fields);
  }
}

/** Not an error, but something that the reader must agree to first. */
export class NeedsConsent extends FormProblem {
  constructor(readonly warning: NonNullable<Sent["warning"]>) {
    super("conflict", warning.text);
  }
}

export function refuseField(
  field: string,
  detail: string,
  code: ProblemCode = "invalid_request",
): FormProblem {
  return new FormProblem(code, detail, [{ field, detail }]);
}

export function explain({ t, locale }: Ui, problem: Problem): string {
  if (problem instanceof NotFound) return t.problem.missing[problem.what] ?? t.problem.notFound;
  return problem.worded(locale).detail;
}

/** A sentence for each bad field, by the name of its control, and under `""` for the whole form. */
export function errorsOf(ui: Ui, problem: Problem): Record<string, string> {
  if (problem instanceof NeedsConsent) return {};
  if (problem.errors.length === 0) return { "": explain(ui, problem) };
  const { errors } = problem.worded(ui.locale);
  if (problem instanceof FormProblem)
    return Object.fromEntries(errors.map(({ field, detail }) => [field, detail]));
  const entries = errors.map(({ field, detail }) => {
    const [name = "", part] = field.replace(/\[\d+\]/, "").split(/\.(.*)/s);
    const sentence = part ? `${part}: ${detail}` : detail.charAt(0).toUpperCase() + detail.slice(1);
    return [name, sentence.replace(/\.?$/, ".")];
  });
  // Where a field has several errors, the first is the plainest.
  return Object.fromEntries(entries.toReversed());
}

/** What a reader is told of any error. The API's words for an outage are for a program that was writing. */
export function problemOf(c: Visit, error: unknown): Problem {
  const problem = reportError(plain(c), error);
  if (problem === error) return problem;
  const { t, role } = c.var.ui;
  const words = t.problem;
  const isReading = c.req.method !== "POST";
  if (problem.code === "storage_unavailable") {
    const shard = role === "operator" && databaseOf(error);
    const cause = shard ? words.shardDown(shard) : words.storageDown;
    return new FormProblem(
      problem.code,
      `${cause} ${isReading ? words.tryLater : words.mayBeSaved}`,
    );
  }
  if (problem.code === "dispatcher_unavailable" && isReading)
    return new FormProblem(problem.code, `${words.senderDown} ${words.tryLater}`);
  return problem;
}
