import {
  DELIVERY_ID,
  deleted,
  ENDPOINT_ID,
  EVENT_ID,
  type Examples,
  NOW,
  page,
  RECEIVER,
  SECRET,
} from "./example.js";
import { event, eventType } from "./tenant.js";

const webhook = {
  id: ENDPOINT_ID,
  url: RECEIVER,
  eventos: ["order.*"],
  descricao: null,
  ativo: true,
};

const entrega = {
  id: DELIVERY_ID,
  endpointId: ENDPOINT_ID,
  eventoId: EVENT_ID,
  tipo: "order.paid",
  status: "entregue",
  tentativas: 1,
  proximaTentativaEm: null,
  historico: [{ numero: 1, em: NOW, duracaoMs: 84, statusHttp: 200, erro: null }],
};
const queued = { ...entrega, status: "pendente", proximaTentativaEm: NOW };

function lista(item: unknown): unknown {
  return { dados: [item], temMais: false };
}

export const COMPAT_EXAMPLES: Examples = {
  listStorefrontEvents: { query: "limit=10", answer: page(event) },
  listarTipos: { answer: lista({ tipo: eventType.name, descricao: eventType.description }) },
  listarEntregas: { query: "endpointId=$ENDPOINT_ID", answer: lista(entrega) },
  reenviarEntrega: { answer: queued },
  criarWebhook: {
    body: { url: "$RECEIVER_URL", eventos: ["order.*"] },
    answer: { ...webhook, segredo: SECRET },
    keep: { field: "id", as: "SPARE_ENDPOINT_ID" },
  },
  listarWebhooks: { answer: lista(webhook) },
  consultarWebhook: { answer: webhook },
  editarWebhook: { body: { ativo: false }, answer: { ...webhook, ativo: false } },
  removerWebhook: { id: "$SPARE_ENDPOINT_ID", answer: deleted(ENDPOINT_ID) },
  testarWebhook: { answer: { ...queued, tipo: "webhook.test", tentativas: 0, historico: [] } },
  rotacionarSegredo: { body: { overlap_seconds: 3600 }, answer: { segredo: SECRET } },
};
