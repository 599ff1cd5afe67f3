import { Hono } from "hono";
import { reference } from "./api/docs/app.js";
import { problemResponse } from "./api/errors.js";
import { openApiDocument } from "./api/openapi.js";
import { ROUTES } from "./api/routes.js";
import { svixRest } from "./api/svix/routes.js";
import { Problem, say } from "./contract/problem.js";
import { dashboard } from "./dashboard/app.js";
import { type AppEnv, assertBrandValid, runtimeOf, traceRequest } from "./platform/http/context.js";
import { VERSION } from "./version.js";

export const app = new Hono<AppEnv>({ strict: false });

app.use(traceRequest);
app.onError(problemResponse);
app.notFound((c) => problemResponse(new Problem("not_found", say.noSuchRoute), c));

for (const { method, path, respond } of Object.values(ROUTES).flat()) {
  const pattern = path.replace(/\{(\w+)\}/g, ":$1");
  // An event type's name may hold slashes, which not every client encodes.
  app.on(method, pattern.replace(/\/event-types\/:name$/, "$&{.+}"), respond);
}

app.route("/", svixRest);
app.route("/dashboard", dashboard);
app.get("/", (c) => c.redirect("/dashboard"));
app.get("/health", async (c) => {
  await (await runtimeOf(c)).directory.measure();
  assertBrandValid(c.env);
  return c.json({ status: "ok", version: VERSION });
});
app.get("/openapi.json", (c) => c.json(openApiDocument()));
app.route("/docs", reference);
