export const en = {
  archive: {
    title: "Archive",
    searchedBackTo: (time: string) => `The archive has been searched back to ${time}.`,
    searchOn: "Search further back",
    searched: (count: string) => `The search of the archive has ended. Events found: ${count}.`,
    none: (text: string) =>
      `The search of the archive has ended, and found nothing for “${text}”. Check the spelling, any filters, and whether you are in test or live. Events that were withdrawn, or are older than the archive, are not found.`,
    foundEarlier: (count: string) => `Newer events that this search has already shown: ${count}.`,
    startAgain: "Start again",
    failed: "The archive could not be searched to its end, so events may be missing here.",
    avoidSegment: "A search for a period before or after that one still works.",
    retry: "Try again",
    missedEndpoint: "It didn't go to this endpoint.",
    notRecentTitle: "Nothing recent",
    notRecent: "No recent event or delivery matches. Older events are in the archive, below.",
    event: "Archived event",
    intro:
      "This event is in the archive. Its deliveries are shown as they were when it moved there.",
    notYetFound: "This event has not been found yet.",
    missing:
      "This account's archive has no such event in this environment. It may have been withdrawn, or be older than the archive.",
    resends: "Recent resends from the archive",
    resend: "Send it again",
    resendHint: "The same id and body are sent, with retries, whatever the endpoint's filters.",
    choose: "Choose an endpoint",
    needsEndpoint: "Choose the endpoint to send it to.",
    noEndpoint: "There is no endpoint to send it to.",
    resent: "The archived event was queued.",
    origin: "Origin",
    fromArchive: "Resent from the archive",
    withdraw: "Withdraw",
    withdrawTitle: "Withdraw this event?",
    withdrawWarning:
      "This can't be undone. Its data and the receivers' answers are erased from the archive, and any resend that is pending is canceled. What receivers already have stays with them.",
    sameId: "Any other event with this id in this account and environment is withdrawn too.",
    withdrawNow: "Withdraw it for good",
    withdrawn: "The event was withdrawn.",
    accounts: "Search the archives",
    accountsIntro: "Older events are in each tenant's own archive, which this search has not read.",
    searchAccount: "Search its archive",
    moreAccounts: (count: string) =>
      `Other archives: ${count}. Open the tenant's dashboard, and search there.`,
    noneRecent: (text: string) =>
      `No recent event or delivery of any tenant has the reference or id “${text}”.`,
  },
};

export const ptBR: typeof en = {
  archive: {
    title: "Arquivo",
    searchedBackTo: (time) => `A busca no arquivo foi até ${time}.`,
    searchOn: "Buscar mais antigos",
    searched: (count) => `A busca no arquivo terminou. Eventos encontrados: ${count}.`,
    none: (text) =>
      `A busca no arquivo terminou sem encontrar nada para “${text}”. Confira a grafia, os filtros e se você está em teste ou em produção. Eventos retirados, ou mais antigos que o arquivo, não são encontrados.`,
    foundEarlier: (count) => `Eventos mais recentes que esta busca já mostrou: ${count}.`,
    startAgain: "Recomeçar",
    failed: "Não foi possível buscar no arquivo até o fim, então podem faltar eventos aqui.",
    avoidSegment: "A busca por um período anterior ou posterior a esse continua funcionando.",
    retry: "Tentar de novo",
    missedEndpoint: "Não foi para este endpoint.",
    notRecentTitle: "Nada recente",
    notRecent:
      "Nenhum evento ou entrega recente corresponde à busca. Os eventos mais antigos ficam no arquivo, abaixo.",
    event: "Evento arquivado",
    intro:
      "Este evento está no arquivo. As entregas aparecem como estavam quando ele foi arquivado.",
    notYetFound: "Este evento ainda não foi encontrado.",
    missing:
      "O arquivo desta conta não tem esse evento neste ambiente. Ele pode ter sido retirado, ou ser mais antigo que o arquivo.",
    resends: "Reenvios recentes a partir do arquivo",
    resend: "Enviar de novo",
    resendHint:
      "São enviados o mesmo id e o mesmo corpo, com novas tentativas, quaisquer que sejam os filtros do endpoint.",
    choose: "Escolha um endpoint",
    needsEndpoint: "Escolha o endpoint que vai recebê-lo.",
    noEndpoint: "Não há nenhum endpoint para recebê-lo.",
    resent: "O evento arquivado entrou na fila.",
    origin: "Origem",
    fromArchive: "Reenviada a partir do arquivo",
    withdraw: "Retirar",
    withdrawTitle: "Retirar este evento?",
    withdrawWarning:
      "Isto não pode ser desfeito. Os dados e as respostas dos destinos são apagados do arquivo, e os reenvios pendentes são cancelados. O que os destinos já receberam continua com eles.",
    sameId: "Qualquer outro evento com este id, nesta conta e neste ambiente, também é retirado.",
    withdrawNow: "Retirar de vez",
    withdrawn: "O evento foi retirado.",
    accounts: "Buscar nos arquivos",
    accountsIntro:
      "Os eventos mais antigos ficam no arquivo de cada conta, que esta busca não leu.",
    searchAccount: "Buscar no arquivo dela",
    moreAccounts: (count) => `Outros arquivos: ${count}. Abra o painel da conta e busque por lá.`,
    noneRecent: (text) =>
      `Nenhum evento ou entrega recente de nenhuma conta tem a referência ou o id “${text}”.`,
  },
};
