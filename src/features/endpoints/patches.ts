import { type EndpointPatch, MASK } from "../../contract/endpoints.js";
import type { EndpointId } from "../../contract/ids.js";
import type { ErrorMessage } from "../../contract/messages/message.js";
import { fieldProblem, say } from "../../contract/problem.js";
import type { TenantContext } from "../../platform/runtime.js";
import { addressRules, checkAddress } from "../../platform/security/address.js";
import { isOwnedHeader } from "../../platform/security/headers.js";
import { mapValues, seal } from "../../platform/security/vault.js";
import { rulesOf } from "../../profiles/index.js";
import { maskValues } from "./editing.js";
import { type EndpointEdit, findEndpointIdByUid } from "./endpoints.sql.js";
import { conditionsOf } from "./filter-conditions.js";
import { moveCredentials } from "./url-credentials.js";

export type EndpointSettings = Required<Omit<EndpointEdit, "secrets">>;

export const DEFAULT_SETTINGS: Omit<EndpointSettings, "url"> = {
  description: null,
  eventTypes: ["*"],
  headers: {},
  ordering: "none",
  maxInFlight: 1,
  rateLimit: null,
  uid: null,
  metadata: {},
  channels: null,
  filter: null,
  conditions: null,
};

export async function assertUidFree(ctx: TenantContext, uid: string | null): Promise<void> {
  const holder = uid && (await findEndpointIdByUid(ctx.shard, ctx, uid));
  if (holder) throw fieldProblem("conflict", "uid", say.endpointUidTaken(holder));
}

export async function assertUrlAllowed(ctx: TenantContext, url: string): Promise<void> {
  const refusal = await checkAddress(
    new URL(url),
    addressRules(ctx.env, rulesOf(ctx.tenant).profile),
  );
  if (refusal) throw fieldProblem("url_not_allowed", "url", refusal.message);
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
    const refuse = (detail: ErrorMessage): Error =>
      fieldProblem("invalid_request", `headers.${name}`, detail);
    if (isOwnedHeader(name, prefix)) throw refuse(say.reservedHeader);
    if (seen.has(name.toLowerCase())) throw refuse(say.repeatedHeader);
    seen.add(name.toLowerCase());
    if (value !== MASK) return seal(ctx.env, id, value);
    if (!Object.hasOwn(stored, name)) throw refuse(say.maskedHeader);
    return stored[name] as string;
  });
}

/** In a patch null clears a field, and leaving it out keeps it. */
function orKept<Value>(given: Value | undefined, kept: Value): Value {
  return given === undefined ? kept : given;
}

/** `current` with the patch applied, once the two are checked together. */
export async function patchSettings(
  ctx: TenantContext,
  id: EndpointId,
  current: EndpointSettings,
  asSent: EndpointPatch,
): Promise<EndpointSettings> {
  const patch = moveCredentials(asSent, maskValues(current.headers));
  const url = patch.url ?? current.url;
  const sameOrigin = new URL(url).origin === new URL(current.url).origin;
  const keepsStoredValues = patch.headers
    ? Object.values(patch.headers).includes(MASK)
    : Object.keys(current.headers).length > 0;
  if (!sameOrigin && asSent.headers === undefined && keepsStoredValues) {
    throw fieldProblem("invalid_request", "headers", say.headersForOtherOrigin);
  }
  const ordering = patch.ordering ?? current.ordering;
  const maxInFlight = patch.max_in_flight ?? current.maxInFlight;
  if (ordering === "strict" && maxInFlight > 1) {
    throw fieldProblem("invalid_request", "max_in_flight", say.strictNeedsOneInFlight);
  }
  const channels = [...new Set(orKept(patch.channels, current.channels))];
  const filter = orKept(patch.filter, current.filter) ?? {};
  const hasFilter = Object.keys(filter).length > 0;
  return {
    url,
    uid: orKept(patch.uid, current.uid),
    metadata: orKept(patch.metadata, current.metadata) ?? {},
    channels: channels.length > 0 ? channels : null,
    filter: hasFilter ? filter : null,
    conditions: hasFilter ? conditionsOf(filter) : null,
    ordering,
    maxInFlight,
    description: orKept(patch.description, current.description),
    eventTypes: [...new Set(patch.event_types ?? current.eventTypes)],
    rateLimit: orKept(patch.rate_limit, current.rateLimit),
    headers:
      patch.headers === undefined
        ? current.headers
        : await sealHeaders(ctx, id, patch.headers ?? {}, sameOrigin ? current.headers : {}),
  };
}
