import type { ErrorMessages } from "./message.js";

/** Messages about stored events and deliveries, and about withdrawing them. */
export const history = {
  eventWithdrawn: {
    en: "This event was withdrawn, and its data is erased.",
    pt: "Este evento foi retirado, e os seus dados foram apagados.",
  },
  deliveryWithdrawn: {
    en: "This delivery's event was withdrawn, and can't be sent again.",
    pt: "O evento desta entrega foi retirado e não pode ser enviado de novo.",
  },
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
  periodWithReference: {
    en: "can't be combined with reference",
    pt: "não pode ser combinado com reference",
  },
  needsPeriodOrReference: {
    en: "is required, unless a reference is given",
    pt: "é obrigatório, a menos que reference seja informado",
  },
  periodTooLong: (max: number, interval: "hour" | "day") => ({
    en: `must be before until, by at most ${max} ${interval}s`,
    plain: `must be before the period's end, by at most ${max} ${interval}s`,
    pt: `deve ser anterior ao fim do período, em no máximo ${max} ${interval === "day" ? "dias" : "horas"}`,
  }),
} satisfies ErrorMessages;
