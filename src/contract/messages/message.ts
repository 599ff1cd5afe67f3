/** An error's text in every wording. It is plain data, so a form or an RPC can carry it. */
export interface ErrorMessage {
  /** The API's English, which is released and must not change. */
  en: string;
  /** The dashboard's English, where the API's is written for programmers. */
  plain?: string;
  /** With null, a reader of Portuguese gets the sentence of the problem's code. */
  pt: string | null;
}

/** A message that holds values is a function of them, so both languages get the same ones. */
export type ErrorMessages = Record<string, ErrorMessage | ((...values: never[]) => ErrorMessage)>;

/** A message that has no Portuguese. The routes that answer in Portuguese must never give one. */
export function englishOnly(en: string): ErrorMessage {
  return { en, pt: null };
}

/** The Portuguese for each environment. */
export const ENVIRONMENTS = { test: "teste", live: "produção" };
