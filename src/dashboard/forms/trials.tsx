import type { FC } from "hono/jsx";
import { Hidden } from "../components/forms.js";
import { useUi } from "../ui.js";
import type { Visit } from "../visit.js";
import { isRedraw } from "./own-fields.js";
import { answerQuery, type FormHandler, submit } from "./submit.js";

/* A form may have a second button, which tries what was typed and saves nothing. */

/** A form that shows a trial has this field. */
const SHOWS_TRIAL = "shows_trial";

/** Tells whether the form was sent by its trial's button, or to show a trial again, as in another language. */
function isTrial(form: URLSearchParams): boolean {
  return form.has("try") || (form.has(SHOWS_TRIAL) && isRedraw(form));
}

export const TrialButton: FC<{ label: string }> = ({ label }) => {
  const { sent } = useUi();
  return (
    <div>
      {sent && isTrial(sent.values) && <Hidden values={[[SHOWS_TRIAL, "1"]]} />}
      <button type="submit" name="try" value="1">
        {label}
      </button>
    </div>
  );
};

/** Answers a form that has a `TrialButton`. `tried` gives its page with the trial's results. */
export function submitOrTry<Input>(
  c: Visit,
  handler: FormHandler<Input> & { tried: FormHandler<Input>["page"] },
): Promise<Response> {
  if (isTrial(c.var.form)) return answerQuery(c, handler.page, handler.tried);
  // A form that is saved or refused no longer shows its trial.
  c.var.form.delete(SHOWS_TRIAL);
  return submit(c, handler);
}
