import type { FieldError } from "../contract/common.js";
import type { ErrorMessage } from "../contract/messages/message.js";
import { NotFound, Problem, type ProblemCode } from "../contract/problem.js";
import { databaseOf } from "../lib/fault.js";
import { reportError } from "../platform/http/context.js";
import type { Sent, Ui } from "./ui.js";
import { plain, type Visit } from "./visit.js";
import { capitalized } from "./words/capitalized.js";

/** This problem's text is already in the reader's language. */
export class FormProblem extends Problem {
  constructor(code: ProblemCode, detail: string, errors: FieldError[] = []) {
    const asIs = (text: string): ErrorMessage => ({ en: text, pt: text });
    const fields = errors.map((error) => ({ ...error, detail: asIs(error.detail) }));
    super(code, asIs(detail), fields);
  }
}

/** This is not an error, but a warning that the reader must agree to before the form acts. */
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

/** Puts a message in the reader's language. One that starts with code, as `webhook.url` does, keeps its case. */
export function sentenceOf({ locale }: Ui, { en, plain, pt }: ErrorMessage): string {
  const text = (locale === "pt-BR" ? pt : plain) ?? en;
  return /^(webhook\.|handler )/.test(text) ? text : capitalized(text);
}

/** Returns a sentence for each bad field, by its control's name. The key `""` is for the whole form. */
export function errorsOf(ui: Ui, problem: Problem): Record<string, string> {
  if (problem instanceof NeedsConsent) return {};
  if (problem.errors.length === 0) return { "": explain(ui, problem) };
  const { errors } = problem.worded(ui.locale);
  if (problem instanceof FormProblem)
    return Object.fromEntries(errors.map(({ field, detail }) => [field, detail]));
  const entries = errors.map(({ field, detail }) => {
    // Each part of these settings has a control of its own.
    const [name = "", part] = field
      .replace(/^(policy|options|auth|transformation)\./, "")
      .replace(/\[\d+\]/, "")
      .split(/\.(.*)/s);
    const sentence = part ? `${part}: ${detail}` : capitalized(detail);
    return [name, sentence.replace(/\.?$/, ".")];
  });
  // Where a field has several errors, the first is the plainest.
  return Object.fromEntries(entries.toReversed());
}

/** Turns any error into a problem for the reader. The API's words for an outage suit only a program's write. */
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
