import type { ErrorMessages } from "./message.js";

/** Messages about the kinds of value that many requests share. */
export const fields = {
  required: { en: "is required", pt: "é obrigatório" },
  empty: { en: "must not be empty", pt: "não pode ficar em branco" },
  notUnicode: { en: "must be valid Unicode text", pt: "deve ser um texto Unicode válido" },
  notOneLine: {
    en: "must be one line of printable text",
    pt: "deve ter uma só linha, sem caracteres de controle",
  },
  notAnObject: { en: "must be a JSON object", pt: "deve ser um objeto JSON" },
  notATime: {
    en: "must be an ISO 8601 time with a zone, such as 2026-08-15T14:02:55Z",
    pt: "deve ser uma data e hora ISO 8601 com fuso, como 2026-08-15T14:02:55-03:00",
  },
  yearOutOfRange: {
    en: "must fall in the years 0000 to 9999, in UTC",
    pt: "deve estar entre os anos 0000 e 9999, em UTC",
  },
  untilBeforeSince: {
    en: "must not be before since",
    plain: "must not be before the start of the period",
    pt: "não pode ser anterior ao início do período",
  },
} satisfies ErrorMessages;
