import { Hono } from "hono";
import type { Child } from "hono/jsx";
import { EventId } from "../../contract/ids.js";
import { parse } from "../../contract/parse.js";
import { withdrawEvent } from "../../features/withdrawal/withdrawal.js";
import { FormPage } from "../components/layout.js";
import { Facts } from "../components/parts.js";
import { done, type FormResult, submit } from "../forms/submit.js";
import { operatorOnly } from "../guards.js";
import { archivedEventPath } from "../pages/archived-event.js";
import { basePathOf } from "../ui.js";
import { type PageEnv, render, type Visit } from "../visit.js";
import { JOBS } from "./across-tenants.js";

const idOf = (c: Visit): EventId => parse(EventId, c.req.param("id"));

/** The page reads nothing from R2, so a withdrawal can start while R2 is down. */
function withdrawalPage(c: Visit): Child {
  const { t, here } = c.var.ui;
  const words = t.archive;
  return (
    <FormPage
      title={words.withdrawTitle}
      to={here.pathname}
      submit={words.withdrawNow}
      look="danger"
      cancel={archivedEventPath(basePathOf(c.var.account), idOf(c))}
    >
      <Facts facts={[[t.delivery.eventId, <code>{idOf(c)}</code>]]} />
      <p class="notice bad">
        {words.withdrawWarning} {words.sameId}
      </p>
    </FormPage>
  );
}

/** There is no job if the event is in D1, and the archive has nothing of it. */
async function withdraw(c: Visit, id: EventId): Promise<FormResult> {
  const { account, ui } = c.var;
  const result = await withdrawEvent(account, id);
  if (!("withdrawn" in result)) return { to: `${JOBS}/${result.id}` };
  return done(`${basePathOf(account)}/events/${encodeURIComponent(id)}`, ui.t.archive.withdrawn);
}

export const eventWithdrawalPages = new Hono<PageEnv>()
  .use("/:id/withdraw", operatorOnly)
  .get("/:id/withdraw", (c) => render(c, withdrawalPage(c)))
  .post("/:id/withdraw", (c) =>
    submit(c, { page: withdrawalPage, read: () => idOf(c), act: (id) => withdraw(c, id) }),
  );
