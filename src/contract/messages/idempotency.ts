import { type ErrorMessages, englishOnly } from "./message.js";

/** Messages about idempotency keys, and about repeats of a request. */
export const idempotency = {
  keyNotUtf8: englishOnly("must be ASCII or UTF-8"),
  keyOfOtherRequest: {
    en: "was used for a different request; send the same request, or a new key",
    pt: "já foi usada em outra requisição; repita a mesma requisição ou use uma chave nova",
  },
  keyOfOtherEvent: englishOnly(
    "was used for a different event; send the same event, or a new key or id",
  ),
  keyOfWithdrawnEvent: englishOnly(
    "belongs to an event that was withdrawn, so nothing was sent; use a new id or key",
  ),
  stillUnderWay: {
    en: "An earlier try is still under way. Retry shortly.",
    pt: "Uma tentativa anterior ainda está em andamento. Tente de novo em instantes.",
  },
} satisfies ErrorMessages;
