import type { FC } from "hono/jsx";
import { ANSWERED, Hidden } from "../components/forms.js";
import { Page } from "../components/layout.js";
import { PREFERENCES } from "../cookies.js";
import { useUi } from "../ui.js";

export const RESUME_KEY = "resume_key";

/** Keeps a form that its sender may not send now. Going on only shows it again, filled in. */
export const HeldForm: FC<{ values: URLSearchParams }> = ({ values }) => {
  const { t, here } = useUi();
  const own: string[] = [RESUME_KEY, "redraw", ...PREFERENCES];
  const typed = [...values].filter(([name]) => !own.includes(name));
  return (
    <Page title={t.signIn.heldTitle} narrow about={null} resends>
      <form method="post" action={here.pathname + here.search} id={ANSWERED} class="card stack">
        <p role="alert">{t.signIn.held}</p>
        <Hidden values={[...typed, ["redraw", "1"]]} />
        <div class="stack tight">
          <label for={RESUME_KEY}>{t.signIn.key}</label>
          <input type="password" id={RESUME_KEY} name={RESUME_KEY} autocomplete="off" />
          {values.get(RESUME_KEY) && <p class="error">{t.signIn.badKey}</p>}
        </div>
        <div class="row">
          <button type="submit" class="primary">
            {t.signIn.continue}
          </button>
        </div>
      </form>
    </Page>
  );
};
