import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import type { JobId } from "../../contract/ids.js";
import { notFound, Problem } from "../../contract/problem.js";
import type { DisplayState } from "../../features/history/display-states.js";
import { getJobDetails, type JobDetails } from "../../features/jobs/jobs.js";
import {
  findRunningRecovery,
  type RecoveryReport,
  reportOnRecovery,
} from "../../features/recovery/reports.js";
import { iso } from "../../lib/time.js";
import { ProgressBar } from "../components/job-progress.js";
import { Page } from "../components/layout.js";
import { Live } from "../components/live.js";
import { obstacleText } from "../components/obstacles.js";
import { Facts, LinkButton } from "../components/parts.js";
import { periodText, previewCount } from "../forms/counted.js";
import { field } from "../forms/read.js";
import { type Ui, useAccount, useUi } from "../ui.js";
import {
  type PageEnv,
  render,
  type Visit,
  type VisitedEndpoint,
  visitedEndpoint,
} from "../visit.js";

/* A recovery has two halves: its job queues the deliveries, and the endpoint's dispatcher sends them. */

export const recoveryPath = (endpointPath: string, jobId: JobId): string =>
  `${endpointPath}/recovery?job=${jobId}`;

/** Returns the job only if it recovers the visited endpoint alone, and this reader may see it. */
async function findOwnJob(c: Visit, id: JobId): Promise<JobDetails | undefined> {
  const { account, caller } = c.var;
  if (!caller) return undefined;
  const job = await getJobDetails(account, caller, id).catch((error) => {
    if (error instanceof Problem && error.code === "not_found") return undefined;
    throw error;
  });
  return job?.subject.endpointId === visitedEndpoint(c).endpoint.id ? job : undefined;
}

export interface RunningRecoveryProps {
  /** A recovery across tenants has no page here, and so no link. */
  href?: string;
}

export async function runningRecoveryOf(c: Visit): Promise<RunningRecoveryProps | undefined> {
  const { endpoint, path } = visitedEndpoint(c);
  const jobId = await findRunningRecovery(c.var.account, endpoint.id);
  if (!jobId) return undefined;
  return (await findOwnJob(c, jobId)) ? { href: recoveryPath(path, jobId) } : {};
}

export const RunningRecovery: FC<RunningRecoveryProps> = ({ href }) => {
  const words = useUi().t.recovery;
  return (
    <p class="notice plain">
      {words.isRunning} {href && <a href={href}>{words.follow}</a>}
    </p>
  );
};

function verdictOn(ui: Ui, report: RecoveryReport): { tone: string; text: string } {
  const words = ui.t.recovery;
  const { stage, queued, arrived, leftOver, isPartial } = report;
  if (stage === "queuing") return { tone: "plain", text: words.queuing };
  if (stage !== "ended") {
    const isSending = report.situation.inFlight.length > 0;
    const stop = obstacleText(ui, report.situation) ?? (stage === "blocked" && words.blocked);
    return stop && !isSending
      ? { tone: "warn", text: stop }
      : { tone: "plain", text: words.sending };
  }
  if (queued === 0) return { tone: "plain", text: words.nothingLeft };
  if (arrived >= queued) return { tone: "good", text: words.allArrived };
  const { canceled, withdrawn, unconfirmed, ...failed } = leftOver;
  if (Object.keys(failed).length > 0) return { tone: "warn", text: words.someFailed };
  if (unconfirmed) return { tone: "warn", text: words.someUnconfirmed };
  return { tone: "warn", text: isPartial ? words.notAll : words.someStopped };
}

interface RecoveryPageProps extends VisitedEndpoint {
  job: JobDetails;
  report: RecoveryReport;
}

const RecoveryPage: FC<RecoveryPageProps> = ({ endpoint, path, label, job, report }) => {
  const ui = useAccount();
  const { t, format, basePath } = ui;
  const words = t.recovery;
  const { stage, arrived, toGo, leftOver, isPartial } = report;
  const total = stage === "queuing" ? Math.max(job.matched, report.queued) : report.queued;
  const { tone, text } = verdictOn(ui, report);
  const count = (matched: number): string => previewCount(ui, { matched, isPartial });
  const { from = 0, to = 0 } = job.subject;
  const list = `${basePath}/deliveries?${new URLSearchParams({
    endpoint_id: endpoint.id,
    // The API takes years that a date's field doesn't.
    created_after: format.minuteOf(Math.max(0, from)),
    created_before: format.minuteOf(Math.max(0, to)),
  })}`;
  const leftOverFacts = (Object.entries(leftOver) as [DisplayState, number][]).map(
    ([displayState, matched]): [string, Child] => [
      displayState === "canceled" ? words.skipped : t.displayStates[displayState],
      <a href={`${list}&status=${displayState}`}>{count(matched)}</a>,
    ],
  );
  return (
    <Page
      title={t.recover.title}
      subtitle={label}
      narrow
      about={endpoint.id}
      refresh={stage === "ended" || tone === "warn" ? "slow" : "fast"}
    >
      <Live id="progress" class="card stack">
        <p class={`notice ${tone}`} role="status">
          {text}{" "}
          {stage === "ended" &&
            leftOver.retrying &&
            endpoint.ordering === "strict" &&
            words.holdsUpLater}
        </p>
        <ProgressBar share={arrived / Math.max(1, total)} />
        <Facts
          facts={[
            [words.arrived, words.share(format.number(arrived), format.number(total))],
            [words.toGo, toGo > 0 && count(toGo)],
            ...leftOverFacts,
            [t.recover.period, periodText(ui, iso(from), iso(to))],
          ]}
        />
        <div class="row">
          <LinkButton to={path} label={words.back} />
        </div>
      </Live>
    </Page>
  );
};

export const recoveryPages = new Hono<PageEnv>().get("/:id/recovery", async (c) => {
  const visited = visitedEndpoint(c);
  const jobId = field(c, "job") as JobId | undefined;
  if (!jobId) return c.redirect(visited.path, 303);
  const job = await findOwnJob(c, jobId);
  if (!job) throw notFound("recovery");
  const report = await reportOnRecovery(c.var.account, visited.endpoint, job);
  return render(c, <RecoveryPage {...visited} job={job} report={report} />);
});
