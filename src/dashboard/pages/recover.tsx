import { Hono } from "hono";
import type { Child } from "hono/jsx";
import { RecoverInput } from "../../contract/deliveries.js";
import type { JobId } from "../../contract/ids.js";
import { MAX_COUNTED } from "../../contract/limits.js";
import { parse } from "../../contract/parse.js";
import { notFound } from "../../contract/problem.js";
import { DAY } from "../../lib/time.js";
import { getJob } from "../../operations/jobs.js";
import { aftermathOf, previewRecovery, recoverEndpoint } from "../../operations/recoveries.js";
import { endpointLabel } from "../components/endpoint-label.js";
import { Choices, PeriodFields } from "../components/forms.js";
import { ProgressBar, progressText } from "../components/job-progress.js";
import { Page } from "../components/layout.js";
import { Live } from "../components/live.js";
import { countText } from "../components/parts.js";
import {
  choiceOf,
  countedPages,
  type Preview,
  periodText,
  previewCount,
} from "../forms/counted.js";
import { field, readPeriod, sentValues } from "../forms/read.js";
import { refuseField } from "../forms/refusals.js";
import { writerOnly } from "../guards.js";
import { homeOf } from "../ui.js";
import { type PageEnv, render, type Visit, visitedEndpoint } from "../visit.js";

/** For the operator's form too. What was canceled on purpose is left out unless it is asked for. */
export async function readRecovery(
  c: Visit,
): Promise<Pick<RecoverInput, "since" | "until" | "statuses">> {
  const { since, until } = await readPeriod(c);
  if (!since) throw refuseField("since", c.var.ui.t.recover.needsStart);
  const canceled = isAskedFor(c, "canceled") ? ["canceled" as const] : [];
  return { since, until, statuses: ["pending", "exhausted", ...canceled] };
}

export function isAskedFor(c: Visit, option: "canceled" | "missing" | "enable"): boolean {
  return sentValues(c).getAll("also").includes(option);
}

async function read(c: Visit): Promise<RecoverInput> {
  return parse(RecoverInput, { ...(await readRecovery(c)), missing: isAskedFor(c, "missing") });
}

function heading(c: Visit): { title: string; subtitle: string; back: string } {
  const { endpoint, path } = visitedEndpoint(c);
  const { t, place } = c.var.ui;
  return {
    title: t.recover.title,
    subtitle: endpointLabel(endpoint, place?.endpoints ?? []),
    back: path,
  };
}

async function preview(c: Visit, input: RecoverInput): Promise<Preview> {
  const { ui, account } = c.var;
  const words = ui.t.recover;
  const { endpoint, path } = visitedEndpoint(c);
  const count = await previewRecovery(account, endpoint.id, input);
  const extras = (["canceled", "missing"] as const).filter((option) => isAskedFor(c, option));
  const facts: Preview["facts"] = [
    [words.period, periodText(ui, input.since, input.until)],
    [words.also, extras.map((option) => words[option]).join("; ")],
  ];
  if (endpoint.status === "disabled") {
    const message = (
      <p class="notice warn">
        {words.isDisabled} <a href={`${path}/enable`}>{ui.t.endpoint.enable}</a>
      </p>
    );
    return { facts, message };
  }
  if (count.matched === 0 && !count.isPartial)
    return { facts, message: <p class="notice plain">{words.nothing}</p> };
  const message = (
    <p class="notice plain">
      {words.toSend(previewCount(ui, count))} {endpoint.ordering === "strict" && words.strict}
    </p>
  );
  return { facts, message, button: { label: words.send } };
}

const form = countedPages<RecoverInput>({
  heading,
  read,
  preview,
  fields({ var: { ui } }) {
    const words = ui.t.recover;
    const choices = [
      { value: "canceled", label: words.canceled },
      { value: "missing", label: words.missing, note: words.missingNote },
    ];
    return (
      <>
        <p>{words.intro}</p>
        <PeriodFields from={Date.now() - 7 * DAY} hints={[words.periodHint, words.untilHint]} />
        <Choices name="also" type="checkbox" legend={words.also} choices={choices} />
      </>
    );
  },
  async act(c, input) {
    const { endpoint, path } = visitedEndpoint(c);
    const { job_id } = await recoverEndpoint(c.var.account, endpoint.id, input);
    return { to: `${path}/recovery?job=${job_id}&${choiceOf(c)}` };
  },
});

/** A recovery has two halves: its job queues the deliveries, and the endpoint's dispatcher sends them. */
async function progressPage(c: Visit): Promise<Child> {
  const { ui, account, caller } = c.var;
  const words = ui.t.recover;
  const { endpoint, path } = visitedEndpoint(c);
  if (!caller) throw notFound("page");
  const job = await getJob(account, caller, (field(c, "job") ?? "") as JobId);
  const input = await read(c);
  const { waiting, retrying, exhausted } = await aftermathOf(account, endpoint.id, job, input);
  const failing = retrying + exhausted;
  const isBlocked = endpoint.ordering === "strict" && retrying > 0 && waiting > 0;
  const left = countText(ui, waiting, MAX_COUNTED);
  const isOver = job.status !== "running" && waiting === 0;
  const state = (): [tone: string, text: string] => {
    if (job.status === "running") return ["plain", words.queuing];
    if (isBlocked) return ["warn", words.blocked(left)];
    if (waiting > 0)
      return endpoint.status === "disabled"
        ? ["warn", words.paused(left)]
        : ["plain", words.sending(left)];
    return failing > 0
      ? ["warn", words.someFailed(countText(ui, failing, MAX_COUNTED))]
      : ["good", words.allArrived];
  };
  const [tone, text] = state();
  const sent = waiting < MAX_COUNTED ? job.done - waiting : 0;
  const { title, subtitle } = heading(c);
  return (
    <Page
      {...{ title, subtitle }}
      narrow
      about={endpoint.id}
      refresh={isOver || isBlocked ? "slow" : "fast"}
    >
      <Live id="progress" class="card stack">
        <p class="muted">{periodText(ui, input.since, input.until)}</p>
        <p>{progressText(ui, job)}</p>
        <ProgressBar share={isOver ? 1 : sent / Math.max(1, job.matched)} />
        <p class={`notice ${tone}`} role="status">
          {text}
        </p>
        <div class="row">
          <a class="button" href={path}>
            {words.back}
          </a>
          {failing > 0 && (
            <a href={`${homeOf(account)}/deliveries?endpoint_id=${endpoint.id}&status=failing`}>
              {words.seeFailures}
            </a>
          )}
        </div>
      </Live>
    </Page>
  );
}

export const recoverPages = new Hono<PageEnv>()
  .use("/:id/recover", writerOnly)
  .route("/:id/recover", form)
  .get("/:id/recovery", async (c) =>
    field(c, "job") ? render(c, await progressPage(c)) : c.redirect(visitedEndpoint(c).path, 303),
  );
