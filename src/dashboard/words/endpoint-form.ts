export const en = {
  form: {
    editTitle: "Edit endpoint",
    urlHint: "A public https address, such as https://example.com/webhooks.",
    description: "Description",
    eventsHint: "Tick none to receive every event, including types added later.",
    otherTypes: "Other types or groups",
    otherTypesHint: "Separated by commas. order.* takes every type that starts with order.",
    noTypesHint: "Leave it empty to receive every event.",
    advanced: "Advanced",
    headers: "Custom headers",
    headersHint: "One per line, as Name: value. A masked value stays as it is.",
    headerLine: "Write each header as Name: value, and each name once.",
    ordering: "Order",
    orderings: {
      none: "A failing event doesn't hold up later ones",
      strict: "Strict: a failing event holds up later ones",
    },
    maxInFlight: "Requests at once",
    rateLimit: "Requests per second",
    noLimit: "No limit",
    rateLimitHint: "Leave it empty for no limit.",
    secret: "Existing secret",
    secretHint: "Only if your server already has one. Otherwise one is made for you.",
  },
};

export const ptBR: typeof en = {
  form: {
    editTitle: "Editar endpoint",
    urlHint: "Um endereço https público, como https://example.com/webhooks.",
    description: "Descrição",
    eventsHint:
      "Não marque nenhum para receber todos os eventos, inclusive os tipos criados depois.",
    otherTypes: "Outros tipos ou grupos",
    otherTypesHint: "Separados por vírgula. order.* inclui todo tipo que começa com order.",
    noTypesHint: "Deixe em branco para receber todos os eventos.",
    advanced: "Avançado",
    headers: "Cabeçalhos personalizados",
    headersHint: "Um por linha, como Nome: valor. Um valor mascarado continua como está.",
    headerLine: "Escreva cada cabeçalho como Nome: valor, sem repetir nomes.",
    ordering: "Ordem",
    orderings: {
      none: "Um evento com falha não segura os seguintes",
      strict: "Estrita: um evento com falha segura os seguintes",
    },
    maxInFlight: "Requisições simultâneas",
    rateLimit: "Requisições por segundo",
    noLimit: "Sem limite",
    rateLimitHint: "Deixe em branco para não limitar.",
    secret: "Segredo existente",
    secretHint: "Só se o seu servidor já tiver um. Caso contrário, um novo será gerado.",
  },
};
