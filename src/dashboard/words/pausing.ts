export const en = {
  pausing: {
    title: "Pause sending",
    link: "Pause or resume",
    intro:
      "While an environment is paused, its events are accepted and nothing is sent. Waiting uses no attempt, and brings no endpoint closer to being disabled. Your own notices go on.",
    sending: "Sending",
    paused: "Paused",
    since: (time: string) => `Paused since ${time}.`,
    pauseEffect: "Pausing stops every tenant's webhooks in this environment within 5 seconds.",
    resumeEffect:
      "Resuming sends everything that is waiting. First withdraw the events that must not be sent.",
    pause: (environment: string) => `Pause ${environment}`,
    resume: (environment: string) => `Resume ${environment}`,
    wasPaused: (environment: string) => `${environment} is paused.`,
    wasResumed: (environment: string) =>
      `${environment} is sending again. Endpoints with a backlog start a few at a time.`,
    problem: (environment: string, time: string) =>
      `${environment} has been paused since ${time}, so nothing is sent there.`,
    banner:
      "Sending is paused for now. Your events are being kept, and will be sent when it resumes. You don't need to do anything.",
  },
};

export const ptBR: typeof en = {
  pausing: {
    title: "Pausar os envios",
    link: "Pausar ou retomar",
    intro:
      "Com um ambiente em pausa, os eventos são aceitos e nada é enviado. A espera não gasta tentativas nem aproxima nenhum endpoint da desativação. Os seus próprios avisos continuam.",
    sending: "Enviando",
    paused: "Em pausa",
    since: (time) => `Em pausa desde ${time}.`,
    pauseEffect:
      "Pausar interrompe em até 5 segundos os webhooks de todas as contas neste ambiente.",
    resumeEffect:
      "Retomar envia tudo o que está à espera. Antes, retire os eventos que não devem ser enviados.",
    pause: (environment) => `Pausar ${environment}`,
    resume: (environment) => `Retomar ${environment}`,
    wasPaused: (environment) => `${environment} está em pausa.`,
    wasResumed: (environment) =>
      `${environment} voltou a enviar. Os endpoints com fila recomeçam aos poucos.`,
    problem: (environment, time) => `${environment} está em pausa desde ${time}, e nada é enviado.`,
    banner:
      "Os envios estão em pausa por enquanto. Os seus eventos estão guardados e serão enviados na retomada. Você não precisa fazer nada.",
  },
};
