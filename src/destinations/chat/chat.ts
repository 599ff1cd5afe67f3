import { say } from "../../contract/messages/index.js";
import type { Destination, Reply } from "../destination.js";
import { packWebhook } from "../http.js";
import { requestedWaits } from "../waits.js";
import { fillTemplate, type Summary, summarize } from "./content.js";
import { problemInTemplate } from "./template.js";
import type { SizeOf } from "./text.js";

export interface ChatService {
  hosts: RegExp;
  /** The service takes this many messages a second at one URL. */
  rateLimit: number;
  /** `limit` is for the text of a template. */
  text: { limit: number; sizeOf: SizeOf };
  /** Each of these two returns a whole message, and escapes the texts that it is given. */
  fromText(text: string): object;
  fromSummary(summary: Summary): object;
  /** Returns the URL to post to, if that is not the webhook's as it was given. */
  requestUrl?(webhookUrl: URL): URL;
  /** Returns the reply as HTTP would have put it, if the service says a part of it in the body. */
  normalize?(reply: Reply): Reply;
  /** Says whether a refusal is about the URL itself, so that no message will get through. */
  isGone(status: number, body: string): boolean;
  /** A script's message gets those of these members that it doesn't set. */
  scriptDefaults?: object;
}

/** A 429 that names no wait is given this one, or the whole backlog would spend its attempts on that limit. */
const USUAL_RETRY_AFTER = "30";

function withDefaults(message: string, defaults: object): string {
  const given = JSON.parse(message);
  const missing = Object.entries(defaults).filter(([name]) => !Object.hasOwn(given, name));
  const added = JSON.stringify(Object.fromEntries(missing));
  // The message stays text, so that a large integer keeps its digits.
  const members = [message, added].map((text) => text.slice(1, -1)).filter(Boolean);
  return `{${members.join(",")}}`;
}

/** Makes the destination for a chat service's incoming webhooks. */
export function chat(service: ChatService): Destination {
  const { hosts, rateLimit, scriptDefaults = {} } = service;
  return {
    optionNames: ["template"],
    hosts,
    isUrlSecret: true,
    auth: null,
    rateLimit,
    batches: null,
    letsScriptRoute: false,
    rewritesEvents: true,
    readsWholeAnswer: false,

    check({ options }) {
      const detail = problemInTemplate(options.template ?? "");
      return detail ? [{ field: "options.template", detail }] : [];
    },

    write(event, settings) {
      const { template } = settings.options;
      const message = template
        ? service.fromText(fillTemplate(template, event, settings, service.text))
        : service.fromSummary(summarize(event, settings, service.text.sizeOf));
      return JSON.stringify(message);
    },

    adopt: (payload) =>
      payload.startsWith("{") ? withDefaults(payload, scriptDefaults) : say.messageNotObject,

    pack: ([item], { url, sign }) =>
      packWebhook(item, { url: service.requestUrl?.(url) ?? url, sign }),

    // The service's rules apply, and not those of the tenant's profile.
    read(received, _, now) {
      const reply = service.normalize?.(received) ?? received;
      const { statusCode, error, body } = reply;
      const retryAfter = reply.retryAfter ?? (statusCode === 429 ? USUAL_RETRY_AFTER : null);
      const isRefusal = statusCode !== null && statusCode >= 400 && statusCode < 500;
      return {
        results: [{ error }],
        ...requestedWaits({ ...reply, retryAfter }, now),
        disableAs: isRefusal && service.isGone(statusCode, body ?? "") ? "gone" : null,
      };
    },
  };
}
