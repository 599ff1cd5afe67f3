import type { EndpointPatch } from "../../contract/endpoints.js";
import type { Filter } from "../../contract/filters.js";
import { type EndpointId, type EventId, newId } from "../../contract/ids.js";
import { fieldsProblem, Problem } from "../../contract/problem.js";
import { iso } from "../../lib/time.js";
import type { TenantContext } from "../../platform/runtime.js";
import { dataOf } from "../../profiles/profile.js";
import { requireEndpoint } from "./editing.js";
import { conditionsOf } from "./filter-conditions.js";
import { assertSuitsKind } from "./kinds.js";
import { assertUrlAllowed, blankEndpoint, patchSettings } from "./patches.js";
import { type EndpointSettings, withPatch } from "./settings.js";
import { type Probe, probeEvents } from "./trials.sql.js";
import { moveCredentials } from "./url-credentials.js";

/* These functions find out what an endpoint's settings would do, without saving them. */

/** Refuses a URL as saving it would. */
export async function checkUrl(
  ctx: TenantContext,
  url: string,
  field: "url" | "auth.token_url" = "url",
): Promise<void> {
  // Only an endpoint's own URL may bring a user and password.
  const checked = field === "url" ? moveCredentials({ url }).url : url;
  await assertUrlAllowed(ctx, checked ?? url, field);
}

/** A part of an edit can't tell whether these settings are right, since that depends on the rest of it. */
const DEPENDS_ON_REST = /^(auth|options|batch)\b/;

/**
 * Refuses a part of an edit as saving it would, except for where its URL leads, and for what
 * `checkAgainstKind` finds in the whole. With no id, the endpoint is new.
 */
export async function checkPatch(
  ctx: TenantContext,
  id: EndpointId | undefined,
  patch: EndpointPatch,
): Promise<void> {
  const current = id ? await requireEndpoint(ctx, id) : blankEndpoint(patch);
  await patchSettings(ctx, id ?? newId("whk"), current, patch).catch((error) => {
    if (!(error instanceof Problem) || error.errors.length === 0) throw error;
    const own = error.errors.filter(({ field }) =>
      field === "url" ? patch.url : !DEPENDS_ON_REST.test(field),
    );
    if (own.length > 0) throw fieldsProblem(error.code, own);
  });
}

/** Names every setting that wouldn't suit the kind after this patch. With no `current`, the endpoint is new. */
export function checkAgainstKind(
  current: EndpointSettings | undefined,
  patch: EndpointPatch,
): void {
  assertSuitsKind(withPatch(current ?? blankEndpoint(patch), patch));
}

/** A mismatch is a reason why an endpoint would not get an event. */
export type SettingMismatch =
  { setting: "event_types" | "channels" } | { setting: "filter"; part: Filter };

export interface TriedEvent {
  id: EventId;
  type: string;
  reference: string | null;
  receivedAt: string;
  /** The data is JSON text, or null if the event was withdrawn. */
  data: string | null;
  mismatches: SettingMismatch[];
}

/** Finds which of the latest events these settings would take. `names` narrows them by id or reference. */
export async function trySubscription(
  ctx: TenantContext,
  { event_types, channels, filter }: Pick<EndpointPatch, "event_types" | "channels" | "filter">,
  names: string[] = [],
): Promise<TriedEvent[]> {
  const parts = Object.entries(filter ?? {}).map(([path, wanted]) => ({ [path]: wanted }));
  const checks: (Probe & { miss: SettingMismatch })[] = [
    { miss: { setting: "event_types" }, eventTypes: event_types },
    { miss: { setting: "channels" }, channels: channels?.length ? channels : undefined },
    ...parts.map((part) => ({
      miss: { setting: "filter", part } as const,
      conditions: conditionsOf(part),
    })),
  ];
  const events = await probeEvents(ctx, checks, names);
  return events.map(({ body, isWithdrawn, refusedBy, receivedAt, ...event }) => ({
    ...event,
    receivedAt: iso(receivedAt),
    data: isWithdrawn ? null : dataOf(body),
    mismatches: checks.filter((_, index) => refusedBy.includes(index)).map(({ miss }) => miss),
  }));
}
