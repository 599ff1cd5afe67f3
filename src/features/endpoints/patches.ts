import { type EndpointPatch, MASK } from "../../contract/endpoints.js";
import type { EndpointId } from "../../contract/ids.js";
import { fieldProblem, say } from "../../contract/problem.js";
import type { TenantContext } from "../../platform/runtime.js";
import { addressRules, checkAddress } from "../../platform/security/address.js";
import { isOwnedHeader } from "../../platform/security/headers.js";
import { mapValues, seal } from "../../platform/security/vault.js";
import { rulesOf } from "../../profiles/index.js";
import { type EndpointEdit, findEndpointIdByUid } from "./endpoints.sql.js";
import { conditionsOf } from "./filter-conditions.js";
import { assertInFlightAllowed } from "./in-flight.js";
import { type EndpointSettings, maskValues, SEALED_SETTINGS, withPatch } from "./settings.js";
import { moveCredentials } from "./url-credentials.js";

export async function assertUidFree(ctx: TenantContext, uid: string | null): Promise<void> {
  const holder = uid && (await findEndpointIdByUid(ctx, uid));
  if (holder) throw fieldProblem("conflict", "uid", say.endpointUidTaken(holder));
}

export async function assertUrlAllowed(ctx: TenantContext, url: string): Promise<void> {
  const rules = addressRules(ctx.env, rulesOf(ctx.tenant).profile);
  const blocked = await checkAddress(new URL(url), rules);
  if (blocked) throw fieldProblem("url_not_allowed", "url", blocked.message);
}

function assertHeaderNamesAllowed(ctx: TenantContext, names: string[]): void {
  const prefix = rulesOf(ctx.tenant).policy.header_prefix;
  const seen = new Set<string>();
  for (const name of names) {
    const field = `headers.${name}`;
    if (isOwnedHeader(name, prefix))
      throw fieldProblem("invalid_request", field, say.reservedHeader);
    if (seen.has(name.toLowerCase()))
      throw fieldProblem("invalid_request", field, say.repeatedHeader);
    seen.add(name.toLowerCase());
  }
}

/** Applies the patch to `current`, checks the result, and returns the columns to store. */
export async function patchSettings(
  ctx: TenantContext,
  id: EndpointId,
  current: EndpointSettings,
  asSent: EndpointPatch,
): Promise<Required<Omit<EndpointEdit, "secrets">>> {
  const patch = moveCredentials(asSent, maskValues(current.headers));
  const settings = withPatch(current, patch);
  const isSameOrigin = new URL(settings.url).origin === new URL(current.url).origin;
  // A stored credential must not follow the URL to another origin, unless the caller sends it again.
  for (const name of isSameOrigin ? [] : SEALED_SETTINGS) {
    const keepsStored = Object.values(patch[name] ?? maskValues(current[name])).includes(MASK);
    if (asSent[name] === undefined && keepsStored)
      throw fieldProblem("invalid_request", name, say.headersForOtherOrigin);
  }
  if (settings.ordering === "strict" && settings.max_in_flight > 1)
    throw fieldProblem("invalid_request", "max_in_flight", say.strictNeedsOneInFlight);
  // A value from a restored backup, or from another plan, must not stand in the way of other edits.
  if (settings.max_in_flight !== current.max_in_flight)
    assertInFlightAllowed(ctx.env, settings.max_in_flight);
  assertHeaderNamesAllowed(ctx, Object.keys(patch.headers ?? {}));

  for (const name of SEALED_SETTINGS.filter((setting) => patch[setting])) {
    const stored = isSameOrigin ? current[name] : {};
    settings[name] = await mapValues(settings[name], async (value, key) => {
      if (value !== MASK) return seal(ctx.env, id, value);
      if (Object.hasOwn(stored, key)) return stored[key] as string;
      throw fieldProblem("invalid_request", `${name}.${key}`, say.maskedHeader);
    });
  }
  return { ...settings, conditions: settings.filter && conditionsOf(settings.filter) };
}
