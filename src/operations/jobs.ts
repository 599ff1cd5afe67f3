import type { JobId } from "../contract/ids.js";
import type { Job } from "../contract/jobs.js";
import { Problem } from "../contract/problem.js";
import { iso, isoOrNull } from "../lib/time.js";
import { openShard, shardNames } from "../store/databases.js";
import type { JobRow } from "../store/schema.js";
import { findJob } from "../store/shard/jobs.js";
import { ADMIN, type Caller } from "./access.js";
import type { Runtime } from "./context.js";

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

/** A job is stored in the shard whose keeper runs it. A shard that is down hides no other's jobs. */
export async function getJob({ env }: Runtime, caller: Caller, id: JobId): Promise<Job> {
  const noSuchJob = new Problem("not_found", "No such job. One is kept for 30 days after it ends.");
  // Only the admin can start a move.
  if (caller !== ADMIN) throw noSuchJob;
  const searches = shardNames(env).map(async (name) => {
    const job = await findJob(await openShard(env, name), id);
    if (!job) throw noSuchJob;
    return toJob(job);
  });
  return Promise.any(searches).catch(({ errors }: AggregateError) => {
    throw errors.find((error) => error !== noSuchJob) ?? noSuchJob;
  });
}
