import type { KindOnScreen } from "./kind.js";

export const eventbridge: KindOnScreen = {
  service: "Amazon EventBridge",
  isOwnReceiver: false,
  showsSigning: false,
  examplePayload: "{ body: webhook.payload }",
  words: { en: [], "pt-BR": [] },
};
