import type { EndpointKind } from "../../contract/kinds.js";
import type { Locale } from "../../contract/tenants.js";
import { WORDS, type Words } from "./index.js";

/* The other files speak of a plain webhook, and of "your server". Each kind replaces the words that don't fit it. */

type Replacements = { [Section in keyof Words]?: Partial<Words[Section]> };

function englishForChat(service: string, urlSteps: string[]): Replacements {
  const { banner } = WORDS.en;
  return {
    form: {
      url: "Webhook URL",
      urlSteps,
      urlHint: "Whoever has it can post to the channel, so it won't be shown again.",
      descriptionHint: "Such as the channel's name, to tell this endpoint from others.",
      rateLimitHint: `Leave it empty for the rate that ${service} allows.`,
      addedWithoutSecret: `The endpoint was added. Press Send test to see a message in ${service}.`,
    },
    banner: {
      failing: (since) =>
        `has been failing since ${since}. Check its webhook in ${service}, or it will be disabled.`,
      disabled: {
        ...banner.disabled,
        gone: `was disabled because ${service} no longer accepts its URL. Its events are being kept.`,
      },
      advice: {
        writer: { ...banner.advice.writer, fix: "Give it a URL that works, then enable it." },
        reader: {
          ...banner.advice.reader,
          fix: "Ask someone with full access to give it a URL that works, and to enable it.",
        },
      },
    },
    obstacles: { receiverPause: (until) => `Paused until ${until}, as ${service} asked.` },
    delivery: {
      delivered: `${service} accepted this message.`,
      arrived: {
        ...WORDS.en.delivery.arrived,
        refused: `This event arrived, and ${service} refused the resend.`,
      },
      duplicate: "Its response may say why.",
      neverConfirmed: `${service} never confirmed this message, and no retry is left.`,
    },
    causes: {
      http_status: `${service} refused the message. Its response may say why.`,
      redirect: `The answer was a redirect, which is never followed. Copy the URL from ${service} again.`,
      timeout: `${service} didn't answer in time.`,
      connection: `No connection to ${service} could be made or kept. If it broke midway, the message may have been posted.`,
      dns: `The URL's host name wasn't found. Copy the URL from ${service} again.`,
      refused: `${service} doesn't let this URL post. Check the webhook there, or give the endpoint a new URL.`,
      missing: `${service} no longer has this webhook or its channel. Give the endpoint a new URL.`,
      busy: `${service} said it gets too many messages. A lower limit in the endpoint's settings would slow them down.`,
    },
    backlog: {
      intro: `${service} accepts the messages, but they are waiting for their turn. None is lost.`,
      responseTime: `${service} answers in`,
      noAnswers: `There is no estimate yet, since ${service} has no recent answers to go by.`,
      rateLimited: (limit) =>
        `Its limit of requests per second, ${limit}, is what holds it back. ${service} limits them too, so it may help to choose fewer event types.`,
      estimate: "These are estimates. They assume that events keep coming at this rate.",
      strict: "Strict order allows only one request at a time.",
    },
  };
}

function portugueseForChat(service: string, urlSteps: string[]): Replacements {
  const { banner } = WORDS["pt-BR"];
  return {
    form: {
      url: "URL do webhook",
      urlSteps,
      urlHint: "Quem a tiver pode publicar no canal, por isso ela não será exibida de novo.",
      descriptionHint: "Por exemplo, o nome do canal, para distinguir este endpoint dos outros.",
      rateLimitHint: `Deixe em branco para usar o ritmo que o ${service} permite.`,
      addedWithoutSecret: `O endpoint foi adicionado. Clique em Enviar teste para ver uma mensagem no ${service}.`,
    },
    banner: {
      failing: (since) =>
        `está falhando desde ${since}. Verifique o webhook no ${service}, ou o endpoint será desativado.`,
      disabled: {
        ...banner.disabled,
        gone: `foi desativado porque o ${service} não aceita mais a URL dele. Os eventos estão guardados.`,
      },
      advice: {
        writer: { ...banner.advice.writer, fix: "Informe uma URL que funcione e ative-o." },
        reader: {
          ...banner.advice.reader,
          fix: "Peça a alguém com acesso total que informe uma URL que funcione e o ative.",
        },
      },
    },
    obstacles: { receiverPause: (until) => `Envio pausado até ${until}, como o ${service} pediu.` },
    delivery: {
      delivered: `O ${service} aceitou esta mensagem.`,
      arrived: {
        ...WORDS["pt-BR"].delivery.arrived,
        refused: `Este evento chegou, e o ${service} recusou o reenvio.`,
      },
      duplicate: "A resposta dele pode dizer o motivo.",
      neverConfirmed: `O ${service} nunca confirmou esta mensagem, e as tentativas acabaram.`,
    },
    causes: {
      http_status: `O ${service} recusou a mensagem. A resposta dele pode dizer o motivo.`,
      redirect: `A resposta foi um redirecionamento, que nunca é seguido. Copie a URL do ${service} de novo.`,
      timeout: `O ${service} não respondeu a tempo.`,
      connection: `Não foi possível abrir ou manter a conexão com o ${service}. Se ela caiu no meio, a mensagem pode ter sido publicada.`,
      dns: `O domínio da URL não foi encontrado. Copie a URL do ${service} de novo.`,
      refused: `O ${service} não deixa esta URL publicar. Verifique o webhook lá, ou informe uma nova URL no endpoint.`,
      missing: `O ${service} não tem mais este webhook ou o canal dele. Informe uma nova URL no endpoint.`,
      busy: `O ${service} disse que recebe mensagens demais. Um limite menor nas configurações do endpoint reduziria o ritmo.`,
    },
    backlog: {
      intro: `O ${service} aceita as mensagens, mas elas estão esperando a vez. Nenhuma se perdeu.`,
      responseTime: `O ${service} responde em`,
      noAnswers: `Ainda não há estimativa, pois não há respostas recentes do ${service}.`,
      rateLimited: (limit) =>
        `O que o segura é o limite de requisições por segundo, ${limit}. O ${service} também as limita, então pode ajudar escolher menos tipos de evento.`,
      estimate: "São estimativas. Elas supõem que os eventos continuem chegando neste ritmo.",
      strict: "A ordem estrita permite só uma requisição por vez.",
    },
  };
}

const REPLACEMENTS: Record<EndpointKind, Record<Locale, Replacements>> = {
  http: { en: {}, "pt-BR": {} },
  sqs: { en: {}, "pt-BR": {} },
  eventbridge: { en: {}, "pt-BR": {} },
  s3: { en: {}, "pt-BR": {} },
  slack: {
    en: englishForChat("Slack", [
      "At api.slack.com/apps, create an app for your workspace, or open one that you have.",
      "Open “Incoming Webhooks”, and turn on “Activate Incoming Webhooks”.",
      "Add a new webhook to the workspace, choose the channel, and allow it.",
      "Copy the webhook's URL, and paste it here.",
    ]),
    "pt-BR": portugueseForChat("Slack", [
      "Em api.slack.com/apps, crie um app para o seu workspace, ou abra um que você já tenha.",
      "Abra “Incoming Webhooks” e ligue “Activate Incoming Webhooks”.",
      "Adicione um novo webhook ao workspace, escolha o canal e autorize.",
      "Copie a URL do webhook e cole-a aqui.",
    ]),
  },
  discord: {
    en: englishForChat("Discord", [
      "In Discord, open “Server Settings”, then “Integrations”, then “Webhooks”.",
      "Press “New Webhook”, and choose its channel.",
      "Press “Copy Webhook URL”, and paste it here.",
    ]),
    "pt-BR": portugueseForChat("Discord", [
      "No Discord, abra as configurações do servidor, depois “Integrações” e “Webhooks”.",
      "Clique em “Novo webhook” e escolha o canal dele.",
      "Clique em “Copiar URL do webhook” e cole-a aqui.",
    ]),
  },
  teams: {
    en: englishForChat("Teams", [
      "In Teams, open the channel's “More options” (…), and choose “Workflows”.",
      "Choose “Send webhook alerts to a channel”. The templates for specific people or for an organization need a sign-in, and won't work.",
      "Check the team and the channel, and save.",
      "Copy the webhook's link, and paste it here.",
    ]),
    "pt-BR": portugueseForChat("Teams", [
      "No Teams, abra “Mais opções” (…) do canal e escolha “Fluxos de trabalho” (Workflows).",
      "Escolha “Enviar alertas de webhook para um canal”. Os modelos para pessoas específicas ou para uma organização exigem login e não funcionam.",
      "Confira a equipe e o canal, e salve.",
      "Copie o link do webhook e cole-o aqui.",
    ]),
  },
};

/** Returns the words for a page, or a part of one, that is about an endpoint of this kind. */
export function wordsFor(locale: Locale, kind: EndpointKind): Words {
  const usual: Words & Record<string, object> = WORDS[locale];
  const sections = Object.entries<object>(REPLACEMENTS[kind][locale]).map(([section, words]) => [
    section,
    { ...usual[section], ...words },
  ]);
  return { ...usual, ...Object.fromEntries(sections) };
}
