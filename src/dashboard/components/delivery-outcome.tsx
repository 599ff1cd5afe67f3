import type { Child, FC } from "hono/jsx";
import type { Delivery } from "../../contract/deliveries.js";
import type { Endpoint } from "../../contract/endpoints.js";
import type { DeliveryProgress } from "../../operations/deliveries.js";
import { fateOfResend, hasArrived } from "../delivery-story.js";
import { usePlace } from "../ui.js";
import type { Words } from "../words/index.js";
import { toneOf } from "./delivery-table.js";

type OutcomeProps = DeliveryProgress & { endpoint?: Endpoint };

const CAUSE_OF_STATUS: Record<number, keyof Words["causes"]> = {
  401: "refused",
  403: "refused",
  404: "missing",
  405: "missing",
  429: "busy",
};

function causeOf(t: Words, { attempts }: Delivery): string | undefined {
  const last = attempts.at(-1);
  return last?.error ? t.causes[CAUSE_OF_STATUS[last.status_code ?? 0] ?? last.error] : undefined;
}

/** The first sentence is the answer, and the rest say why and what comes next. */
function useSentences({ delivery, endpoint, hasLeft, heldUpBy, isTest }: OutcomeProps): Child[] {
  const { t, format, home, canWrite } = usePlace();
  const words = t.delivery;
  const { status, next_attempt_at: next } = delivery;
  const advice = canWrite ? words.advice : words.readerAdvice;
  const cause = causeOf(t, delivery);
  const waiting = (): Child[] => {
    if (endpoint?.status === "disabled" && !isTest) return [words.held, advice.held];
    if (heldUpBy) {
      const name = [heldUpBy.event_type, heldUpBy.reference].filter(Boolean).join(" · ");
      return [words.heldUp, <a href={`${home}/deliveries/${heldUpBy.id}`}>{name}</a>];
    }
    const isLater = next && Date.parse(next) > Date.now();
    return [isLater ? words.retry(format.timeAndDistance(next)) : words.queued];
  };

  if (delivery.withdrawn) {
    return [words.withdrawn, hasArrived(delivery) && words.withdrawnLate, hasLeft && words.hasLeft];
  }
  if (hasLeft) return [words.hasLeft];
  if (status === "delivered") return [words.delivered];
  const resend = fateOfResend(delivery);
  if (resend) {
    const why = resend === "refused" ? words.duplicate : resend === "failed" && cause;
    return [words.arrived[resend], why, ...(status === "pending" && endpoint ? waiting() : [])];
  }
  if (!endpoint) return [words.orphaned, cause];
  if (status === "pending") return [...waiting(), cause];
  // It may have arrived in one of the attempts that are no longer kept.
  const isUnsure = status === "exhausted" && delivery.attempt_count > delivery.attempts.length;
  return [isUnsure ? words.keptFailed : words[status], cause, advice[status]];
}

/** What became of a delivery, why, and what happens next. */
export const DeliveryOutcome: FC<OutcomeProps> = (props) => {
  const [first, ...rest] = useSentences(props).filter(Boolean);
  return (
    <p class={`notice ${props.hasLeft ? "warn" : toneOf(props.delivery)}`}>
      <strong>{first}</strong>
      {rest.map((sentence) => (
        <> {sentence}</>
      ))}
    </p>
  );
};
