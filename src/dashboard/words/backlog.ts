export const en = {
  backlog: {
    title: "This endpoint is behind",
    intro: "Your server accepts its events, but they are waiting for their turn. None is lost.",
    waiting: "Deliveries waiting",
    about: (amount: string) => `about ${amount}`,
    waited: "The oldest has waited",
    arriving: "New in the last minute",
    perSecond: (rate: string) => `${rate} a second`,
    responseTime: "Your server answers in",
    noAnswers: "There is no estimate yet, since your server has no recent answers to go by.",
    beyondEstimate:
      "There is no estimate, since the present settings already allow about as much as can be sent. Your server is not what sets the pace.",
    catchesUp: (span: string) => `With the present settings, it should catch up in ${span}.`,
    neverCatchesUp:
      "With the present settings it won't catch up, since events come faster than they leave.",
    underAMinute: "under a minute",
    rateLimited: (limit: string) =>
      `Its limit of requests per second, ${limit}, is what holds it back. More requests at once won't help until it is raised.`,
    noOptions: "No change of these settings would make it much faster.",
    columns: ["Settings", "Events a second", "Catches up in"],
    present: "Now:",
    inFlight: (count: number) => (count > 1 ? `${count} requests at once` : "1 request at a time"),
    inBatches: (size: number) => `batches of ${size}`,
    noRateLimit: "no limit per second",
    never: "never",
    estimate:
      "These are estimates. They assume that events keep coming at this rate, and that your server answers as fast with more requests or with batches.",
    formTitle: "Send faster",
    strict: "Strict order allows only one request at a time. Batches keep the order.",
    outOfOrder: "With more than one request at once, events can arrive out of order.",
    askWriter: "To change these settings, ask someone with full access.",
  },
};

export const ptBR: typeof en = {
  backlog: {
    title: "Este endpoint está atrasado",
    intro: "O seu servidor aceita os eventos, mas eles estão esperando a vez. Nenhum se perdeu.",
    waiting: "Entregas na fila",
    about: (amount) => `cerca de ${amount}`,
    waited: "A mais antiga espera há",
    arriving: "Novas no último minuto",
    perSecond: (rate) => `${rate} por segundo`,
    responseTime: "O seu servidor responde em",
    noAnswers: "Ainda não há estimativa, pois faltam respostas recentes do seu servidor.",
    beyondEstimate:
      "Não há estimativa, pois a configuração atual já permite quase tudo o que é possível enviar. Não é o seu servidor que dita o ritmo.",
    catchesUp: (span) => `Com as configurações atuais, ele deve ficar em dia em ${span}.`,
    neverCatchesUp:
      "Com as configurações atuais ele não vai ficar em dia, pois os eventos chegam mais rápido do que saem.",
    underAMinute: "menos de um minuto",
    rateLimited: (limit) =>
      `O que o segura é o limite de requisições por segundo, de ${limit}. Mais requisições simultâneas só ajudam se ele aumentar.`,
    noOptions: "Nenhuma mudança nestas configurações o deixaria muito mais rápido.",
    columns: ["Configuração", "Eventos por segundo", "Fica em dia em"],
    present: "Agora:",
    inFlight: (count) => (count > 1 ? `${count} requisições simultâneas` : "1 requisição por vez"),
    inBatches: (size) => `lotes de ${size}`,
    noRateLimit: "sem limite por segundo",
    never: "nunca",
    estimate:
      "São estimativas. Elas supõem que os eventos continuem chegando neste ritmo, e que o seu servidor responda com a mesma rapidez a mais requisições ou a lotes.",
    formTitle: "Enviar mais rápido",
    strict: "A ordem estrita só permite uma requisição por vez. Os lotes mantêm a ordem.",
    outOfOrder: "Com mais de uma requisição simultânea, os eventos podem chegar fora de ordem.",
    askWriter: "Para mudar estas configurações, peça a alguém com acesso total.",
  },
};
