import { Hono } from "hono";
import type { FC } from "hono/jsx";
import type { JobId } from "../../contract/ids.js";
import { ADMIN } from "../../features/access/access.js";
import {
  getJobDetails,
  type JobDetails,
  type LatestJobs,
  listLatestJobs,
} from "../../features/jobs/jobs.js";
import { type TenantNames, tenantNamesOf } from "../../features/tenants/details.js";
import { JobBadge, ProgressBar, progressText } from "../components/job-progress.js";
import { Page } from "../components/layout.js";
import { Live } from "../components/live.js";
import { Card, Facts, LinkButton, Table, Time, TimeCell } from "../components/parts.js";
import { useUi } from "../ui.js";
import { type PageEnv, render } from "../visit.js";
import { JOBS, recoverAcrossPages, withdrawPages } from "./across-tenants.js";
import { audienceText, MOST_TENANTS_NAMED, subjectFacts } from "./job-subject.js";

const JobList: FC<LatestJobs & { names: TenantNames }> = ({ jobs, missing, names }) => {
  const ui = useUi();
  const words = ui.t.jobs;
  const actions = (
    <>
      <LinkButton to={`${JOBS}/recover`} label={words.recover} look="primary" />
      <LinkButton to={`${JOBS}/withdraw`} label={words.withdraw} look="danger" />
    </>
  );
  const pace = jobs.some(({ status }) => status === "running") ? "fast" : "slow";
  return (
    <Page title={ui.t.nav.jobs} subtitle={words.intro} actions={actions} refresh={pace}>
      <Live id="jobs">
        {missing.length > 0 && <p class="notice bad">{words.shardsMissing(missing.join(", "))}</p>}
        <Card title={words.latest}>
          {jobs.length === 0 ? (
            <p class="muted">{words.none}</p>
          ) : (
            <Table headings={[words.kind, words.status, words.progress, words.started]}>
              {jobs.map((job) => (
                <tr>
                  <td>
                    <a href={`${JOBS}/${job.id}`}>{words.kinds[job.kind]}</a>
                    <small>{audienceText(ui, job, names)}</small>
                  </td>
                  <td>
                    <JobBadge job={job} />
                  </td>
                  <td class="whole">{progressText(ui, job)}</td>
                  <TimeCell at={job.created_at} />
                </tr>
              ))}
            </Table>
          )}
        </Card>
      </Live>
    </Page>
  );
};

const JobPage: FC<{ job: JobDetails; names: TenantNames }> = ({ job, names }) => {
  const ui = useUi();
  const words = ui.t.jobs;
  const { kind, status, detail } = job;
  // A withdrawal fails only for a segment that it can't read, and only after it has done all the rest.
  const isPartlyWithdrawn = kind === "withdrawal" && status === "failed";
  return (
    <Page
      title={words.kinds[kind]}
      subtitle={job.id}
      narrow
      refresh={status === "running" ? "fast" : undefined}
    >
      <Live id="job" class="card stack">
        <p role="status">
          <JobBadge job={job} /> {progressText(ui, job)}
        </p>
        <ProgressBar share={status === "finished" ? 1 : job.done / Math.max(1, job.matched)} />
        {detail && (
          <p class={`notice ${status === "failed" ? "bad" : "warn"}`}>
            {status === "running" && words.heldUp}
            {isPartlyWithdrawn && <strong>{words.segmentUnread}</strong>}{" "}
            <span lang="en">{detail}</span>
          </p>
        )}
        {isPartlyWithdrawn && <p>{words.segmentCure}</p>}
        {job.subject.eventId && <p class="muted">{words.archiveOnly}</p>}
        {kind === "recovery" && job.done > 0 && <p class="muted">{words.queuedOnly}</p>}
        <Facts
          facts={[
            ...subjectFacts(ui, job, names),
            [words.started, <Time at={job.created_at} />],
            [words.ended, job.finished_at && <Time at={job.finished_at} />],
          ]}
        />
      </Live>
    </Page>
  );
};

export const jobPages = new Hono<PageEnv>()
  .get("/", async (c) => {
    const latest = await listLatestJobs(c.var.rt);
    const named = latest.jobs.map(({ subject }) => subject.tenantIds?.[0]);
    return render(c, <JobList {...latest} names={await tenantNamesOf(c.var.rt, named)} />);
  })
  .route("/recover", recoverAcrossPages)
  .route("/withdraw", withdrawPages)
  .get("/:id", async (c) => {
    const job = await getJobDetails(c.var.rt, ADMIN, c.req.param("id") as JobId);
    const named = job.subject.tenantIds?.slice(0, MOST_TENANTS_NAMED) ?? [];
    return render(c, <JobPage job={job} names={await tenantNamesOf(c.var.rt, named)} />);
  });
