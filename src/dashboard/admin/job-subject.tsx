import type { Child } from "hono/jsx";
import type { JobDetails } from "../../features/jobs/jobs.js";
import type { TenantNames } from "../../features/tenants/details.js";
import { iso } from "../../lib/time.js";
import { periodText } from "../forms/counted.js";
import { recoveryPath } from "../pages/recovery.js";
import { basePathOf, type Ui } from "../ui.js";
import { nameAndId, tenantPath } from "./tenant-parts.js";

/** A job may be for a thousand tenants. */
export const MOST_TENANTS_NAMED = 20;

/** Names a job's tenants and environment in one line. */
export function audienceText({ t }: Ui, { subject }: JobDetails, names: TenantNames): string {
  const { tenantIds, environment } = subject;
  const [first, ...others] = tenantIds ?? [];
  const who =
    first && `${names.get(first) ?? first}${others.length > 0 ? ` +${others.length}` : ""}`;
  return [who ?? (environment && t.jobs.everyTenant), environment && t.environment[environment]]
    .filter(Boolean)
    .join(" · ");
}

function tenantLinks(ids: string[], names: TenantNames): Child {
  return (
    <>
      {ids.slice(0, MOST_TENANTS_NAMED).map((id, index) => (
        <>
          {index > 0 && ", "}
          <a href={tenantPath(id)}>{nameAndId({ id, name: names.get(id) })}</a>
        </>
      ))}
      {ids.length > MOST_TENANTS_NAMED && ` +${ids.length - MOST_TENANTS_NAMED}`}
    </>
  );
}

/** Lists what a job is about, for its page. */
export function subjectFacts(ui: Ui, job: JobDetails, names: TenantNames): [string, Child][] {
  const { t } = ui;
  const words = t.jobs;
  const { tenantIds, environment, shards, type, from, to, endpointId, eventId, states } =
    job.subject;
  const tenantId = tenantIds?.[0];
  const isByReference = job.kind === "withdrawal" && environment && !type && !eventId;
  const basePath = tenantId && environment && basePathOf({ tenantId, environment });
  const endpoint = endpointId && basePath && (
    <a href={recoveryPath(`${basePath}/endpoints/${endpointId}`, job.id)}>{words.ofOneEndpoint}</a>
  );
  return [
    [words.tenants, tenantIds ? tenantLinks(tenantIds, names) : environment && words.everyTenant],
    [words.environment, environment && t.environment[environment]],
    [words.shards, shards && `${shards.from} → ${shards.to}`],
    [t.deliveries.endpoint, endpoint],
    [t.delivery.eventId, eventId && <code>{eventId}</code>],
    [words.type, type && <code>{type}</code>],
    [words.reference, isByReference && words.referenceErased],
    [
      t.recover.period,
      from !== undefined && to !== undefined && periodText(ui, iso(from), iso(to)),
    ],
    [t.recover.also, states?.includes("canceled") && t.recover.canceled],
    [t.recover.also, job.subject.missing && t.recover.missing],
    [words.options, job.subject.enabledBy && words.enable],
  ];
}
