import { type EndpointPatch, MASK } from "../contract/endpoints.js";
import type { EndpointId } from "../contract/ids.js";
import { fieldProblem } from "../contract/problem.js";
import { rulesOf } from "../profiles/index.js";
import { addressRules, checkAddress } from "../security/address.js";
import { isOwnedHeader } from "../security/headers.js";
import { mapValues, seal } from "../security/vault.js";
import type { EndpointEdit } from "../store/shard/endpoints.js";
import type { TenantContext } from "./context.js";

export type Settings = Required<Omit<EndpointEdit, "secrets">>;

export const DEFAULT_SETTINGS: Omit<Settings, "url"> = {
  description: null,
  eventTypes: ["*"],
  headers: {},
  ordering: "none",
  maxInFlight: 1,
  rateLimit: null,
};

export async function assertUrlAllowed(ctx: TenantContext, url: string): Promise<void> {
  const refusal = await checkAddress(
    new URL(url),
    addressRules(ctx.env, rulesOf(ctx.tenant).profile),
  );
  if (refusal) throw fieldProblem("url_not_allowed", "url", refusal.reason);
}

/** Seals each value. A masked one keeps its value in `stored`. */
function sealHeaders(
  ctx: TenantContext,
  id: EndpointId,
  headers: Record<string, string>,
  stored: Record<string, string>,
): Promise<Record<string, string>> {
  const prefix = rulesOf(ctx.tenant).policy.header_prefix;
  const seen = new Set<string>();
  return mapValues(headers, async (value, name) => {
    const refuse = (detail: string): Error =>
      fieldProblem("invalid_request", `headers.${name}`, detail);
    if (isOwnedHeader(name, prefix))
      throw refuse("Recado or HTTP sets this header; use another name");
    if (seen.has(name.toLowerCase())) throw refuse("appears twice; header names ignore case");
    seen.add(name.toLowerCase());
    if (value !== MASK) return seal(ctx.env, id, value);
    if (!Object.hasOwn(stored, name)) throw refuse("is masked; send its real value");
    return stored[name] as string;
  });
}

/** `current` with the patch applied, once the two are checked together. */
export async function patchSettings(
  ctx: TenantContext,
  id: EndpointId,
  current: Settings,
  patch: EndpointPatch,
): Promise<Settings> {
  const url = patch.url ?? current.url;
  const sameOrigin = new URL(url).origin === new URL(current.url).origin;
  if (!sameOrigin && patch.headers === undefined && Object.keys(current.headers).length > 0) {
    const detail = "stored values are not sent to another origin; send them again, or {} for none";
    throw fieldProblem("invalid_request", "headers", detail);
  }
  const ordering = patch.ordering ?? current.ordering;
  const maxInFlight = patch.max_in_flight ?? current.maxInFlight;
  if (ordering === "strict" && maxInFlight > 1) {
    throw fieldProblem("invalid_request", "max_in_flight", "must be 1 when ordering is strict");
  }
  return {
    url,
    ordering,
    maxInFlight,
    description: patch.description === undefined ? current.description : patch.description,
    eventTypes: [...new Set(patch.event_types ?? current.eventTypes)],
    rateLimit: patch.rate_limit === undefined ? current.rateLimit : patch.rate_limit,
    headers:
      patch.headers === undefined
        ? current.headers
        : await sealHeaders(ctx, id, patch.headers ?? {}, sameOrigin ? current.headers : {}),
  };
}
