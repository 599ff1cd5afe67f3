import type { FC } from "hono/jsx";
import { useAccount, withQuery } from "../ui.js";
import { Live } from "./live.js";
import { Card, Code, CopyButton } from "./parts.js";

/** A page fetches itself again every few seconds, so a longer body is shown only if the reader asks. */
const SHOWN_CHARACTERS = 100_000;

interface Props {
  body: string | null;
  /** Says whether one delivery's event goes in a batch. An event's own page leaves it out. */
  isBatchItem?: boolean;
}

/** A withdrawn event has no body, and a page that is open when that happens loses it too. */
export const RequestBody: FC<Props> = ({ body, isBatchItem }) => {
  const { t, here, endpoints } = useAccount();
  const title = isBatchItem ? t.delivery.batchItem : t.delivery.body;
  const mayBeBatched = isBatchItem === undefined && endpoints.some(({ batch }) => batch);
  const isCut = body !== null && body.length > SHOWN_CHARACTERS && !here.searchParams.has("whole");
  return (
    <Live id="request">
      {body !== null && (
        <Card title={title} aside={!isCut && <CopyButton source="body" />}>
          {isBatchItem && <small>{t.delivery.batchItemNote}</small>}
          {mayBeBatched && <small>{t.delivery.bodyInBatches}</small>}
          <Code
            id="body"
            text={isCut ? `${body.slice(0, SHOWN_CHARACTERS).toWellFormed()}…` : body}
          />
          {isCut && (
            <p>
              {t.delivery.bodyCut}{" "}
              <a href={withQuery(here, { whole: "1" })}>{t.delivery.wholeBody}</a>
            </p>
          )}
        </Card>
      )}
    </Live>
  );
};
