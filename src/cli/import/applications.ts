import { z } from "zod";
import { importedId } from "../../api/svix/ids.js";
import { JsonObject } from "../../contract/common.js";
import { TenantInput } from "../../contract/tenants.js";
import { importEndpoints } from "./endpoints.js";
import { applicationExtras } from "./extras.js";
import { assertFits, fitMetadata, fitText, fitUid } from "./fit.js";
import { changed, type ImportResult, type Loss, type Run, Unfit } from "./run.js";
import { orNothing } from "./server.js";

const AT_ONCE = 4;

const Application = z.object({
  id: z.string(),
  name: z.string(),
  uid: z.string().nullish(),
  metadata: JsonObject.nullish(),
  rateLimit: z.number().nullish(),
  throttleRate: z.number().nullish(),
});
type Application = z.infer<typeof Application>;

const rateOf = (app: Application): number | undefined =>
  app.throttleRate || app.rateLimit || undefined;

/** Finds the application by its id or else its uid, or creates it, and says which happened. */
async function findOrCreate(
  { target, dryRun }: Run,
  body: { id: string; uid?: string },
): Promise<{ id: string; outcome: ImportResult }> {
  if (!dryRun) {
    const path = "/app?get_if_exists=true";
    const { status, result } = await target.post(path, JSON.stringify(body), Application);
    return { id: result.id, outcome: status === 201 ? "created" : "existing" };
  }
  for (const name of body.uid ? [body.id, body.uid] : [body.id]) {
    const existing = await target.get(`/app/${name}`, Application).catch(orNothing(404));
    if (existing) return { id: existing.id, outcome: "existing" };
  }
  return { id: body.id, outcome: "created" };
}

async function importApplication(
  run: Run,
  app: Application,
  losses: Loss[],
): Promise<ImportResult> {
  assertFits("id", importedId("app"), app.id);
  const body = {
    id: app.id,
    name: fitText("name", TenantInput.shape.name.unwrap().unwrap(), app.name, losses) || app.id,
    uid: fitUid("app", app.uid, losses),
    metadata: fitMetadata(app.metadata, losses),
  };
  if (rateOf(app))
    losses.push(changed(`its rate limit of ${rateOf(app)} goes to each endpoint that has none`));
  losses.push(...(await applicationExtras(run.source, app.id)));
  const { id, outcome } = await findOrCreate(run, body);
  if (id !== app.id) throw new Unfit(`its uid belongs to ${id} in Recado`);
  return outcome;
}

export async function importApplications(run: Run): Promise<void> {
  const applications = run.source.list("/app", Application);
  // The workers share one listing. A failure closes it, so the others finish their application and stop.
  const work = async (): Promise<void> => {
    for await (const { item: app } of applications) {
      const isImported = await run.track({ kind: "application", id: app.id }, (losses) =>
        importApplication(run, app, losses),
      );
      if (isImported) await importEndpoints(run, app.id, rateOf(app));
    }
  };
  for (const result of await Promise.allSettled(Array.from({ length: AT_ONCE }, work)))
    if (result.status === "rejected") throw result.reason;
}
