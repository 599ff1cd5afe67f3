import type { FieldError } from "../contract/common.js";
import { type Problem, summarize } from "../contract/problem.js";
import type { Locale } from "../contract/tenants.js";
import { PLAIN_ENGLISH } from "./en.js";
import { phrasebook } from "./phrasebook.js";
import { PORTUGUESE, PORTUGUESE_BY_CODE } from "./pt-br.js";

const english = phrasebook(PLAIN_ENGLISH);
const portuguese = phrasebook(PORTUGUESE);

/** One message in plain words. A message with no translation gets its code's sentence instead. */
function reword(message: string, { code }: Problem, locale: Locale): string {
  if (locale === "en") return english(message) ?? message;
  return portuguese(message) ?? PORTUGUESE_BY_CODE[code];
}

/** A problem's detail and each field's error, in plain words of the reader's language. */
export function localizeProblem(
  problem: Problem,
  locale: Locale,
): { detail: string; errors: FieldError[] } {
  const say = (message: string): string => reword(message, problem, locale);
  const errors = problem.errors.map((error) => ({ ...error, detail: say(error.detail) }));
  if (errors.length > 0) return { detail: summarize(errors, say), errors };
  // This problem alone is a list of messages, with a sentence for each bad setting.
  const messages =
    problem.code === "not_configured" ? problem.message.split(/(?<=\.) /) : [problem.message];
  return { detail: messages.map(say).join(" "), errors };
}
