import type { ErrorMessages } from "./message.js";

/** Messages about kinds of endpoint, and their options. */
export const destinations = {
  kindIsFixed: {
    en: "can't change; create another endpoint",
    pt: "não pode mudar; crie outro endpoint",
  },
  notForKind: (kind: string) => ({
    en: `does not apply to an endpoint of kind ${kind}`,
    pt: `não se aplica a um endpoint do tipo ${kind}`,
  }),
  needsWholeUrl: {
    en: "must be the incoming webhook's whole URL, with its path",
    pt: "deve ser a URL inteira do webhook de entrada, com o caminho",
  },
  urlOfOtherKind: (kind: string) => ({
    en: `belongs to another service; choose the kind ${kind}`,
    pt: `pertence a outro serviço; escolha o tipo ${kind}`,
  }),
  urlLike: (example: string) => ({
    en: `must be like ${example}`,
    pt: `deve ser como ${example}`,
  }),
  valuesForOtherPlace: {
    en: "stored values are not sent to another queue, bucket or bus, which a new key may mean unless the bus is an ARN; send them again",
    plain:
      "stored headers and script variables are not sent to another queue, bucket or bus, which a new key may mean unless the bus is an ARN; remove them first, and add them again afterwards",
    pt: "os cabeçalhos e as variáveis do script não são enviados a outra fila, bucket ou barramento, e uma nova chave pode indicar outro se ele não for um ARN; remova-os antes, e informe-os de novo depois",
  },
  batchTooLarge: (kind: string, max: number) => ({
    en: `must be at most ${max} for an endpoint of kind ${kind}`,
    pt: `deve ser no máximo ${max} em um endpoint do tipo ${kind}`,
  }),
  batchBreaksOrder: {
    en: "can't go with strict order, since this service may take an event and refuse the one before it",
    pt: "não combina com a ordem estrita, pois este serviço pode aceitar um evento e recusar o anterior",
  },
  badEventBus: {
    en: "must be the bus's name, such as default, or its ARN",
    pt: "deve ser o nome do barramento, como default, ou o ARN dele",
  },
  sourceOfAws: {
    en: 'must not start with "aws.", which AWS keeps for its own events',
    pt: 'não pode começar com "aws.", que a AWS reserva para os próprios eventos',
  },
  tooLargeToSend: (bytes: number, max: number) => ({
    en: `the event takes ${bytes} bytes, and the service allows ${max}`,
    pt: `o evento ocupa ${bytes} bytes, e o serviço aceita ${max}`,
  }),
  typeTooLong: (max: number) => ({
    en: `the event's type is over the ${max} characters that the service allows`,
    pt: `o tipo do evento passa dos ${max} caracteres que o serviço aceita`,
  }),
  detailNotObject: {
    en: "must be an object, since EventBridge takes nothing else",
    pt: "deve ser um objeto, pois o EventBridge não aceita outra coisa",
  },
  unclosedPath: { en: "{{ has no }} after it", pt: "{{ não tem }} depois" },
  badTemplatePath: (path: string) => ({
    en: `{{${path}}} must be {{id}}, {{type}}, {{reference}}, or a path such as {{data.order.number}}`,
    pt: `{{${path}}} deve ser {{id}}, {{type}}, {{reference}} ou um caminho como {{data.order.number}}`,
  }),
  tooManyTemplatePaths: (max: number) => ({
    en: `a template holds at most ${max} paths`,
    pt: `um modelo aceita no máximo ${max} caminhos`,
  }),
  messageNotObject: {
    en: "must be an object, which is the whole chat message",
    pt: "deve ser um objeto, que é a mensagem inteira",
  },
} satisfies ErrorMessages;
