import type { FC } from "hono/jsx";
import { ANSWERED, Buttons, Hidden } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { asFirstSent, RESUME_KEY, RESUME_NAME } from "../forms/own-fields.js";
import { useUi } from "../ui.js";

/** Keeps a form that its sender may not submit now. Continuing only shows it again, filled in. */
export const HeldForm: FC<{ values: URLSearchParams; cause?: string }> = ({ values, cause }) => {
  const { t, here, role, readerName } = useUi();
  return (
    <Page title={t.signIn.heldTitle} narrow about={null} resends>
      <form
        method="post"
        action={here.pathname + here.search}
        id={ANSWERED}
        class="card stack"
        autocomplete="off"
      >
        <p role="alert">
          {role === "reader" && t.problem.readOnly} {cause ?? t.signIn.heldCause} {t.signIn.held}
        </p>
        <Hidden values={[...asFirstSent(values), ["redraw", "1"]]} />
        <div class="stack tight">
          <label for={RESUME_KEY}>{t.signIn.key}</label>
          <input type="password" id={RESUME_KEY} name={RESUME_KEY} autocomplete="off" />
          {values.get(RESUME_KEY) && <p class="error">{t.signIn.keyDoesNotReach}</p>}
        </div>
        <div class="stack tight">
          <label for={RESUME_NAME}>{t.signIn.name}</label>
          <input id={RESUME_NAME} name={RESUME_NAME} value={readerName} />
        </div>
        <Buttons submit={t.signIn.continue} />
      </form>
    </Page>
  );
};
