import type { JobId, TenantId } from "../contract/ids.js";
import type { Job } from "../contract/jobs.js";
import { Problem } from "../contract/problem.js";
import { FIRST_SHARD } from "../contract/shards.js";
import { OPERATOR } from "../contract/tenants.js";
import { iso, isoOrNull } from "../lib/time.js";
import { mergePages } from "../store/paging.js";
import type { JobRow } from "../store/schema.js";
import { findJob, latestJobs } from "../store/shard/jobs.js";
import { ADMIN, type Caller, hasScope } from "./access.js";
import type { Runtime } from "./context.js";
import { ANSWER_WITHIN, askShard, listNamesInUse } from "./shards.js";

export function toJob({
  id,
  kind,
  status,
  matched,
  done,
  detail,
  createdAt,
  finishedAt,
}: JobRow): Job {
  const times = { created_at: iso(createdAt), finished_at: isoOrNull(finishedAt) };
  return { id, kind, status, matched, done, detail, ...times };
}

function maySee(caller: Caller, { tenantId, environment }: JobRow): boolean {
  if (caller === ADMIN) return true;
  if (!tenantId || environment !== caller.environment) return false;
  if (!hasScope(caller, "events:write") && !hasScope(caller, "webhooks:read")) return false;
  return caller.tenant ? caller.tenant.id === tenantId : tenantId !== OPERATOR;
}

/** A job is stored in the shard whose keeper runs it. A shard that is down hides no other's jobs. */
export async function getJob(rt: Runtime, caller: Caller, id: JobId): Promise<Job> {
  const noSuchJob = new Problem("not_found", "No such job. One is kept for 30 days after it ends.");
  // An account's jobs are all in `DB`.
  const names = caller === ADMIN ? await listNamesInUse(rt) : [FIRST_SHARD];
  const searches = names.map(async (name) => {
    const job = await askShard(rt.env, name, (shard) => findJob(shard, id));
    if (!job || !maySee(caller, job)) throw noSuchJob;
    return toJob(job);
  });
  return Promise.any(searches).catch(({ errors }: AggregateError) => {
    throw errors.find((error) => error !== noSuchJob) ?? noSuchJob;
  });
}

const LISTED_JOBS = 30;

export interface LatestJobs {
  jobs: (Job & { tenantId: TenantId | null })[];
  /** The shards that didn't answer, whose moves are left out. */
  missing: string[];
}

/** For the admin, newest first. A shard that is down hides only its own. */
export async function listLatestJobs(rt: Runtime): Promise<LatestJobs> {
  const names = await listNamesInUse(rt);
  const lists = await Promise.allSettled(
    names.map((name) =>
      askShard(rt.env, name, (shard) => latestJobs(shard, LISTED_JOBS), ANSWER_WITHIN),
    ),
  );
  const rows = lists.map((list) => (list.status === "fulfilled" ? list.value : []));
  const { data } = mergePages(rows, "id", LISTED_JOBS);
  return {
    jobs: data.map((row) => ({ ...toJob(row), tenantId: row.tenantId })),
    missing: names.filter((_, index) => lists[index]?.status === "rejected"),
  };
}
