import { app } from "./app.js";
import { runCron } from "./keeper/cron.js";
import type { Env } from "./platform/env.js";

export { Courier } from "./dispatch/courier.js";
export { EndpointDispatcher } from "./dispatch/dispatcher.js";
export { ShardKeeper } from "./keeper/keeper.js";
export type { Env } from "./platform/env.js";

const worker: Required<Pick<ExportedHandler<Env>, "fetch" | "scheduled">> = {
  fetch: (request, env, ctx) => app.fetch(request, env, ctx),
  scheduled: (_, env) => runCron(env),
};

export default worker;
