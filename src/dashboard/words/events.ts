export const en = {
  eventPage: {
    type: "Type",
    channels: "Channels",
    published: "Published",
    untaken:
      "No endpoint took this event. When it was published, none matched its type, channels and data.",
  },
  publishing: {
    intro: "This is a real event: every endpoint of this tenant that matches will receive it.",
    example: "Start from the example of",
    useExample: "Use this example",
    referenceHint: "Optional. What people will search for, such as an order number.",
    channelsHint: "Optional, one on each line.",
    data: "Data, as a JSON object",
    published: (count: number) =>
      `The event was published for ${count} ${count === 1 ? "endpoint" : "endpoints"}.`,
    unmatched: "The event was published, but no endpoint matched it.",
    usedForm:
      "This form has already published a different event. Press Publish again to publish this one too.",
  },
  deliverySearch: {
    title: "Find a delivery in any tenant",
    label: "Reference or event id",
    none: (text: string) =>
      `No delivery of any tenant has the reference or event id “${text}”. An event that no endpoint took has no delivery: search for its reference inside its tenant.`,
  },
};

export const ptBR: typeof en = {
  eventPage: {
    type: "Tipo",
    channels: "Canais",
    published: "Publicado em",
    untaken:
      "Nenhum endpoint recebeu este evento. Quando foi publicado, nenhum correspondia ao tipo, aos canais e aos dados dele.",
  },
  publishing: {
    intro: "Este é um evento real: todo endpoint desta conta que corresponder vai recebê-lo.",
    example: "Começar pelo exemplo de",
    useExample: "Usar este exemplo",
    referenceHint: "Opcional. O que as pessoas vão buscar, como o número de um pedido.",
    channelsHint: "Opcional, um por linha.",
    data: "Dados, como um objeto JSON",
    published: (count) =>
      `O evento foi publicado para ${count} ${count === 1 ? "endpoint" : "endpoints"}.`,
    unmatched: "O evento foi publicado, mas nenhum endpoint correspondia a ele.",
    usedForm:
      "Este formulário já publicou um evento diferente. Clique em Publicar de novo para publicar este também.",
  },
  deliverySearch: {
    title: "Buscar uma entrega em todas as contas",
    label: "Referência ou id do evento",
    none: (text) =>
      `Nenhuma entrega de nenhuma conta tem a referência ou o id de evento “${text}”. Um evento que nenhum endpoint recebeu não tem entrega: busque a referência dentro da conta dele.`,
  },
};
