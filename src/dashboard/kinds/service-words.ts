import { capitalized } from "../words/capitalized.js";
import { WORDS } from "../words/index.js";
import type { Replacements } from "./kind.js";

/* These words fit any service that stands where a plain webhook has "your server". */

export function englishForService(service: string): Replacements {
  const subject = capitalized(service);
  return {
    obstacles: { receiverPause: (until) => `Paused until ${until}, as ${service} asked.` },
    delivery: {
      arrived: {
        ...WORDS.en.delivery.arrived,
        refused: `This event arrived, and ${service} refused the resend.`,
      },
      duplicate: "Its response may say why.",
    },
    causes: { timeout: `${subject} didn't answer in time.` },
    backlog: {
      responseTime: `${subject} answers in`,
      noAnswers: `There is no estimate yet, since ${service} has no recent answers to go by.`,
      beyondEstimate:
        "There is no estimate, since the present settings already allow about as much as can be sent.",
      estimate: "These are estimates. They assume that events keep coming at this rate.",
    },
    recover: { mayRepeat: "One that timed out may have arrived already, and would arrive twice." },
    recovery: { someFailed: `Finished, but ${service} didn't accept them all.` },
  };
}

export function portugueseForService(service: string): Replacements {
  return {
    obstacles: { receiverPause: (until) => `Envio pausado até ${until}, como o ${service} pediu.` },
    delivery: {
      arrived: {
        ...WORDS["pt-BR"].delivery.arrived,
        refused: `Este evento chegou, e o ${service} recusou o reenvio.`,
      },
      duplicate: "A resposta dele pode dizer o motivo.",
    },
    causes: { timeout: `O ${service} não respondeu a tempo.` },
    backlog: {
      responseTime: `O ${service} responde em`,
      noAnswers: `Ainda não há estimativa, pois não há respostas recentes do ${service}.`,
      beyondEstimate:
        "Não há estimativa, pois a configuração atual já permite quase tudo o que é possível enviar.",
      estimate: "São estimativas. Elas supõem que os eventos continuem chegando neste ritmo.",
    },
    recover: {
      mayRepeat: "Uma entrega que ficou sem resposta pode já ter chegado, e chegaria duas vezes.",
    },
    recovery: { someFailed: `Concluída, mas o ${service} não aceitou todas as entregas.` },
  };
}
