import { z } from "zod";
import { importedId } from "../../api/svix/ids.js";
import { JsonObject, Url } from "../../contract/common.js";
import { CustomHeaders, EndpointPatch, MASK, Secret } from "../../contract/endpoints.js";
import type { Transformation } from "../../contract/transformations.js";
import { isOwnedHeader } from "../../platform/security/headers.js";
import { generatePrivateKey } from "../../profiles/ed25519.js";
import { svix } from "../../profiles/svix.js";
import { endpointExtras } from "./extras.js";
import { assertFits, fitMetadata, fitText, fitUid, issueIn } from "./fit.js";
import { type FittedOAuth, readOAuth } from "./oauth-settings.js";
import { disabling, isDisabling, type Loss, type Run, Unfit } from "./run.js";
import { readTransformation } from "./transformation.js";
import { hasCredentials } from "./urls.js";

const Description = EndpointPatch.shape.description.unwrap().unwrap();
const Names = z.array(z.string()).nullish();

export const Endpoint = z.object({
  id: z.string(),
  url: z.string(),
  description: z.string().nullish(),
  uid: z.string().nullish(),
  disabled: z.boolean().nullish(),
  filterTypes: Names,
  eventTypes: Names,
  channels: Names,
  rateLimit: z.number().nullish(),
  throttleRate: z.number().nullish(),
  metadata: JsonObject.nullish(),
});
export type Endpoint = z.infer<typeof Endpoint>;

export const SecretOut = z.object({ key: z.string() });
const HeadersOut = z.object({ headers: z.record(z.string(), z.string()), sensitive: Names });

function fitHeaders(
  { headers, sensitive }: z.infer<typeof HeadersOut>,
  losses: Loss[],
): Record<string, string> {
  for (const name of sensitive ?? [])
    losses.push(disabling(`its header ${name} is left out: Svix doesn't show the value`));
  let kept = {};
  for (const [name, value] of Object.entries(headers)) {
    const withHeader = { ...kept, [name]: value };
    const isRepeated = Object.keys(kept).some((key) => key.toLowerCase() === name.toLowerCase());
    const issue =
      issueIn(CustomHeaders, withHeader) ||
      (isOwnedHeader(name, svix.policy.header_prefix) && "Recado or HTTP sets it") ||
      (isRepeated && "it appears twice") ||
      (value.trim() === MASK && "its value is masked");
    if (issue) losses.push(disabling(`its header ${name} is left out: ${issue}`));
    else kept = withHeader;
  }
  return kept;
}

/** Returns the secret to import, or undefined to have Recado make one. */
function fitSecret(key: string, losses: Loss[]): string | undefined {
  if (key.startsWith("whpk_")) {
    losses.push(disabling("it gets a new Ed25519 key: Svix shows only the public half of its own"));
    return generatePrivateKey();
  }
  const issue = issueIn(Secret, key) || (!svix.scheme.keyOf(key) && svix.scheme.secretRule.en);
  if (!issue) return key;
  losses.push(disabling(`it gets a new secret, since Svix's is refused: ${issue}`));
}

/** An empty list would mean everything, so an endpoint whose names are all refused is not imported. */
function fitFilter(
  what: string,
  rule: z.ZodType,
  names: string[] | null | undefined,
  losses: Loss[],
): string[] | undefined {
  if (!names?.length) return undefined;
  const kept: string[] = [];
  for (const name of names) {
    const issue = issueIn(rule, [...kept, name]);
    if (issue) losses.push(disabling(`its ${what} ${name} is left out: ${issue}`));
    else kept.push(name);
  }
  if (kept.length === 0) throw new Unfit(`each ${what} that it subscribes to is refused`);
  return kept;
}

export interface FittedEndpoint {
  /** This request body creates the endpoint in Recado. */
  body: Endpoint & {
    secret?: string;
    headers: Record<string, string>;
    transformation?: Transformation;
  };
  /** Says whether `body.secret` is the one from Svix. */
  keepsSecret: boolean;
  /** Its loss is not among the listed ones yet, since a rerun may find it mended. */
  oauth?: FittedOAuth;
}

/** Reads the rest of an endpoint that the source lists at `listPath`, and fits it to Recado's rules. */
export async function readEndpoint(
  run: Run,
  listPath: string,
  endpoint: Endpoint,
  losses: Loss[],
): Promise<FittedEndpoint> {
  const { id, url, description, uid, metadata, filterTypes, eventTypes, channels } = endpoint;
  assertFits("id", importedId("ep"), id);
  assertFits("URL", Url, url);
  const { source } = run;
  const path = `${listPath}/${id}`;
  const { key } = await source.get(`${path}/secret`, SecretOut);
  const headers = fitHeaders(await source.get(`${path}/headers`, HeadersOut), losses);
  const oauth = await readOAuth(run, path, { url, headers });
  const hasHeaders = Object.keys(headers).length > 0 || hasCredentials(url) || Boolean(oauth);
  const transformation = await readTransformation(source, path, hasHeaders, losses);
  losses.push(...(await endpointExtras(source, path)));
  const rules = EndpointPatch.shape;
  const settings = {
    id,
    url,
    description: fitText("description", Description, description ?? "", losses),
    uid: fitUid("ep", uid, losses),
    metadata: fitMetadata(metadata, losses),
    filterTypes: fitFilter("event type", rules.event_types, filterTypes ?? eventTypes, losses),
    channels: fitFilter("channel", rules.channels, channels, losses),
    rateLimit: endpoint.throttleRate || endpoint.rateLimit || undefined,
    headers,
    secret: fitSecret(key, losses),
    transformation,
  };
  const disabled = endpoint.disabled || losses.some(isDisabling);
  return { body: { ...settings, disabled }, keepsSecret: settings.secret === key, oauth };
}
