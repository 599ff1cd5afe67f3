import { chat } from "./chat/chat.js";

const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

export const slack = chat({
  service: "Slack",
  examplePayload: "{ text: webhook.eventType }",
  shownText: (text) => text.replace(/&\w+;/g, (entity) => ENTITIES[entity] ?? entity),
  urlSteps: {
    en: [
      "At api.slack.com/apps, create an app for your workspace, or open one that you have.",
      "Open “Incoming Webhooks”, and turn on “Activate Incoming Webhooks”.",
      "Add a new webhook to the workspace, choose the channel, and allow it.",
      "Copy the webhook's URL, and paste it here.",
    ],
    "pt-BR": [
      "Em api.slack.com/apps, crie um app para o seu workspace, ou abra um que você já tenha.",
      "Abra “Incoming Webhooks” e ligue “Activate Incoming Webhooks”.",
      "Adicione um novo webhook ao workspace, escolha o canal e autorize.",
      "Copie a URL do webhook e cole-a aqui.",
    ],
  },
});
