import type { ErrorMessages } from "./message.js";

/** Messages about Recado's own failures. */
export const faults = {
  storageFault: {
    en: "The change may or may not have been stored. Retry; for a publish, keep the idempotency key.",
    pt: "O banco de dados não respondeu, e a alteração pode ou não ter sido salva. Tente de novo; ao publicar, mantenha a chave de idempotência.",
  },
  resolverFault: {
    en: "The URL's host could not be checked, and nothing was saved. Retry.",
    pt: "Não foi possível verificar o domínio da URL, e nada foi salvo. Tente de novo.",
  },
  secretFault: {
    en: "The operator must set SECRETS_KEY or SECRETS_KEY_PREVIOUS to the key that encrypted it. If that key is lost, rotate with overlap_seconds 0.",
    pt: "Um segredo guardado não pôde ser decifrado. O operador deve definir SECRETS_KEY ou SECRETS_KEY_PREVIOUS com a chave que o cifrou. Se ela foi perdida, rotacione com overlap_seconds 0.",
  },
  dispatcherFault: {
    en: "The change is stored, but may not have taken effect yet. Repeat the request.",
    pt: "A alteração foi salva, mas pode ainda não estar valendo. Repita a requisição.",
  },
  internalFault: {
    en: "The cause is in the Worker's log, under this request id.",
    pt: "Ocorreu um erro interno. A causa está no log do Worker, sob o id desta requisição.",
  },
} satisfies ErrorMessages;
