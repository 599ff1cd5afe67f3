import { z } from "zod";
import { JsonObject } from "../../contract/common.js";
import { changed, disabling, type Loss } from "./run.js";
import { type Server, ServerError } from "./server.js";

/* These settings have their own routes in Svix, and Recado lacks them. Each is listed as a loss. */

export interface Setting {
  enabled: boolean;
  config: unknown;
}

const Destination = z.object({ id: z.string(), type: z.string().nullish() });
const RetrySchedule = z.object({ retrySchedule: z.array(z.number()).nullish() });

/** These statuses mean that nothing is set, or that the plan or the open-source server lacks the feature. */
const ABSENT = [402, 404, 405, 501];

/** Reads a setting's losses. If a 4xx leaves it unknown whether the setting exists, that is a loss too. */
export async function lookFor(
  what: string,
  asLoss: (detail: string) => Loss,
  read: () => Promise<Loss[]>,
): Promise<Loss[]> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof ServerError)) throw error;
    if (ABSENT.includes(error.status)) return [];
    if (error.status >= 500) throw error;
    return [asLoss(`it may have ${what}: ${error.message}`)];
  }
}

/**
 * Reads an endpoint's OAuth or TLS setting, which Svix's clients know both bare and as `{ enabled, config }`.
 * Returns undefined if the answer says that nothing is set.
 */
export async function readSetting(source: Server, path: string): Promise<Setting | undefined> {
  const answer = await source.get(path, JsonObject);
  if (typeof answer.enabled !== "boolean") return { enabled: true, config: answer };
  const { enabled, config } = answer;
  return enabled || config ? { enabled, config } : undefined;
}

export function endpointExtras(source: Server, path: string): Promise<Loss[]> {
  return lookFor("a client certificate or its own CA", disabling, async () => {
    if (!(await readSetting(source, `${path}/mtls`))) return [];
    const advice = "Give its tenant an egress that has it, and enable the endpoint";
    return [disabling(`its client certificate or its own CA is left out. ${advice}`)];
  });
}

export function applicationExtras(source: Server, appId: string): Promise<Loss[]> {
  return lookFor("destinations", changed, async () => {
    const losses: Loss[] = [];
    for await (const { item } of source.list(`/app/${appId}/destination`, Destination)) {
      const type = item.type ? ` (${item.type})` : "";
      losses.push(changed(`its destination ${item.id}${type} is left out, and gets nothing`));
    }
    return losses;
  });
}

export function eventTypeExtras(source: Server, path: string): Promise<Loss[]> {
  return lookFor("its own retry schedule", changed, async () => {
    const { retrySchedule } = await source.get(`${path}/retry-schedule`, RetrySchedule);
    if (!retrySchedule) return [];
    const waits = `[${retrySchedule.join(", ")}] s`;
    return [changed(`its retry schedule (${waits}) is left out: each application's policy holds`)];
  });
}
