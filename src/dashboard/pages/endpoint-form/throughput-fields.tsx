import type { FC } from "hono/jsx";
import type { Endpoint } from "../../../contract/endpoints.js";
import type { EndpointKind } from "../../../contract/kinds.js";
import { Field } from "../../components/fields.js";
import { KINDS } from "../../kinds/index.js";
import { useUi } from "../../ui.js";
import { largestBatchOf } from "./batch.js";

/* These controls set how fast an endpoint gets its events. */

export const InFlightField: FC<{ value: number; hint: string }> = ({ value, hint }) => {
  const words = useUi().t.form;
  return (
    <Field name="max_in_flight" type="number" label={words.maxInFlight} hint={hint} value={value} />
  );
};

export const RateLimitField: FC = () => {
  const words = useUi().t.form;
  return (
    <Field name="rate_limit" type="number" label={words.rateLimit} hint={words.rateLimitHint} />
  );
};

export const BatchFields: FC<{ kind: EndpointKind; batch?: Endpoint["batch"] }> = ({
  kind,
  batch,
}) => {
  const words = useUi().t.form;
  return (
    <>
      <p class={KINDS[kind].showsItem ? "muted" : "notice warn"}>
        {batch ? words.batchesInUse : words.batchWarning}
      </p>
      <Field
        name="batch"
        type="number"
        label={words.batchSize}
        hint={words.batchSizeHint(largestBatchOf(kind))}
        value={batch?.max_events}
      />
      <Field
        name="batch_wait"
        type="number"
        label={words.batchWait}
        hint={words.batchWaitHint}
        value={batch?.max_wait_seconds}
      />
    </>
  );
};
