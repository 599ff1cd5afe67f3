import { MASK } from "../../contract/endpoints.js";
import { type DeliveryId, type EndpointId, type EventId, newId } from "../../contract/ids.js";
import type { ErrorMessage } from "../../contract/messages/message.js";
import type { Preview, PreviewInput } from "../../contract/previews.js";
import type { Sign } from "../../destinations/destination.js";
import { SECOND } from "../../lib/time.js";
import { limitTenantRate, type TenantContext } from "../../platform/runtime.js";
import { addressRules, checkAddress, forChosenHost } from "../../platform/security/address.js";
import { maskUrl } from "../../platform/security/urls.js";
import { signedHeaders } from "../../profiles/signing.js";
import { requireEndpoint } from "../endpoints/editing.js";
import type { EndpointRow } from "../endpoints/endpoints.table.js";
import { assertSuitsKind } from "../endpoints/kinds.js";
import { sealSent } from "../endpoints/patches.js";
import { shapeProblemOf } from "../publishing/data-checks.js";
import { render } from "../publishing/render.js";
import { BASE_STEPS } from "../transformations/run.js";
import { resolveTransformation } from "../transformations/saving.js";
import { type Recipe, recipeOf } from "./recipe.js";
import {
  contentsOf,
  type RenderedRequest,
  renderEvent,
  renderRequest,
  type StoredEvent,
  takesAuth,
} from "./render.js";
import { eventById, eventOfDelivery } from "./samples.sql.js";
import { hideSecrets } from "./secrets.js";

/** A sample is the event that a preview tries. `data` is JSON text. */
export type Sample =
  { eventId: EventId } | { deliveryId: DeliveryId } | { type: string; data: string };

/** These settings are tried in place of the stored ones. */
export type Trial = Pick<PreviewInput, "transformation" | "options">;

export interface PreviewResult extends Omit<Preview, "error"> {
  /** The error has its words in both languages. */
  error: ErrorMessage | null;
  /** This is the event's own part of the body, such as the message that a queue's consumer will read. */
  item: string | null;
}

async function eventOf(ctx: TenantContext, sample: Sample): Promise<StoredEvent> {
  if ("eventId" in sample) return eventById(ctx, sample.eventId);
  if ("deliveryId" in sample) return eventOfDelivery(ctx, sample.deliveryId);
  const event = await render(ctx, sample, { requestId: ctx.requestId, generatedId: newId("evt") });
  const problem = shapeProblemOf({ event, data: sample.data });
  if (problem) throw problem;
  const { id, type, reference, body, isBare } = event;
  return { id, type, reference, envelope: body, isBare };
}

async function withTrial(ctx: TenantContext, row: EndpointRow, trial: Trial): Promise<EndpointRow> {
  const options = trial.options === undefined ? row.options : (trial.options ?? {});
  assertSuitsKind({ ...row, options });
  if (trial.transformation === undefined) return { ...row, options };
  const transformation =
    trial.transformation && resolveTransformation(ctx, row.transformation, trial.transformation);
  return { ...row, options, ...(await sealSent(ctx, row.id, { transformation }, row)) };
}

/** A variable may reach a header or a URL in any encoding, as in Basic authentication. Those are then masked whole. */
function hasVariables({ script }: Recipe): boolean {
  return Object.keys(script?.variables ?? {}).length > 0;
}

/** Nothing is signed, since a signature over a body of the caller's choice would be a forged webhook. */
function maskedSigner({ profile, policy }: Recipe): Sign {
  const signer = { scheme: profile.scheme, prefix: policy.header_prefix, keys: [] };
  return async (message) => {
    const timestamp = Math.floor(Date.now() / SECOND);
    const headers = Object.entries(await signedHeaders(signer, { ...message, timestamp }, ""));
    return Object.fromEntries(
      headers.map(([name, value]) => [name, /-signature$/i.test(name) ? MASK : value]),
    );
  };
}

function maskedCustomHeaders(recipe: Recipe, { customHeaders }: RenderedRequest): object {
  const isSecret = (name: string, value: string): boolean =>
    hasVariables(recipe) || recipe.headers[name] === value;
  return Object.fromEntries(
    Object.entries(customHeaders).map(([name, value]) => [
      name,
      isSecret(name, value) ? MASK : value,
    ]),
  );
}

/** A preview has no endpoint's rest to slow it, so a long run counts as several against the rate limit. */
async function countLongRun(ctx: TenantContext, steps = 0): Promise<void> {
  const more = Math.max(0, Math.round(steps / BASE_STEPS) - 1);
  await Promise.allSettled(Array.from({ length: more }, () => limitTenantRate(ctx, "previews")));
}

/** Shows the request that an endpoint would make for an event now. It sends and saves nothing. */
export async function previewRequest(
  ctx: TenantContext,
  id: EndpointId,
  sample: Sample,
  trial: Trial = {},
): Promise<PreviewResult> {
  const row = await requireEndpoint(ctx, id);
  await limitTenantRate(ctx, "previews");
  const event = await eventOf(ctx, sample);
  const tried = await withTrial(ctx, row, trial);
  const recipe = await recipeOf(ctx.env, { ...tried, tenant: ctx.tenant });
  const hide = (text: string): string => hideSecrets(text, recipe.secrets);
  const hideIn = ({ en, plain, pt }: ErrorMessage): ErrorMessage => ({
    en: hide(en),
    plain: plain && hide(plain),
    pt: pt && hide(pt),
  });

  const rendered = await renderEvent(recipe, event);
  await countLongRun(ctx, rendered.cost?.steps);
  const logs = (rendered.logs ?? []).map(hide);
  if (rendered.do !== "send") {
    const error = rendered.do === "fail" ? hideIn(rendered.problem) : null;
    const nothing = { method: "POST", url: row.url, headers: {}, body: null, item: null } as const;
    return { ...nothing, canceled: !error, error, logs };
  }
  const deliveryId = "deliveryId" in sample ? sample.deliveryId : newId("ent");
  const item = { eventId: event.id, eventType: event.type, deliveryId, attempt: 1, revision: 0 };
  const { routing } = rendered;
  // Packing may escape the body again, or put its digest in a header, so it is masked first.
  const body = hide(rendered.body);
  const contents = await contentsOf(recipe, [{ ...item, body }], routing);
  const request = await renderRequest(recipe, contents, maskedSigner(recipe));
  const chosenUrl = routing?.url;
  const ownUrl = recipe.destination.isUrlSecret ? row.url : request.url.href;
  const rules = forChosenHost(addressRules(ctx.env, recipe.profile));
  const blocked = chosenUrl && (await checkAddress(chosenUrl, rules));
  return {
    method: request.method,
    url: chosenUrl ? hide(hasVariables(recipe) ? maskUrl(chosenUrl.href) : chosenUrl.href) : ownUrl,
    headers: {
      ...request.headers,
      ...maskedCustomHeaders(recipe, request),
      ...(row.auth && takesAuth(recipe, routing) && { authorization: MASK }),
    },
    body: request.body,
    item: body,
    canceled: false,
    error: blocked ? hideIn(blocked.message) : null,
    logs,
  };
}
