import { Hono } from "hono";
import type { Child } from "hono/jsx";
import { AuditAction, AuditQuery } from "../../contract/audit.js";
import { parse } from "../../contract/parse.js";
import { listAllAudit, listAudit } from "../../features/audit/audit.js";
import { listLatestJobs } from "../../features/jobs/jobs.js";
import { hasSeveralShards } from "../../platform/shards.js";
import { namesIn } from "../audit-names.js";
import { AuditTable } from "../components/audit-table.js";
import { Field } from "../components/fields.js";
import { FilteredList } from "../components/filtered-list.js";
import { Page } from "../components/layout.js";
import { Empty, Pager } from "../components/parts.js";
import { fieldsNamed } from "../forms/read.js";
import { answerQuery } from "../forms/submit.js";
import type { PageEnv, Visit } from "../visit.js";

/* This page is mounted twice. Inside an account it shows that account, and for the operator, all of them. */

const FILTERS = ["action", "target_id"];
const OPERATORS_OWN =
  /^(backup\.|restore\.|recovery\.|environment\.|event_type\.|tenant\.(deleted|move))/;

/** Lists the actions that this reader can expect to find. */
function actionsOffered(c: Visit): AuditAction[] {
  const all = AuditAction.options;
  if (c.var.ui.account) return all.filter((action) => !OPERATORS_OWN.test(action));
  const canMove = hasSeveralShards(c.var.rt);
  return all.filter((action) => canMove || action !== "tenant.move_started");
}

async function auditPage(c: Visit, results?: Child): Promise<Child> {
  const { t, account } = c.var.ui;
  const words = t.audit;
  const actions = actionsOffered(c).map((action) => [action, words.actions[action]]);
  const fields = (
    <>
      <Field
        name="action"
        label={words.action}
        options={{ "": words.anyAction, ...Object.fromEntries(actions) }}
      />
      <Field name="target_id" label={words.targetId} />
    </>
  );
  return (
    <Page
      title={account ? t.nav.activity : t.nav.audit}
      subtitle={words.intro}
      refresh={results ? "slow" : undefined}
      about={null}
    >
      <FilteredList names={FILTERS} fields={fields}>
        {results}
      </FilteredList>
    </Page>
  );
}

async function answer(c: Visit): Promise<Child> {
  const { rt, account, ui } = c.var;
  const words = ui.t.audit;
  const query = parse(AuditQuery, fieldsNamed(c, [...FILTERS, "starting_after"]));
  const page = await (ui.account ? listAudit(account, query) : listAllAudit(rt, query));
  const names = await namesIn(ui.account ? account : rt, page.data);
  const jobIds = ui.account ? [] : (await listLatestJobs(rt)).jobs.map(({ id }) => id);
  const isFiltered = query.action ?? query.target_id;
  return auditPage(
    c,
    <>
      <div class="card">
        {page.data.length > 0 ? (
          <AuditTable entries={page.data} names={names} jobIds={jobIds} />
        ) : (
          <Empty title={words.emptyTitle} text={isFiltered ? words.noMatch : words.empty} />
        )}
      </div>
      <Pager page={page} />
    </>,
  );
}

export const auditPages = new Hono<PageEnv>().get("/", (c) => answerQuery(c, auditPage, answer));
