import { chat } from "./chat/chat.js";

export const discord = chat({
  service: "Discord",
  examplePayload: "{ content: webhook.eventType }",
  shownText: (text) => text.replace(/\\([^\p{L}\p{N}\s])/gu, "$1"),
  urlSteps: {
    en: [
      "In Discord, open “Server Settings”, then “Integrations”, then “Webhooks”.",
      "Press “New Webhook”, and choose its channel.",
      "Press “Copy Webhook URL”, and paste it here.",
    ],
    "pt-BR": [
      "No Discord, abra as configurações do servidor, depois “Integrações” e “Webhooks”.",
      "Clique em “Novo webhook” e escolha o canal dele.",
      "Clique em “Copiar URL do webhook” e cole-a aqui.",
    ],
  },
});
