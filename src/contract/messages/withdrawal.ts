import type { ErrorMessages } from "./message.js";

/** Messages about withdrawing events. */
export const withdrawal = {
  eventWithdrawn: {
    en: "This event was withdrawn, and its data is erased.",
    pt: "Este evento foi retirado, e os seus dados foram apagados.",
  },
  deliveryWithdrawn: {
    en: "This delivery's event was withdrawn, and can't be sent again.",
    pt: "O evento desta entrega foi retirado e não pode ser enviado de novo.",
  },
  periodWithReference: {
    en: "can't be combined with reference",
    pt: "não pode ser combinado com reference",
  },
  needsPeriodOrReference: {
    en: "is required, unless a reference is given",
    pt: "é obrigatório, a menos que reference seja informado",
  },
} satisfies ErrorMessages;
