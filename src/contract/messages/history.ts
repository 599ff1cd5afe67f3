import type { ErrorMessages } from "./message.js";

/** Messages about stored events and deliveries. */
export const history = {
  deliveryEndpointDeleted: {
    en: "This delivery's endpoint was deleted.",
    pt: "O endpoint desta entrega foi excluído.",
  },
  notPending: (status: string) => ({
    en: `This delivery is ${status}; only a pending one can be canceled.`,
    pt: "Esta entrega já terminou; só uma entrega pendente pode ser cancelada.",
  }),
  needsReferenceOrEvent: {
    en: "is required, unless event_id is given",
    pt: "é obrigatório, a menos que event_id seja informado",
  },
  periodTooLong: (max: number, interval: "hour" | "day") => ({
    en: `must be before until, by at most ${max} ${interval}s`,
    plain: `must be before the period's end, by at most ${max} ${interval}s`,
    pt: `deve ser anterior ao fim do período, em no máximo ${max} ${interval === "day" ? "dias" : "horas"}`,
  }),
} satisfies ErrorMessages;
