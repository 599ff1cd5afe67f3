import type { ErrorMessage, ErrorMessages } from "./message.js";

/** How a Portuguese sentence opens for each thing that may be missing. */
const THINGS = {
  tenant: "Esta conta",
  endpoint: "Este endpoint",
  event: "Este evento",
  delivery: "Esta entrega",
  key: "Esta chave",
  page: "Esta página",
  application: "Esta aplicação",
  attempt: "Esta tentativa",
  message: "Esta mensagem",
  task: "Esta tarefa",
  recovery: "Esta recuperação",
  "event type": "Este tipo de evento",
  "event type of the operator's": "Este tipo de evento do operador",
};

export type Thing = keyof typeof THINGS;

/** Messages about a request's route, body and cursor, whatever it asks for. */
export const requests = {
  noSuchRoute: { en: "No such route. See /docs.", pt: "Esta rota não existe. Consulte /docs." },
  notJsonType: {
    en: "Send Content-Type: application/json, uncompressed.",
    pt: "Envie Content-Type: application/json, sem compressão.",
  },
  bodyTooLarge: (maxBytes: number) => ({
    en: `The body is over ${maxBytes} bytes. Send less in one request.`,
    pt: `O corpo passa de ${maxBytes} bytes. Envie menos dados em cada requisição.`,
  }),
  bodyNotUtf8: {
    en: "The body is not valid UTF-8. Encode it as UTF-8.",
    pt: "O corpo não está em UTF-8 válido. Codifique-o em UTF-8.",
  },
  nestedTooDeep: (max: number) => ({
    en: `is nested over ${max} levels deep; flatten it`,
    pt: `tem mais de ${max} níveis de aninhamento; simplifique a estrutura`,
  }),
  tooManyFields: (count: number) => ({
    en: `has ${count} fields; send only those that it takes`,
    pt: `tem ${count} campos; envie apenas os que são aceitos`,
  }),
  unknownField: {
    en: "unknown field; remove it or check its spelling",
    pt: "campo desconhecido; remova-o ou confira a grafia",
  },
  repeatedField: { en: "appears twice; send it once", pt: "aparece duas vezes; envie apenas uma" },
  forbiddenKey: { en: "is not allowed as a key", pt: "não pode ser usado como chave" },
  unknownCursor: {
    en: "no item has this id, or it was pruned; start again without a cursor",
    pt: "nenhum item tem este id, ou ele já expirou; recomece sem o cursor",
  },
  overtakenCursor: {
    en: "events after this one were pruned; reconcile, then start again without a cursor",
    pt: "eventos posteriores a este já expiraram; concilie os seus dados e recomece sem o cursor",
  },
  noSuch: (thing: Thing) => ({
    en: `No such ${thing}. Check the id, the tenant and the environment.`,
    pt: `${THINGS[thing]} não existe. Confira o id, a conta e o ambiente.`,
  }),
  bodyNotJson: (cause: ErrorMessage) => ({
    en: `The body is not valid JSON: ${cause.en}`,
    pt: cause.pt && `O corpo não é um JSON válido: ${cause.pt}.`,
  }),
  notJson: (cause: ErrorMessage) => ({
    en: `is not valid JSON: ${cause.en}`,
    pt: cause.pt && `não é um JSON válido: ${cause.pt}`,
  }),
  andMore: (count: number) => ({ en: `and ${count} more`, pt: `e mais ${count}` }),
} satisfies ErrorMessages;
