import type { ErrorMessage, ErrorMessages } from "./message.js";

/** Messages about a transformation's settings, and about a run that failed. */
export const transformations = {
  transformationsOff: {
    en: "transformations are turned off for this tenant",
    plain: "transformations are turned off for this account",
    pt: "as transformações estão desativadas para esta conta",
  },
  scriptTooLong: (kib: number) => ({
    en: `must be at most ${kib} KiB`,
    pt: `deve ter no máximo ${kib} KiB`,
  }),
  tooManyVariables: (max: number) => ({
    en: `holds at most ${max} variables`,
    pt: `aceita no máximo ${max} variáveis`,
  }),
  badVariableName: {
    en: "must be 1 to 100 of A-Za-z0-9_.-",
    pt: "deve ter de 1 a 100 caracteres entre A-Za-z0-9_.-",
  },
  variablesForNewCode: (names: string) => ({
    en: `new code could print the stored values of ${names}; send them again, or {} for none`,
    plain: `new code could print the stored values of ${names}; type them again`,
    pt: `um código novo poderia exibir os valores guardados de ${names}; informe-os de novo`,
  }),
  variablesForNewRoute: {
    en: "this code may set the URL, so one variable could send another elsewhere; send every value again",
    plain:
      "this code may set the URL, so one variable could send another elsewhere; type every value again",
    pt: "este código pode definir a URL, e uma variável poderia enviar outra a outro lugar; informe todos os valores de novo",
  },
  variablesForOtherOrigin: {
    en: "stored values are not sent to another origin or chat; send the transformation again, with them",
    plain:
      "the transformation's variables are not sent to another origin or chat; remove them first, and add them again afterwards",
    pt: "as variáveis da transformação não são enviadas a outra origem nem a outro chat; remova-as antes, e informe-as de novo depois",
  },
  onLine: (cause: ErrorMessage, line: number) => ({
    en: `line ${line}: ${cause.en}`,
    pt: `linha ${line}: ${cause.pt ?? cause.en}`,
  }),
  /** QuickJS and the script's author choose these words. */
  scriptThrew: (message: string) => ({ en: message, pt: message }),
  noHandler: {
    en: "the code must declare function handler(webhook)",
    pt: "o código deve declarar function handler(webhook)",
  },
  outOfSteps: (steps: number) => ({
    en: `the script did not finish within its ${steps} steps`,
    pt: `o script não terminou dentro dos seus ${steps} passos`,
  }),
  outOfMemory: { en: "the script ran out of memory", pt: "o script ficou sem memória" },
  tooDeep: {
    en: "the script's calls or brackets are nested too deeply",
    pt: "o script tem chamadas ou parênteses aninhados demais",
  },
  resultTooLarge: (mib: number) => ({
    en: `the script's result is over ${mib} MiB`,
    pt: `o resultado do script passa de ${mib} MiB`,
  }),
  notAWebhook: {
    en: "handler must return the webhook, with its payload",
    pt: "handler deve retornar o webhook, com o seu payload",
  },
  badResult: (cause: ErrorMessage, property: string) => ({
    en: `webhook.${property}: ${cause.en}`,
    pt: `webhook.${property}: ${cause.pt ?? cause.en}`,
  }),
  onlyPayloadAndCancel: {
    en: "in a batch, and for this kind of endpoint, a script may set only payload and cancel",
    pt: "em um lote, e neste tipo de endpoint, o script só pode definir payload e cancel",
  },
  onlyJsonBodies: {
    en: "is not supported, since every body is JSON; set payload",
    pt: "não é aceito, pois todo corpo é JSON; defina payload",
  },
  badMethod: { en: "must be POST, PUT or PATCH", pt: "deve ser POST, PUT ou PATCH" },
  notWritable: {
    en: "the request could not be written",
    pt: "não foi possível montar a requisição",
  },
  needsOneSample: {
    en: "send either event_id, or type and data",
    pt: "informe event_id, ou então type e data",
  },
} satisfies ErrorMessages;
