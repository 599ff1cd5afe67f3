import type { MissReason } from "../../features/history/unmatched.js";

export const en = {
  eventPage: {
    type: "Type",
    channels: "Channels",
    published: "Published",
    unmatched: "No endpoint took this event.",
    missed: "Endpoints that didn't get it",
  },
  unmatched: {
    title: "Events that went to no endpoint",
    titleOfOne: "Events that didn't go to this endpoint",
    why: "Why",
    onlyLatest: (count: number) => `The latest ${count}.`,
    noEndpoint: "There is no endpoint to send it to.",
    moreEndpoints: (count: number) => `Other endpoints: ${count}.`,
    reasons: {
      added_later: "was added after this event.",
      event_types: "doesn't take this event's type.",
      channels: "takes only channels that this event doesn't name.",
      filter: "has a filter that this event's data doesn't meet.",
      changed:
        "had other settings at the time. It would take this event now. To send it, use Recover and tick the events that it never had.",
    } satisfies Record<MissReason, string>,
  },
  publishing: {
    intro: "This is a real event: every endpoint of this tenant that matches will receive it.",
    example: "Start from the example of",
    useExample: "Use this example",
    referenceHint: "Optional. What people will search for, such as an order number.",
    channelsHint: "Optional. Separated by commas or lines.",
    data: "Data, as a JSON object",
    published: (count: number) =>
      `The event was published for ${count} ${count === 1 ? "endpoint" : "endpoints"}.`,
    unmatched: "The event was published, but no endpoint matched it.",
    usedForm:
      "This form has already published a different event. Press Publish again to publish this one too.",
  },
  deliverySearch: {
    title: "Find an order in any tenant",
    none: (text: string) => `No event or delivery of any tenant has the reference or id “${text}”.`,
  },
};

export const ptBR: typeof en = {
  eventPage: {
    type: "Tipo",
    channels: "Canais",
    published: "Publicado em",
    unmatched: "Nenhum endpoint recebeu este evento.",
    missed: "Endpoints que não o receberam",
  },
  unmatched: {
    title: "Eventos que não foram para nenhum endpoint",
    titleOfOne: "Eventos que não foram para este endpoint",
    why: "Motivo",
    onlyLatest: (count) => `Os ${count} mais recentes.`,
    noEndpoint: "Não há nenhum endpoint para recebê-lo.",
    moreEndpoints: (count) => `Outros endpoints: ${count}.`,
    reasons: {
      added_later: "foi adicionado depois deste evento.",
      event_types: "não recebe eventos deste tipo.",
      channels: "só recebe canais que este evento não cita.",
      filter: "tem um filtro a que os dados deste evento não atendem.",
      changed:
        "tinha outras configurações na época. Hoje receberia este evento. Para enviá-lo, use Recuperar e marque os eventos que ele nunca recebeu.",
    },
  },
  publishing: {
    intro: "Este é um evento real: todo endpoint desta conta que corresponder vai recebê-lo.",
    example: "Começar pelo exemplo de",
    useExample: "Usar este exemplo",
    referenceHint: "Opcional. O que as pessoas vão buscar, como o número de um pedido.",
    channelsHint: "Opcional. Separados por vírgula ou por linha.",
    data: "Dados, como um objeto JSON",
    published: (count) =>
      `O evento foi publicado para ${count} ${count === 1 ? "endpoint" : "endpoints"}.`,
    unmatched: "O evento foi publicado, mas nenhum endpoint correspondia a ele.",
    usedForm:
      "Este formulário já publicou um evento diferente. Clique em Publicar de novo para publicar este também.",
  },
  deliverySearch: {
    title: "Buscar um pedido em todas as contas",
    none: (text) => `Nenhum evento ou entrega de nenhuma conta tem a referência ou o id “${text}”.`,
  },
};
