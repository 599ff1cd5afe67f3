import { chat } from "./chat/chat.js";

export const teams = chat({
  service: "Microsoft Teams",
  shortName: "Teams",
  examplePayload: `{ type: "message", attachments: [{
  contentType: "application/vnd.microsoft.card.adaptive",
  content: { type: "AdaptiveCard", version: "1.2",
    body: [{ type: "TextBlock", text: webhook.eventType }] },
}] }`,
  shownText: (text) => text.replaceAll("\u200b", ""),
  urlSteps: {
    en: [
      "In Teams, open the channel's “More options” (…), and choose “Workflows”.",
      "Choose “Send webhook alerts to a channel”. The templates for specific people or for an organization need a sign-in, and won't work.",
      "Check the team and the channel, and save.",
      "Copy the webhook's link, and paste it here.",
    ],
    "pt-BR": [
      "No Teams, abra “Mais opções” (…) do canal e escolha “Fluxos de trabalho” (Workflows).",
      "Escolha “Enviar alertas de webhook para um canal”. Os modelos para pessoas específicas ou para uma organização exigem login e não funcionam.",
      "Confira a equipe e o canal, e salve.",
      "Copie o link do webhook e cole-o aqui.",
    ],
  },
});
