import type { FC } from "hono/jsx";
import type { Delivery } from "../../contract/deliveries.js";
import { reshapesEvents } from "../../destinations/index.js";
import { KINDS } from "../kinds/index.js";
import { useAccount, useUi, withQuery } from "../ui.js";
import { Live } from "./live.js";
import { Card, Code, CopyButton } from "./parts.js";

/** A page fetches itself again every few seconds, so a longer body is shown only if the reader asks. */
const SHOWN_CHARACTERS = 100_000;

function useIsCut(body: string | null): boolean {
  const { here } = useUi();
  return body !== null && body.length > SHOWN_CHARACTERS && !here.searchParams.has("whole");
}

export const BodyText: FC<{ id: string; body: string }> = ({ id, body }) => {
  const { t, here } = useUi();
  const isCut = useIsCut(body);
  return (
    <>
      <Code id={id} text={isCut ? `${body.slice(0, SHOWN_CHARACTERS).toWellFormed()}…` : body} />
      {isCut && (
        <p>
          {t.delivery.bodyCut} <a href={withQuery(here, { whole: "1" })}>{t.delivery.wholeBody}</a>
        </p>
      )}
    </>
  );
};

interface BodyProps {
  /** A withdrawn event has no body, and a page that is open when that happens loses it too. */
  body: string | null;
  note?: string;
}

const BodyCard: FC<BodyProps & { title: string }> = ({ title, body, note }) => {
  const isCut = useIsCut(body);
  return (
    <Live id="request">
      {body !== null && (
        <Card title={title} aside={!isCut && <CopyButton source="body" />}>
          {note && <small>{note}</small>}
          <BodyText id="body" body={body} />
        </Card>
      )}
    </Live>
  );
};

/** Shows an event that goes as it is stored, alone or as an item of a batch. */
export const RequestBody: FC<BodyProps & { isBatchItem: boolean }> = ({
  body,
  note,
  isBatchItem,
}) => {
  const words = useUi().t.delivery;
  const title = isBatchItem ? words.batchItem : words.body;
  const notes = [isBatchItem && words.batchItemNote, note].filter(Boolean);
  return <BodyCard title={title} body={body} note={notes.join(" ")} />;
};

/** Shows an event that is not, or may not be, what was sent. */
export const StoredEvent: FC<BodyProps> = (props) => (
  <BodyCard {...props} title={useUi().t.shaping.event} />
);

/** Shows the body on an event's own page, where each endpoint may get it in another form. */
export const EventBody: FC<BodyProps & { deliveries: Delivery[] }> = ({ body, deliveries }) => {
  const { t, endpoints } = useAccount();
  const isWrapped = endpoints.some(({ kind, batch }) => batch && !KINDS[kind].showsItem);
  const inBatches = isWrapped ? t.delivery.bodyInBatches : "";
  const attempts = deliveries.flatMap((delivery) => delivery.attempts);
  const isReshaped =
    endpoints.some(reshapesEvents) ||
    attempts.some(({ render_version }) => render_version !== undefined);
  return isReshaped ? (
    <StoredEvent body={body} note={`${t.shaping.someGetOther} ${inBatches}`} />
  ) : (
    <RequestBody body={body} isBatchItem={false} note={inBatches} />
  );
};
