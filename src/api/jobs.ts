import { JobId } from "../contract/ids.js";
import { Job } from "../contract/jobs.js";
import { getJob } from "../features/jobs/jobs.js";
import { byId, platformRoute, type Route } from "./route.js";

export const jobRoutes: Route[] = [
  platformRoute(
    {
      name: "getJob",
      method: "get",
      path: "/v1/jobs/{id}",
      params: byId(JobId),
      summary: "Follow a job",
      description: "The admin sees every job, and an account those that it started.",
      needs: "any",
      result: Job,
    },
    (rt, { params, caller }) => getJob(rt, caller, params.id),
  ),
];
