import type { EndpointKind } from "../contract/kinds.js";
import { DESTINATIONS } from "../destinations/index.js";

/*
 * This file says how each kind of endpoint differs on screen, and words/kinds.ts has its words. What the
 * kind itself decides, such as whether it takes batches, is read from `DESTINATIONS`.
 */

interface KindOnScreen {
  /** The service's name is the same in every language. A plain webhook has no service. */
  service?: string;
  /** The receiver is the merchant's own, and so has a use for a signing secret and custom headers. */
  isOwnReceiver: boolean;
  /** The starter script offers this as a new payload. */
  examplePayload: string;
  /** Gives the text that a chat shows for an escaped one. Only a kind that sends messages has this. */
  shownText?(escaped: string): string;
}

const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

export const KINDS: Record<EndpointKind, KindOnScreen> = {
  http: {
    isOwnReceiver: true,
    examplePayload: "{\n  event: webhook.eventType,\n  body: webhook.payload,\n}",
  },
  slack: {
    service: "Slack",
    isOwnReceiver: false,
    examplePayload: "{ text: webhook.eventType }",
    shownText: (text) => text.replace(/&\w+;/g, (entity) => ENTITIES[entity] ?? entity),
  },
  discord: {
    service: "Discord",
    isOwnReceiver: false,
    examplePayload: "{ content: webhook.eventType }",
    shownText: (text) => text.replace(/\\([^\p{L}\p{N}\s])/gu, "$1"),
  },
  teams: {
    service: "Microsoft Teams",
    isOwnReceiver: false,
    examplePayload: `{ type: "message", attachments: [{
  contentType: "application/vnd.microsoft.card.adaptive",
  content: { type: "AdaptiveCard", version: "1.2",
    body: [{ type: "TextBlock", text: webhook.eventType }] },
}] }`,
    shownText: (text) => text.replaceAll("\u200b", ""),
  },
  sqs: { service: "Amazon SQS", isOwnReceiver: false, examplePayload: "{ body: webhook.payload }" },
  eventbridge: {
    service: "Amazon EventBridge",
    isOwnReceiver: false,
    examplePayload: "{ body: webhook.payload }",
  },
  s3: { service: "S3", isOwnReceiver: false, examplePayload: "{ body: webhook.payload }" },
};

export function takesTemplate(kind: EndpointKind): boolean {
  return DESTINATIONS[kind].optionNames.includes("template");
}
