import type { ErrorMessages } from "./message.js";

/** Messages about jobs. */
export const jobs = {
  noSuchJob: {
    en: "No such job. One is kept for 30 days after it ends.",
    pt: "Esta tarefa não existe. Uma tarefa fica guardada por 30 dias depois de terminar.",
  },
} satisfies ErrorMessages;
