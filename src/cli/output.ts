/** Represents a failure whose message is all that the user needs. */
export class CliError extends Error {}

/** Means that the command was typed wrong, and did nothing. */
export class UsageError extends CliError {
  readonly code = "bad_usage";
}

/** Escapes control characters, so that text from an API, a file or a receiver can't drive the terminal. */
export function printable(text: string): string {
  const escaped = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, escaped);
}

/** Prints each fact once: as a line of JSON with `--json`, and otherwise as text. */
export type Report = (fact: object, text: string) => void;

/** Progress and warnings go to standard error, so that standard output stays data. */
export function note(text: string): void {
  console.error(printable(text));
}
