import type { Child, FC } from "hono/jsx";
import type { EndpointKind } from "../../contract/kinds.js";
import { KINDS } from "../kinds/index.js";
import { useUi } from "../ui.js";

/** In every service's format, these members hold the text that people read. */
const TEXT_MEMBERS = ["text", "content", "title", "description"];
/** No service takes a message that is longer than this, or nested deeper. */
const LONGEST_MESSAGE = 50_000;
const DEEPEST = 20;

function linesOf(node: unknown, depth = 0): string[] {
  if (typeof node !== "object" || node === null || depth > DEEPEST) return [];
  const { inlines, name, value } = node as Record<string, unknown>;
  if (Array.isArray(inlines)) return [linesOf(inlines, depth + 1).join("")];
  if (typeof name === "string" && typeof value === "string") return [`${name}: ${value}`];
  return Object.entries(node).flatMap(([key, member]) =>
    typeof member === "string" && TEXT_MEMBERS.includes(key) ? member : linesOf(member, depth + 1),
  );
}

/** Returns the text of a chat message, or an empty string if the body is no message with any. */
export function messageText(kind: EndpointKind, body: string): string {
  const { shownText } = KINDS[kind];
  if (!shownText || body.length > LONGEST_MESSAGE) return "";
  try {
    const message = JSON.parse(body);
    // Slack shows the text beside blocks only in a notification.
    const shown = message?.blocks ? [message.blocks, message.attachments] : message;
    return shownText(linesOf(shown).join("\n"));
  } catch {
    // Masking a secret that was a number leaves a body that is no longer JSON.
    return "";
  }
}

/** Shows a message's text, with its `json` folded away below. */
export const ChatMessage: FC<{ text: string; json: Child }> = ({ text, json }) => {
  const words = useUi().t.preview;
  return (
    <>
      <div class="stack tight">
        <p id="message" class="message">
          {text}
        </p>
        <small>{words.roughly}</small>
      </div>
      <details>
        <summary>{words.json}</summary>
        {json}
      </details>
    </>
  );
};
