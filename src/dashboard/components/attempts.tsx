import type { FC } from "hono/jsx";
import type { Attempt, Delivery } from "../../contract/deliveries.js";
import { KEPT_RESPONSE_BYTES } from "../../contract/limits.js";
import { utf8 } from "../../lib/bytes.js";
import { useUi } from "../ui.js";
import { resultOf } from "./delivery-table.js";
import { Card, Time } from "./parts.js";

/** Truncating a response drops a character that it would split, which takes up to three bytes off. */
const SHORTEST_CUT = KEPT_RESPONSE_BYTES - 3;

/** No request is made of an event whose script fails, or which is known to be too large. */
export function madeRequest({ error, status_code }: Attempt): boolean {
  return error !== "transformation" && !(error === "too_large" && status_code === null);
}

const Answer: FC<Attempt> = ({ response_body: body, error_detail: detail, response_erased }) => {
  const words = useUi().t.delivery;
  return (
    <>
      {detail && <pre>{detail}</pre>}
      {body && <pre>{body}</pre>}
      {body && utf8(body).length >= SHORTEST_CUT && <small>{words.cut}</small>}
      {response_erased && <small>{words.erased}</small>}
    </>
  );
};

/** Says how the attempt's batch bears on it, if it went in one. */
const BatchNotes: FC<Attempt> = (attempt) => {
  const words = useUi().t.delivery;
  const { batch_id: id, batch_size: size = 1, split, status_code } = attempt;
  if (!id) return null;
  // Some services answer for each event, and that part is kept.
  const isAnswerDropped =
    size > 1 && status_code !== null && !attempt.response_body && !attempt.error_detail;
  return (
    <>
      <p class="muted">
        {words.inBatch(size)} <code>{id}</code>
      </p>
      {split && <p>{words.split}</p>}
      {isAnswerDropped && words.answerNotKept && <small>{words.answerNotKept}</small>}
    </>
  );
};

/** Says where the attempt went, if that isn't the endpoint's URL. */
const Address: FC<Attempt> = (attempt) => {
  const { url, routed_to: origin } = attempt;
  const words = useUi().t.delivery;
  if (origin) return <small>{words.routedTo(origin)}</small>;
  return url && madeRequest(attempt) ? <small>{words.wentTo(url)}</small> : null;
};

export const AttemptList: FC<{ delivery: Delivery }> = ({
  delivery: { attempts, attempt_count: count },
}) => {
  const { t, format } = useUi();
  const words = t.delivery;
  return (
    <>
      {count === 0 && <p class="muted">{words.noAttempts}</p>}
      {attempts.toReversed().map((attempt) => (
        <div class="attempt stack">
          <div class="row">
            <h3>{words.attempt(attempt.number)}</h3>
            {attempt.resent && <span class="badge">{words.resent}</span>}
            <span class={`badge ${attempt.error ? "bad" : "good"}`}>{resultOf(t, attempt)}</span>
            <span class="muted">
              <Time at={attempt.started_at} /> · {format.number(attempt.duration_ms)} ms
            </span>
          </div>
          <Address {...attempt} />
          <BatchNotes {...attempt} />
          <Answer {...attempt} />
        </div>
      ))}
    </>
  );
};

export const Attempts: FC<{ delivery: Delivery }> = ({ delivery }) => {
  const words = useUi().t.delivery;
  const { attempts, attempt_count: count } = delivery;
  return (
    <Card
      title={words.attempts}
      aside={count > attempts.length && <small>{words.onlyLast(attempts.length, count)}</small>}
    >
      <AttemptList delivery={delivery} />
    </Card>
  );
};
