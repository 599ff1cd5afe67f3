import type { FC } from "hono/jsx";
import type { Problem } from "../../contract/problem.js";
import { Page } from "../components/layout.js";
import { explain } from "../problems.js";
import { useUi } from "../ui.js";

export const ProblemPage: FC<{ problem: Problem; requestId: string }> = ({
  problem,
  requestId,
}) => {
  const ui = useUi();
  const { t } = ui;
  return (
    <Page title={t.problem.title} narrow about={null}>
      <div class="card stack">
        <p id="problem" role="alert">
          {explain(ui, problem)}
        </p>
        <small>
          {t.problem.request}: <code>{requestId}</code>
        </small>
        <p>
          <a href="/dashboard">{t.nav.back}</a>
        </p>
      </div>
    </Page>
  );
};
