import type { KindOnScreen } from "./kind.js";

export const s3: KindOnScreen = {
  service: "S3",
  isOwnReceiver: false,
  showsSigning: false,
  examplePayload: "{ body: webhook.payload }",
  words: { en: [], "pt-BR": [] },
};
