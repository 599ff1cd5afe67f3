import type { ErrorMessage } from "./message.js";

/** The runtime gives these causes as English text alone, so only a pattern can recognise them. */
const CAUSES: [english: RegExp, portuguese: string][] = [
  [/^Unexpected end of JSON input$/, "o texto termina antes do esperado"],
  [/^Unexpected token '(.*?)', (.*) is not valid JSON$/s, "caractere inesperado '$1' em $2"],
  [
    /^.* JSON at position \d+ \(line (\d+) column (\d+)\)$/s,
    "erro de sintaxe na linha $1, coluna $2",
  ],
];

/** Why `JSON.parse` threw `error`. */
export function syntaxCause(error: unknown): ErrorMessage {
  const en = (error as Error).message;
  const known = CAUSES.find(([english]) => english.test(en));
  return { en, pt: known ? en.replace(...known) : null };
}
