import { z } from "zod";
import { JsonObject } from "../../contract/common.js";
import { EventTypeInput } from "../../contract/event-types.js";
import { EventTypeName } from "../../contract/events.js";
import { Problem } from "../../contract/problem.js";
import { compileSchema } from "../../features/catalog/schemas/compile.js";
import { memberOf, membersOf, minify } from "../../lib/json-text.js";
import { withData } from "../../profiles/profile.js";
import { eventTypeExtras } from "./extras.js";
import { assertFits, fitText } from "./fit.js";
import { changed, type ImportResult, type Loss, type Run } from "./run.js";
import { orNothing, ServerError } from "./server.js";

const EventType = z.object({
  name: z.string(),
  description: z.string().nullish(),
  archived: z.boolean().nullish(),
  deprecated: z.boolean().nullish(),
  schemas: JsonObject.nullish(),
  featureFlag: z.string().nullish(),
  featureFlags: z.array(z.string()).nullish(),
  groupName: z.string().nullish(),
});
type EventType = z.infer<typeof EventType>;

const NO_SCHEMAS = "null";

/** Returns the JSON text of `schemas` with only its highest version, as that was written. */
function fitSchemas(written: string, losses: Loss[]): string {
  const versions = membersOf(minify(written)).sort(([a], [b]) =>
    b.localeCompare(a, "en", { numeric: true }),
  );
  const [highest, ...older] = versions;
  if (!highest) return NO_SCHEMAS;
  for (const [version] of older)
    losses.push(changed(`version ${version} of its schema is left out: Recado keeps the highest`));
  const [version, schema] = highest;
  try {
    compileSchema(schema);
    return `{${JSON.stringify(version)}:${schema}}`;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    losses.push(changed(`its schema is left out: ${error.message}`));
    return NO_SCHEMAS;
  }
}

async function importType(
  { source, target, dryRun }: Run,
  type: EventType,
  text: string,
  losses: Loss[],
): Promise<ImportResult> {
  assertFits("name", EventTypeName, type.name);
  const rule = EventTypeInput.shape.description;
  const fields = {
    name: type.name,
    description: fitText("description", rule, type.description ?? "", losses),
    archived: type.archived ?? false,
    deprecated: type.deprecated ?? false,
  };
  const schemas = fitSchemas(memberOf(text, "schemas") ?? "", losses);
  const flags = type.featureFlags?.join(", ") || type.featureFlag;
  if (flags) losses.push(changed(`its feature flags (${flags}) are left out, so everyone sees it`));
  if (type.groupName) losses.push(changed(`its group name (${type.groupName}) is left out`));
  const path = `/event-type/${encodeURIComponent(type.name)}`;
  losses.push(...(await eventTypeExtras(source, path)));

  // A POST would replace a type that is archived in Recado.
  const existing = await target.get(path, EventType).catch(orNothing(404));
  if (existing && !existing.schemas && schemas !== NO_SCHEMAS)
    losses.push({ effect: "differs", detail: "it has a schema in Svix, and none in Recado" });
  if (existing) return "existing";
  if (dryRun) return "created";

  // A 409 means that an earlier try, whose answer was lost, created the type.
  const create = (schemas: string): Promise<unknown> =>
    target
      .post("/event-type", withData(fields, "schemas", schemas), EventType)
      .catch(orNothing(409));
  await create(schemas).catch((error) => {
    const mayBeSchema = error instanceof ServerError && [413, 422].includes(error.status);
    if (!mayBeSchema || schemas === NO_SCHEMAS) throw error;
    losses.push(changed(`its schema is left out: ${error.message}`));
    return create(NO_SCHEMAS);
  });
  return "created";
}

export async function importEventTypes(run: Run): Promise<void> {
  const filters = { include_archived: "true", with_content: "true" };
  for await (const { item, text } of run.source.list("/event-type", EventType, filters))
    await run.track({ kind: "event_type", id: item.name }, (losses) =>
      importType(run, item, text, losses),
    );
}
