import type { Locale } from "../../../contract/tenants.js";
import type { KindOnScreen } from "../kind.js";
import { englishForService, portugueseForService } from "../service-words.js";
import { englishForChat, portugueseForChat } from "./words.js";

interface Chat extends Required<Pick<KindOnScreen, "service" | "examplePayload" | "shownText">> {
  /** Sentences call the service by this, if its whole name is too long for them. */
  shortName?: string;
  urlSteps: Record<Locale, string[]>;
}

/** Makes the screens for a chat service's incoming webhooks. */
export function chat({ shortName, urlSteps, ...shown }: Chat): KindOnScreen {
  const name = shortName ?? shown.service;
  return {
    ...shown,
    isOwnReceiver: false,
    showsSigning: false,
    words: {
      en: [englishForService(name), englishForChat(name, urlSteps.en)],
      "pt-BR": [portugueseForService(name), portugueseForChat(name, urlSteps["pt-BR"])],
    },
  };
}
