import type { FC } from "hono/jsx";
import type { StoriedDelivery } from "../../features/history/delivery-log.js";
import type { Story } from "../../features/history/display-states.js";
import { useUi } from "../ui.js";

export const STORY_TONES: Record<Story, string> = {
  queued: "warn",
  sending: "warn",
  retrying: "warn",
  held: "warn",
  paused: "warn",
  delivered: "good",
  unconfirmed: "bad",
  exhausted: "bad",
  canceled: "plain",
  withdrawn: "plain",
  deleting: "plain",
};

/** What became of the resend of an event that had arrived, unless that arrived too. */
export function fateOfResend({
  story,
  status,
  attempts,
}: StoriedDelivery): "waiting" | "refused" | "failed" | "canceled" | undefined {
  if (story !== "delivered" || status === "delivered") return undefined;
  if (status === "canceled") return "canceled";
  const { error, status_code: code } = attempts.at(-1) ?? {};
  if (!error) return "waiting";
  return error === "http_status" && Number(code) < 500 ? "refused" : "failed";
}

/** An event that has arrived stays delivered, with a note of what happened to it afterwards. */
export const StoryBadge: FC<{ delivery: StoriedDelivery }> = ({ delivery }) => {
  const { t } = useUi();
  const { story, withdrawn } = delivery;
  const resend = fateOfResend(delivery);
  const note = withdrawn ? t.stories.withdrawn : resend && t.deliveries.resend[resend];
  return (
    <>
      <span class={`badge ${STORY_TONES[story]}`}>{t.stories[story]}</span>{" "}
      {note && story === "delivered" && <span class="badge">{note}</span>}
    </>
  );
};
