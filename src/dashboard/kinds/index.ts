import type { EndpointKind } from "../../contract/kinds.js";
import type { Locale } from "../../contract/tenants.js";
import { DESTINATIONS } from "../../destinations/index.js";
import { WORDS, type Words } from "../words/index.js";
import { discord } from "./discord.js";
import { eventbridge } from "./eventbridge.js";
import { http } from "./http.js";
import type { KindOnScreen } from "./kind.js";
import { s3 } from "./s3.js";
import { slack } from "./slack.js";
import { sqs } from "./sqs.js";
import { teams } from "./teams.js";

export const KINDS: Record<EndpointKind, KindOnScreen> = {
  http,
  slack,
  discord,
  teams,
  sqs,
  eventbridge,
  s3,
};

export function takesTemplate(kind: EndpointKind): boolean {
  return DESTINATIONS[kind].optionNames.includes("template");
}

/** Returns the words for a page, or a part of one, that is about an endpoint of this kind. */
export function wordsFor(locale: Locale, kind: EndpointKind): Words {
  const words: Words & Record<string, object> = { ...WORDS[locale] };
  for (const [section, replaced] of KINDS[kind].words[locale].flatMap(Object.entries))
    words[section] = { ...words[section], ...replaced };
  return words;
}
