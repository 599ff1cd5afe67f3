import { MASK } from "../../contract/endpoints.js";
import { OPERATOR_NAMES as OPERATORS } from "../../contract/filters.js";
import type { EndpointOptions } from "../../contract/kinds.js";

/** Each kind gives the words for its own options. */
type OptionWords = Partial<Record<keyof EndpointOptions, { label: string; hint: string }>>;

const FILTER_EXAMPLE = '{"order.status": "paid", "order.total": {"$gte": 1000}}';
const BATCH_BODY = '{"events":[…]}';

export const en = {
  form: {
    editTitle: "Edit endpoint",
    kind: "Send events to",
    ownServer: "Your server",
    url: "URL",
    howToGetUrl: "How to get the URL",
    urlSteps: [] as string[],
    options: {} as OptionWords,
    newUrl: "New webhook URL",
    keepsUrl: (origin: string) =>
      `The present one is on ${origin}, and the rest of it is secret. Leave this empty to keep it.`,
    urlHint: "A public https address, such as https://example.com/webhooks.",
    twoUrls: "This looks like two URLs. Keep one.",
    spaceInUrl: "A URL can't have a space in it. Remove it, or write it as %20.",
    sameUrl:
      "Another endpoint already has this URL, so your server would get an event twice if both take it.",
    serviceUrl: (service: string) =>
      `This looks like a ${service} URL. Sent as they are, events may be refused there, and the URL won't be kept secret.`,
    chooseKind: (service: string) => `To post messages, choose ${service} at the top of this form.`,
    addKind: (service: string) => `To post messages, add another endpoint and choose ${service}.`,
    description: "Description",
    descriptionHint: "",
    eventsHint: "Tick none to receive every event, including types added later.",
    otherTypes: "Other types or groups",
    otherTypesHint: "Separated by commas. order.* takes every type that starts with order.",
    noTypesHint: "Leave it empty to receive every event.",
    unknownType: (pattern: string) => `No listed event type matches “${pattern}”.`,
    didYouMean: (name: string) => `Did you mean “${name}”?`,
    unknownTypeEffect: "A misspelt type brings no events.",
    narrowing: "Channels and filter",
    channels: "Channels",
    channelsHint:
      "Separated by commas or lines. Only events that name one of them are sent. Leave it empty to ignore channels.",
    filter: "Filter",
    filterHint: `Conditions on the event's data, all of which must hold, such as ${FILTER_EXAMPLE}. Operators: ${OPERATORS}. 1 and "1" are different values.`,
    advanced: "Advanced",
    headers: "Custom headers",
    headersHint:
      "One per line, as Name: value. A masked value stays as it is, unless the URL moves to another server: then type it again.",
    headerLine: "Write each header as Name: value, and each name once.",
    partOfMask: (name: string) =>
      `${name}: the asterisks would be sent as they are. Type the whole value, or leave just ${MASK} to keep the stored one.`,
    ordering: "Order",
    orderings: {
      none: "A failing event doesn't hold up later ones",
      strict: "Strict: a failing event holds up later ones",
    },
    maxInFlight: "Requests at once",
    inFlightHint: (most: number) =>
      `Up to ${most}. With more than 1, events can arrive out of order, so strict order uses 1.`,
    inFlightRange: (most: number) => `Use 1 to ${most}.`,
    rateLimit: "Requests per second",
    noLimit: "No limit",
    rateLimitHint: "Leave it empty for no limit.",
    batches: "Batches",
    batchWarning: `Get your server ready before you turn batches on. The body of every request becomes ${BATCH_BODY}, even for a single event or a test.`,
    batchesInUse: `The body of every request is ${BATCH_BODY}. Before you turn batches off, get your server ready for one event in each request.`,
    batchSize: "Events in a batch, at most",
    batchSizeHint: (most: number) => `2 to ${most}. Leave it empty to send without batches.`,
    batchSizeRange: (most: number) => `Use 2 to ${most}, or leave it empty.`,
    batchWait: "Seconds to wait for a batch to fill",
    batchWaitHint: "Leave it empty to send whatever is ready, with no wait.",
    batchWaitRange: (most: number) => `Use 0 to ${most}.`,
    batch: (size: string, wait?: string) =>
      `Up to ${size} events${wait ? `, waiting up to ${wait} to fill` : ""}`,
    secret: "Existing secret",
    secretHint: "Only if your server already has one. Otherwise one is made for you.",
    signing: "Signature",
    signings: {
      hmac: {
        label: "Shared secret (HMAC)",
        note: "The usual choice. Your server keeps a secret.",
      },
      ed25519: {
        label: "Public key (Ed25519)",
        note: "Your server checks with a public key, and has no secret to keep.",
      },
    },
    addedWithoutSecret: "The endpoint was added.",
    addedWithKey:
      "The endpoint was added. Your server checks its signatures with the public key on this page.",
    usedAlready:
      "This form has already added an endpoint, with other settings. Look at your endpoints first: sending it again adds another.",
  },
  trial: {
    event: "Event to try",
    eventHint: "Its id or reference. Leave it empty to try the latest events.",
    button: "Try without saving",
    summary: (passed: number, tried: number) =>
      `With these settings, ${passed} of ${tried} would be sent.`,
    unsaved: "Nothing was saved or sent.",
    noEvents: "There is no event to try yet.",
    notFound: "No event has that id or reference.",
    passes: "Would be sent",
    fails: "Left out",
    withdrawn: "Withdrawn",
    misses: {
      event_types: "Its type is not among those chosen.",
      channels: "It names none of these channels.",
      filter: "Its data doesn't meet",
    },
    data: "Its data",
    cut: "Only the start is shown.",
  },
};

export const ptBR: typeof en = {
  form: {
    editTitle: "Editar endpoint",
    kind: "Enviar eventos para",
    ownServer: "Seu servidor",
    url: "URL",
    howToGetUrl: "Como obter a URL",
    urlSteps: [],
    options: {},
    newUrl: "Nova URL do webhook",
    keepsUrl: (origin) =>
      `A atual fica em ${origin}, e o resto dela é secreto. Deixe em branco para mantê-la.`,
    urlHint: "Um endereço https público, como https://example.com/webhooks.",
    twoUrls: "Parece haver duas URLs aqui. Deixe só uma.",
    spaceInUrl: "Uma URL não pode ter espaço. Tire-o, ou escreva %20 no lugar.",
    sameUrl:
      "Outro endpoint já tem esta URL, então o seu servidor receberia duas vezes cada evento que os dois aceitam.",
    serviceUrl: (service) =>
      `Esta URL parece ser do ${service}. Enviados como estão, os eventos podem ser recusados lá, e a URL não ficará em segredo.`,
    chooseKind: (service) => `Para publicar mensagens, escolha ${service} no início do formulário.`,
    addKind: (service) => `Para publicar mensagens, adicione outro endpoint e escolha ${service}.`,
    description: "Descrição",
    descriptionHint: "",
    eventsHint:
      "Não marque nenhum para receber todos os eventos, inclusive os tipos criados depois.",
    otherTypes: "Outros tipos ou grupos",
    otherTypesHint: "Separados por vírgula. order.* inclui todo tipo que começa com order.",
    noTypesHint: "Deixe em branco para receber todos os eventos.",
    unknownType: (pattern) => `Nenhum tipo de evento listado corresponde a “${pattern}”.`,
    didYouMean: (name) => `Você quis dizer “${name}”?`,
    unknownTypeEffect: "Um tipo escrito errado não traz nenhum evento.",
    narrowing: "Canais e filtro",
    channels: "Canais",
    channelsHint:
      "Separados por vírgula ou por linha. Só são enviados os eventos que citam um deles. Deixe em branco para ignorar canais.",
    filter: "Filtro",
    filterHint: `Condições sobre os dados do evento, e todas precisam valer, como ${FILTER_EXAMPLE}. Operadores: ${OPERATORS}. 1 e "1" são valores diferentes.`,
    advanced: "Avançado",
    headers: "Cabeçalhos personalizados",
    headersHint:
      "Um por linha, como Nome: valor. Um valor mascarado continua como está, a menos que a URL mude de servidor: nesse caso, digite-o de novo.",
    headerLine: "Escreva cada cabeçalho como Nome: valor, sem repetir nomes.",
    partOfMask: (name) =>
      `${name}: os asteriscos seriam enviados como estão. Digite o valor inteiro, ou deixe só ${MASK} para manter o que está guardado.`,
    ordering: "Ordem",
    orderings: {
      none: "Um evento com falha não segura os seguintes",
      strict: "Estrita: um evento com falha segura os seguintes",
    },
    maxInFlight: "Requisições simultâneas",
    inFlightHint: (most) =>
      `Até ${most}. Com mais de 1, os eventos podem chegar fora de ordem; por isso a ordem estrita usa 1.`,
    inFlightRange: (most) => `Use de 1 a ${most}.`,
    rateLimit: "Requisições por segundo",
    noLimit: "Sem limite",
    rateLimitHint: "Deixe em branco para não limitar.",
    batches: "Lotes",
    batchWarning: `Prepare o seu servidor antes de ativar os lotes. O corpo de toda requisição passa a ser ${BATCH_BODY}, mesmo com um só evento ou em um teste.`,
    batchesInUse: `O corpo de toda requisição é ${BATCH_BODY}. Antes de desativar os lotes, prepare o seu servidor para um evento por requisição.`,
    batchSize: "Máximo de eventos por lote",
    batchSizeHint: (most) => `De 2 a ${most}. Deixe em branco para enviar sem lotes.`,
    batchSizeRange: (most) => `Use de 2 a ${most}, ou deixe em branco.`,
    batchWait: "Segundos de espera para encher um lote",
    batchWaitHint: "Deixe em branco para enviar o que estiver pronto, sem esperar.",
    batchWaitRange: (most) => `Use de 0 a ${most}.`,
    batch: (size, wait) => `Até ${size} eventos${wait ? `, com espera de até ${wait}` : ""}`,
    secret: "Segredo existente",
    secretHint: "Só se o seu servidor já tiver um. Caso contrário, um novo será gerado.",
    signing: "Assinatura",
    signings: {
      hmac: {
        label: "Segredo compartilhado (HMAC)",
        note: "A escolha mais comum. O seu servidor guarda um segredo.",
      },
      ed25519: {
        label: "Chave pública (Ed25519)",
        note: "O seu servidor confere com uma chave pública, sem segredo para guardar.",
      },
    },
    addedWithoutSecret: "O endpoint foi adicionado.",
    addedWithKey:
      "O endpoint foi adicionado. O seu servidor confere as assinaturas com a chave pública desta página.",
    usedAlready:
      "Este formulário já adicionou um endpoint, com outras configurações. Confira os seus endpoints antes: enviar de novo adiciona outro.",
  },
  trial: {
    event: "Evento para testar",
    eventHint: "O id ou a referência. Deixe em branco para testar os eventos mais recentes.",
    button: "Testar sem salvar",
    summary: (passed, tried) =>
      `Com estas configurações, ${passed} de ${tried} ${passed === 1 ? "seria enviado" : "seriam enviados"}.`,
    unsaved: "Nada foi salvo nem enviado.",
    noEvents: "Ainda não há evento para testar.",
    notFound: "Nenhum evento tem esse id ou essa referência.",
    passes: "Seria enviado",
    fails: "Ficaria de fora",
    withdrawn: "Retirado",
    misses: {
      event_types: "O tipo não está entre os escolhidos.",
      channels: "Ele não cita nenhum destes canais.",
      filter: "Os dados não atendem a",
    },
    data: "Dados do evento",
    cut: "Só o início é exibido.",
  },
};
