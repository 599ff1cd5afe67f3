import { app } from "./app.js";
import type { Env } from "./env.js";
import { runCron } from "./upkeep/cron.js";

export { EndpointDispatcher } from "./dispatch/dispatcher.js";
export type { Env } from "./env.js";
export { ShardKeeper } from "./upkeep/keeper.js";

const worker: Required<Pick<ExportedHandler<Env>, "fetch" | "scheduled">> = {
  fetch: (request, env, ctx) => app.fetch(request, env, ctx),
  scheduled: (_, env) => runCron(env),
};

export default worker;
