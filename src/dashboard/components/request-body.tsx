import type { FC } from "hono/jsx";
import { useUi, withQuery } from "../ui.js";
import { Live } from "./live.js";
import { Card, Code, CopyButton } from "./parts.js";

/** A page fetches itself again every few seconds, so a longer body is shown only if the reader asks. */
const SHOWN_CHARACTERS = 100_000;

/** A withdrawn event has no body, and a page that is open when that happens loses it too. */
export const RequestBody: FC<{ body: string | null }> = ({ body }) => {
  const { t, here } = useUi();
  const isCut = body !== null && body.length > SHOWN_CHARACTERS && !here.searchParams.has("whole");
  return (
    <Live id="request">
      {body !== null && (
        <Card title={t.delivery.body} aside={!isCut && <CopyButton source="body" />}>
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
