import type { KindOnScreen } from "./kind.js";

export const sqs: KindOnScreen = {
  service: "Amazon SQS",
  isOwnReceiver: false,
  showsSigning: false,
  examplePayload: "{ body: webhook.payload }",
  words: { en: [], "pt-BR": [] },
};
