import type { Environment } from "../../contract/common.js";
import type { EndpointId, EventId, JobId, TenantId } from "../../contract/ids.js";
import type { Job } from "../../contract/jobs.js";
import { Problem, say } from "../../contract/problem.js";
import { FIRST_SHARD, type Placement } from "../../contract/shards.js";
import { OPERATOR } from "../../contract/tenants.js";
import { iso, isoOrNull } from "../../lib/time.js";
import type { Shard } from "../../platform/d1/databases.js";
import { mergePages } from "../../platform/d1/paging.js";
import type { TimeRange } from "../../platform/d1/seq-range.js";
import type { Runtime } from "../../platform/runtime.js";
import { ANSWER_WITHIN, askShard, listShardNamesInUse } from "../../platform/shards.js";
import type { DeliveryState, JobRow } from "../../platform/tables/index.js";
import { ADMIN, type Caller, hasScope } from "../access/access.js";
import { findJob, latestJobs } from "./jobs.sql.js";
import type { TenantJobState } from "./tenant-by-tenant.js";

export function toJob(row: JobRow): Job {
  const { id, kind, status, matched, done, detail, createdAt, finishedAt } = row;
  const times = { created_at: iso(createdAt), finished_at: isoOrNull(finishedAt) };
  return { id, kind, status, matched, done, detail, ...times };
}

/** A subject is what a job works on. Of the jobs that version 0.1.0 finished, only moves have kept theirs. */
interface JobSubject extends TimeRange {
  endpointId?: EndpointId;
  states?: DeliveryState[];
  missing?: boolean;
  enabledBy?: object;
  environment?: Environment;
  /** This is absent if the job is for every tenant. */
  tenantIds?: TenantId[];
  /** This is the type that a withdrawal chose its events by, unless it chose them by a reference. */
  type?: string;
  /** A withdrawal of one event that had to search the archive has its id. */
  eventId?: EventId;
  shards?: { from: string; to: string };
}

export type JobDetails = Job & { subject: JobSubject };

/** `shardName` is where the job is stored, which for a move is the shard that the tenant leaves. */
function toDetails(row: JobRow, shardName: string): JobDetails {
  if (row.kind === "move") {
    const { to } = row.state as { to: Placement };
    const shards = { from: shardName, to: to.shard };
    return { ...toJob(row), subject: { tenantIds: [to.tenantId], shards } };
  }
  const { audience, plan } = row.state as Partial<TenantJobState<JobSubject>>;
  return { ...toJob(row), subject: { ...audience, ...plan } };
}

function maySee(caller: Caller, { tenantId, environment }: JobRow): boolean {
  if (caller === ADMIN) return true;
  if (!tenantId || environment !== caller.environment) return false;
  if (!hasScope(caller, "events:write") && !hasScope(caller, "webhooks:read")) return false;
  return caller.tenant ? caller.tenant.id === tenantId : tenantId !== OPERATOR;
}

export async function getJob(rt: Runtime, caller: Caller, id: JobId): Promise<Job> {
  const { subject, ...job } = await getJobDetails(rt, caller, id);
  return job;
}

/** A job is stored in the shard whose keeper runs it. It is found even if another shard is down. */
export async function getJobDetails(rt: Runtime, caller: Caller, id: JobId): Promise<JobDetails> {
  const noSuchJob = new Problem("not_found", say.noSuchJob);
  // An account's jobs are all in `DB`.
  const names = caller === ADMIN ? await listShardNamesInUse(rt) : [FIRST_SHARD];
  const searches = names.map(async (name) => {
    const job = await askShard(rt.env, name, (shard) => findJob(shard, id));
    if (!job || !maySee(caller, job)) throw noSuchJob;
    return toDetails(job, name);
  });
  return Promise.any(searches).catch(({ errors }: AggregateError) => {
    throw errors.find((error) => error !== noSuchJob) ?? noSuchJob;
  });
}

const LISTED_JOBS = 30;

export interface LatestJobs {
  jobs: JobDetails[];
  /** These shards didn't answer, so their moves are left out. */
  missing: string[];
}

/** Lists the latest jobs for the admin, newest first. A shard that is down hides only the jobs in it. */
export async function listLatestJobs(rt: Runtime): Promise<LatestJobs> {
  const names = await listShardNamesInUse(rt);
  const lists = await Promise.allSettled(
    names.map(async (name) => {
      const read = (shard: Shard): Promise<JobRow[]> => latestJobs(shard, LISTED_JOBS);
      return (await askShard(rt.env, name, read, ANSWER_WITHIN)).map((row) => toDetails(row, name));
    }),
  );
  const parts = lists.map((list) => (list.status === "fulfilled" ? list.value : []));
  return {
    jobs: mergePages(parts, "id", LISTED_JOBS).data,
    missing: names.filter((_, index) => lists[index]?.status === "rejected"),
  };
}
