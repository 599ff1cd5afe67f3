import { z } from "zod";
import type { ErrorMessage } from "./message.js";

/** Gives a Zod check its message. Zod keeps only the English, so the whole is put on the issue. */
export function rule(wording: ErrorMessage): { error(issue: object): string } {
  return { error: (issue) => Object.assign(issue, { wording }).wording.en };
}

/** An issue for `addIssue`. */
export function issueOf(
  wording: ErrorMessage,
  path: PropertyKey[] = [],
): z.core.$ZodSuperRefineIssue {
  return { code: "custom", message: wording.en, wording, path };
}

type Words = [plain: string, pt: string];

const TYPES: Record<string, Words> = {
  string: ["must be text", "deve ser um texto"],
  number: ["must be a number", "deve ser um número"],
  int: ["must be a whole number", "deve ser um número inteiro"],
  boolean: ["must be true or false", "deve ser true ou false"],
  array: ["must be a list", "deve ser uma lista"],
  object: ["must be a JSON object", "deve ser um objeto JSON"],
  record: ["must be a JSON object", "deve ser um objeto JSON"],
};

function tooSmall({ origin, minimum: min, inclusive }: z.core.$ZodIssueTooSmall): Words {
  if (origin === "string" && min === 1) return ["must not be empty", "não pode ficar em branco"];
  if (origin === "string")
    return [`must have at least ${min} characters`, `deve ter pelo menos ${min} caracteres`];
  if (origin === "array" && min === 1) return ["choose at least one", "informe pelo menos um item"];
  if (origin === "array") return [`choose at least ${min}`, `informe pelo menos ${min} itens`];
  if (inclusive) return [`must be ${min} or more`, `deve ser no mínimo ${min}`];
  return [`must be more than ${min}`, `deve ser maior que ${min}`];
}

function tooBig({ origin, maximum: max, inclusive }: z.core.$ZodIssueTooBig): Words {
  if (origin === "string")
    return [`must have at most ${max} characters`, `deve ter no máximo ${max} caracteres`];
  if (origin === "array") return [`choose at most ${max}`, `informe no máximo ${max} itens`];
  if (inclusive) return [`must be ${max} or less`, `deve ser no máximo ${max}`];
  return [`must be less than ${max}`, `deve ser menor que ${max}`];
}

/** Zod's own Portuguese keeps signs such as `>=` and the names of JavaScript's types. */
function wordsOf(issue: z.core.$ZodIssue): Words | undefined {
  if (issue.code === "invalid_type") return TYPES[issue.expected];
  if (issue.code === "too_small") return tooSmall(issue);
  if (issue.code === "too_big") return tooBig(issue);
  if (issue.code === "invalid_value") {
    const values = z.core.util.joinValues(issue.values, "|");
    if (issue.values.length === 1) return [`must be ${values}`, `deve ser ${values}`];
    return [`must be one of ${values}`, `deve ser um destes valores: ${values}`];
  }
  if (issue.code === "invalid_format" && issue.format === "email")
    return [
      "must be an email address, such as name@example.com",
      "deve ser um e-mail, como nome@example.com",
    ];
  if (issue.code === "invalid_union" || issue.code === "custom")
    return ["is not valid", "não é um valor válido"];
}

/** The message that a check was given, or else Zod's English with plain words beside it. */
export function messageOf(issue: z.core.$ZodIssue & { wording?: ErrorMessage }): ErrorMessage {
  if (issue.wording) return issue.wording;
  const [plain, pt = null] = wordsOf(issue) ?? [];
  return { en: issue.message, plain, pt };
}
