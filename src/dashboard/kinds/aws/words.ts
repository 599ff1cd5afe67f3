import { capitalized } from "../../words/capitalized.js";
import { WORDS } from "../../words/index.js";
import type { Replacements } from "../kind.js";

export function englishForAws(service: string): Replacements {
  const subject = capitalized(service);
  const batches =
    "Each event stays a message of its own, so nothing changes for what reads them. Batches don't go with strict order.";
  return {
    form: {
      sameUrl:
        "Another endpoint already sends there, so an event would arrive twice if both take it.",
      serviceUrl: (name) =>
        `This looks like a URL of ${name}, which expects an access key. A plain webhook would be refused there.`,
      chooseKind: (name) => `Choose ${name} at the top of this form.`,
      addKind: (name) => `Add another endpoint, and choose ${name}.`,
      batchWarning: batches,
      batchesInUse: batches,
      addedWithoutSecret: `The endpoint was added. Press Send test to see whether ${service} takes its events.`,
    },
    banner: {
      failing: (since) =>
        `has been failing since ${since}. Its failed deliveries say why. Fix the cause, or it will be disabled.`,
      advice: {
        writer: { ...WORDS.en.banner.advice.writer, fix: "Fix the cause, then enable it." },
        reader: {
          ...WORDS.en.banner.advice.reader,
          fix: "Once the cause is fixed, ask someone with full access to enable it.",
        },
      },
    },
    delivery: {
      delivered: `${subject} accepted this event.`,
      neverConfirmed: `${subject} never confirmed this event, and no retry is left.`,
      answerNotKept: "",
    },
    causes: {
      http_status: `${subject} answered with an error. If it gave a reason, that is below.`,
      rejected: `The answer came, but doesn't say that ${service} took this event. The reason is below.`,
      too_large: `This event is too large for ${service}, so it isn't retried. A script can make it smaller.`,
      redirect: "The answer was a redirect, which is never followed. Check the URL and its region.",
      connection: `No connection to ${service} could be made or kept. If it broke midway, the event may have arrived.`,
      dns: "The URL's host name wasn't found. Check its spelling, and the region in it.",
      missing: `${subject} has nothing by that name. Check the URL, and its region.`,
      refused: `${subject} denied access. The endpoint's page shows what its key must be allowed.`,
      busy: `${subject} said it gets too many requests. Batches, or a limit in the endpoint's settings, would make fewer.`,
    },
    shaping: { failsNow: "Made now, this event's request fails." },
    backlog: {
      intro: `${subject} accepts the events, but they are waiting for their turn. None is lost.`,
      strict:
        "Strict order allows only one request at a time, and no batches. To send faster, edit the endpoint and change its order.",
    },
  };
}

export function portugueseForAws(service: string): Replacements {
  const batches =
    "Cada evento continua sendo uma mensagem, então nada muda para quem as lê. Os lotes não combinam com a ordem estrita.";
  const { advice } = WORDS["pt-BR"].banner;
  return {
    form: {
      sameUrl:
        "Outro endpoint já envia para lá, então cada evento que os dois aceitam chegaria duas vezes.",
      serviceUrl: (name) =>
        `Esta URL parece ser do ${name}, que exige uma chave de acesso. Um webhook comum seria recusado lá.`,
      chooseKind: (name) => `Escolha ${name} no início do formulário.`,
      addKind: (name) => `Adicione outro endpoint e escolha ${name}.`,
      batchWarning: batches,
      batchesInUse: batches,
      addedWithoutSecret: `O endpoint foi adicionado. Clique em Enviar teste para ver se o ${service} aceita os eventos.`,
    },
    banner: {
      failing: (since) =>
        `está falhando desde ${since}. As entregas com falha dizem o motivo. Corrija a causa, ou o endpoint será desativado.`,
      advice: {
        writer: { ...advice.writer, fix: "Corrija a causa e ative-o." },
        reader: {
          ...advice.reader,
          fix: "Depois de corrigida a causa, peça a alguém com acesso total que o ative.",
        },
      },
    },
    delivery: {
      delivered: `O ${service} aceitou este evento.`,
      neverConfirmed: `O ${service} nunca confirmou este evento, e as tentativas acabaram.`,
      answerNotKept: "",
    },
    causes: {
      http_status: `O ${service} respondeu com um erro. Se ele deu um motivo, está abaixo.`,
      rejected: `A resposta chegou, mas não diz que o ${service} aceitou este evento. O motivo está abaixo.`,
      too_large: `Este evento é grande demais para o ${service}, e por isso não haverá outra tentativa. Um script pode reduzi-lo.`,
      redirect:
        "A resposta foi um redirecionamento, que nunca é seguido. Confira a URL e a região dela.",
      connection: `Não foi possível abrir ou manter a conexão com o ${service}. Se ela caiu no meio, o evento pode ter chegado.`,
      dns: "O domínio da URL não foi encontrado. Confira a grafia e a região que está nele.",
      missing: `O ${service} não tem nada com esse nome. Confira a URL e a região dela.`,
      refused: `O ${service} negou o acesso. A página do endpoint mostra as permissões de que a chave precisa.`,
      busy: `O ${service} disse que recebe requisições demais. Lotes, ou um limite nas configurações do endpoint, reduziriam o número delas.`,
    },
    shaping: { failsNow: "Montada agora, a requisição deste evento falha." },
    backlog: {
      intro: `O ${service} aceita os eventos, mas eles estão esperando a vez. Nenhum se perdeu.`,
      strict:
        "A ordem estrita permite só uma requisição por vez, e sem lotes. Para enviar mais rápido, edite o endpoint e mude a ordem.",
    },
  };
}
