import type { KindOnScreen } from "./kind.js";

export const http: KindOnScreen = {
  isOwnReceiver: true,
  showsSigning: true,
  examplePayload: "{\n  event: webhook.eventType,\n  body: webhook.payload,\n}",
  words: { en: [], "pt-BR": [] },
};
