import type { FC } from "hono/jsx";
import { useUi } from "../ui.js";
import { Live } from "./live.js";
import { Card, Code, CopyButton } from "./parts.js";

/** A withdrawn event has no body, and a page that is open when that happens loses it too. */
export const RequestBody: FC<{ body: string | null }> = ({ body }) => {
  const { t } = useUi();
  return (
    <Live id="request">
      {body !== null && (
        <Card title={t.delivery.body} aside={<CopyButton source="body" />}>
          <Code id="body" text={body} />
        </Card>
      )}
    </Live>
  );
};
