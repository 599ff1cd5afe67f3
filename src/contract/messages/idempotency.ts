import type { ErrorMessages } from "./message.js";

/** Messages about idempotency keys, and about repeats of a request. */
export const idempotency = {
  keyNotUtf8: { en: "must be ASCII or UTF-8", pt: "deve ser ASCII ou UTF-8" },
  keyOfOtherRequest: {
    en: "was used for a different request; send the same request, or a new key",
    pt: "já foi usada em outra requisição; repita a mesma requisição ou use uma chave nova",
  },
  keyOfOtherEvent: {
    en: "was used for a different event; send the same event, or a new key or id",
    pt: "já identifica outro evento; envie o mesmo evento, ou uma chave ou um id novo",
  },
  keyOfWithdrawnEvent: {
    en: "belongs to an event that was withdrawn, so nothing was sent; use a new id or key",
    pt: "pertence a um evento que foi retirado, então nada foi enviado; use um id ou uma chave nova",
  },
  stillUnderWay: {
    en: "An earlier try is still under way. Retry shortly.",
    pt: "Uma tentativa anterior ainda está em andamento. Tente de novo em instantes.",
  },
} satisfies ErrorMessages;
