import { type EndpointPatch, MASK } from "../../contract/endpoints.js";
import type { EndpointId } from "../../contract/ids.js";
import { fieldProblem, say } from "../../contract/problem.js";
import { DESTINATIONS } from "../../destinations/index.js";
import type { TenantContext } from "../../platform/runtime.js";
import { addressRules, checkAddress } from "../../platform/security/address.js";
import { isOwnedHeader } from "../../platform/security/headers.js";
import { seal, unseal } from "../../platform/security/vault.js";
import { rulesOf } from "../../profiles/index.js";
import { assertLoads, mayUseUrl, resolveTransformation } from "../transformations/saving.js";
import { assertSecretMayStay, tokenUrlOf } from "./auth.js";
import { type EndpointEdit, findEndpointIdByUid } from "./endpoints.sql.js";
import { conditionsOf } from "./filter-conditions.js";
import { assertInFlightAllowed } from "./in-flight.js";
import { addressOf, assertSuitsKind, isSamePlace } from "./kinds.js";
import { mapSealed, maskSealed, type SealedColumns, sealedValuesOf } from "./sealed.js";
import { type EndpointSettings, INITIAL_SETTINGS, withPatch } from "./settings.js";
import { moveCredentials } from "./url-credentials.js";

export async function assertUidFree(ctx: TenantContext, uid: string | null): Promise<void> {
  const holder = uid && (await findEndpointIdByUid(ctx, uid));
  if (holder) throw fieldProblem("conflict", "uid", say.endpointUidTaken(holder));
}

export async function assertUrlAllowed(
  ctx: TenantContext,
  url: string,
  field: "url" | "auth.token_url" = "url",
): Promise<void> {
  const rules = addressRules(ctx.env, rulesOf(ctx.tenant).profile);
  const blocked = await checkAddress(new URL(url), rules);
  if (blocked) throw fieldProblem("url_not_allowed", field, blocked.message);
}

/** Checks where each of the endpoint's URLs leads, unless it is the one that it had `before`. */
export async function assertUrlsAllowed(
  ctx: TenantContext,
  { url, auth }: EndpointSettings,
  before?: EndpointSettings,
): Promise<void> {
  if (url !== before?.url) await assertUrlAllowed(ctx, url);
  const tokenUrl = tokenUrlOf(auth);
  if (tokenUrl && tokenUrl !== tokenUrlOf(before?.auth))
    await assertUrlAllowed(ctx, tokenUrl, "auth.token_url");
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

/** These are the columns that a patch can change. */
type Patched = Required<Omit<EndpointEdit, "secrets">>;

/** Returns what a new endpoint's input is applied to. Its other settings can be checked while it has no URL. */
export function blankEndpoint({ kind = "http", url }: EndpointPatch): Patched {
  const derived = { conditions: null, secretUrl: null, renderVersion: 0 };
  return { ...INITIAL_SETTINGS, ...derived, kind, url: url ?? "https://endpoint.invalid" };
}

/**
 * Returns the stored values that a mask may stand for. A header or a variable must not follow the endpoint to
 * another origin, queue or bucket unless the caller sends it again. Nor must a variable follow it to another
 * chat, which shows what it is sent. `assertSecretMayStay` has the rule for `auth`.
 */
function valuesThatStay(
  current: Patched,
  patched: EndpointSettings & Pick<Patched, "secretUrl">,
  asSent: EndpointPatch,
): Partial<SealedColumns> {
  const isSameOrigin = new URL(patched.url).origin === new URL(current.url).origin;
  const isSameReceiver = isSameOrigin && isSamePlace(current, patched);
  const isSameChat = patched.secretUrl === null || patched.secretUrl === MASK;
  if (isSameReceiver && isSameChat) return current;
  const keepsHeaders =
    asSent.headers === undefined && Object.values(patched.headers).includes(MASK);
  const ofPlace = isSameOrigin && !isSameReceiver ? say.valuesForOtherPlace : null;
  if (!isSameReceiver && keepsHeaders)
    throw fieldProblem("invalid_request", "headers", ofPlace ?? say.headersForOtherOrigin);
  const variables = Object.keys(current.transformation?.variables ?? {});
  if (asSent.transformation === undefined && variables.length > 0)
    throw fieldProblem("invalid_request", "transformation", ofPlace ?? say.variablesForOtherOrigin);
  return { auth: current.auth, headers: isSameReceiver ? current.headers : {} };
}

/** Encrypts the values that a caller sent. A mask stands for the value that `stored` has in its place. */
export function sealSent<Sent extends Partial<SealedColumns>>(
  ctx: TenantContext,
  id: EndpointId,
  sent: Sent,
  stored: Partial<SealedColumns>,
): Promise<Sent> {
  const storedValues = sealedValuesOf(stored);
  return mapSealed(sent, async (value, field) => {
    const sealed = value === MASK ? storedValues.get(field) : await seal(ctx.env, id, value);
    if (sealed === undefined) throw fieldProblem("invalid_request", field, say.maskedValue);
    return sealed;
  });
}

/** A sync that sends the same URL each time must not start a new streak each time. */
async function isStoredSecretUrl(
  ctx: TenantContext,
  id: EndpointId,
  { secretUrl }: Patched,
  sent?: string,
): Promise<boolean> {
  if (!secretUrl || !sent) return false;
  // Once the key is lost, sending the URL again is how it is mended.
  return sent === (await unseal(ctx.env, id, secretUrl).catch(() => null));
}

/** Gives the settings that decide what an event is turned into. The URL and batching change what a script is given. */
async function renderingOf(
  ctx: TenantContext,
  id: EndpointId,
  { transformation, options, batch, url }: EndpointSettings,
): Promise<string> {
  const given = transformation && [batch !== null, mayUseUrl(transformation.code) && url];
  // A value is sealed differently each time, and a sync that sends the same ones has changed nothing.
  const opened = await mapSealed({ transformation }, (sealed) =>
    unseal(ctx.env, id, sealed).catch(() => sealed),
  );
  return JSON.stringify([opened, options, given]);
}

/** Applies the patch to `current`, checks the result, and returns the columns to store. */
export async function patchSettings(
  ctx: TenantContext,
  id: EndpointId,
  current: Patched,
  asSent: EndpointPatch,
): Promise<Patched> {
  const { kind } = current;
  if ((asSent.kind ?? kind) !== kind)
    throw fieldProblem("invalid_request", "kind", say.kindIsFixed);
  // What stays is masked from here on, so that all that isn't masked at the end is to be sealed.
  const masked = maskSealed(current);
  const patch = moveCredentials(asSent, masked);
  const sentUrl = (await isStoredSecretUrl(ctx, id, current, patch.url)) ? undefined : patch.url;
  const { url, secretUrl } = addressOf(kind, current, sentUrl) ?? masked;
  const settings = { ...withPatch(masked, patch), url, secretUrl };
  settings.rate_limit ??= DESTINATIONS[kind].rateLimit;
  if (patch.transformation)
    settings.transformation = resolveTransformation(
      ctx,
      masked.transformation,
      patch.transformation,
    );

  const stored = valuesThatStay(current, settings, asSent);
  if (settings.ordering === "strict" && settings.max_in_flight > 1)
    throw fieldProblem("invalid_request", "max_in_flight", say.strictNeedsOneInFlight);
  // A value from a restored backup, or from another plan, must not stand in the way of other edits.
  if (settings.max_in_flight !== current.max_in_flight)
    assertInFlightAllowed(ctx.env, settings.max_in_flight);
  assertHeaderNamesAllowed(ctx, Object.keys(patch.headers ?? {}));
  assertSuitsKind(settings);
  assertSecretMayStay(current, settings);
  const code = settings.transformation?.code;
  if (code && code !== current.transformation?.code) await assertLoads(ctx, code);

  const sealed = await sealSent(ctx, id, settings, stored);
  const isReshaped = (await renderingOf(ctx, id, sealed)) !== (await renderingOf(ctx, id, current));
  return {
    ...sealed,
    conditions: settings.filter && conditionsOf(settings.filter),
    renderVersion: current.renderVersion + Number(isReshaped),
  };
}
