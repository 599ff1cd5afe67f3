import type { FC } from "hono/jsx";
import type { Endpoint } from "../../../contract/endpoints.js";
import { MAX_EVENTS_PER_REQUEST } from "../../../contract/limits.js";
import { Field } from "../../components/fields.js";
import { useUi } from "../../ui.js";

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

export const BatchFields: FC<{ batch?: Endpoint["batch"] }> = ({ batch }) => {
  const words = useUi().t.form;
  return (
    <>
      <p class="notice warn">{batch ? words.batchesInUse : words.batchWarning}</p>
      <Field
        name="batch"
        type="number"
        label={words.batchSize}
        hint={words.batchSizeHint(MAX_EVENTS_PER_REQUEST)}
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
