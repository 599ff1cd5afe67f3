import { PauseInput, PauseState } from "../contract/pausing.js";
import { pause, resume } from "../features/pausing/pausing.js";
import { platformRoute, type Route } from "./route.js";

const common = { method: "post", needs: "admin", body: PauseInput, result: PauseState } as const;

export const pausingRoutes: Route[] = [
  platformRoute(
    {
      ...common,
      name: "pauseEnvironment",
      path: "/v1/admin/pause",
      summary: "Stop sending in an environment",
      description:
        "No request starts later than 5 s after the answer. Events are still accepted, and waiting uses no attempt. Notices to _operator go on.",
    },
    (rt, { body }) => pause(rt, body.environment),
  ),
  platformRoute(
    {
      ...common,
      name: "resumeEnvironment",
      path: "/v1/admin/resume",
      summary: "Send again after a pause",
      description: "Endpoints start a few at a time, as in a recovery.",
    },
    (rt, { body }) => resume(rt, body.environment),
  ),
];
