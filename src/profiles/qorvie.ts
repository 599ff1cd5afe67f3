import { iso } from "../lib/time.js";
import { type Profile, withData } from "./profile.js";
import { timestamped } from "./timestamped.js";

const AMBIENTE = { test: "teste", live: "producao" };

/** Follows the format and the rules that Qorvie Pay publishes. */
export const qorvie: Profile = {
  formatTime: iso,
  render: ({ id, type, createdAt, environment, data }) => {
    const fields = { id, tipo: type, criadoEm: createdAt, ambiente: AMBIENTE[environment] };
    return withData(fields, "dados", data);
  },
  dataKey: "dados",
  scheme: timestamped,
  policy: {
    retry_schedule: [60, 300, 900, 3600, 10_800, 21_600, 43_200],
    jitter: 0.1,
    timeout_seconds: 10,
    max_endpoints: 5,
    header_prefix: "QorviePay",
  },
  port443Only: false,
  goneDisables: false,
  honorsRetryAfter: false,
  testEventType: "webhook.teste",
  readsLastSignatureOnly: false,
  eventTypes: {
    "cobranca.criada": "Uma cobrança foi criada.",
    "cobranca.paga": "Uma cobrança foi paga.",
    "checkout.pago": "Um checkout foi pago.",
    "webhook.teste": "Evento de teste, enviado a pedido.",
  },
};
