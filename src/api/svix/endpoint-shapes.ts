import { z } from "zod";
import { Time, text, Url } from "../../contract/common.js";
import { CustomHeaders, type EndpointPatch, Metadata } from "../../contract/endpoints.js";
import { channelList, TypePattern } from "../../contract/events.js";
import { MAX_ENDPOINT_CHANNELS } from "../../contract/limits.js";
import { notFound } from "../../contract/problem.js";
import { type EndpointRecord, endpointRecords } from "../../features/history/browsing.js";
import type { TenantContext } from "../../platform/runtime.js";
import { eitherName, fields, unsupported } from "./fields.js";
import { uidBeside } from "./ids.js";

const MAX_RATE = 65_535;
const EMPTY = "can't be empty; send null for all";

const Types = z.array(TypePattern).min(1, EMPTY).max(100).nullish();
const Rate = z.number().int().min(1).max(MAX_RATE).nullish();

export const SETTINGS = {
  url: Url,
  description: text(1000).nullish(),
  uid: uidBeside("ep").nullish(),
  disabled: z.boolean().nullish(),
  filterTypes: Types,
  eventTypes: Types.describe("Newer clients' name for filterTypes."),
  channels: channelList(MAX_ENDPOINT_CHANNELS).min(1, EMPTY).nullish(),
  rateLimit: Rate,
  throttleRate: Rate.describe("Newer clients' name for rateLimit."),
  metadata: Metadata.nullish(),
  headers: CustomHeaders.nullish().describe("Left out, they stay."),
  version: unsupported(1),
};

export const EndpointChange = fields({ ...SETTINGS, url: Url.optional() });
export type EndpointChange = z.infer<typeof EndpointChange>;

export function toPatch(change: EndpointChange): EndpointPatch {
  const { url, description, uid, channels, metadata, headers } = change;
  const types = eitherName(change, "filterTypes", "eventTypes");
  return {
    url,
    description,
    uid,
    channels,
    metadata,
    headers: headers ?? undefined,
    event_types: types === null ? ["*"] : types,
    rate_limit: eitherName(change, "rateLimit", "throttleRate"),
  };
}

const Names = z.array(z.string()).nullable();

export const EndpointOut = z
  .object({
    id: z.string(),
    url: z.string(),
    description: z.string(),
    uid: z.string().nullable(),
    disabled: z.boolean(),
    filterTypes: Names,
    eventTypes: Names,
    channels: Names,
    rateLimit: z.number().int().nullable(),
    throttleRate: z.number().int().nullable(),
    metadata: z.record(z.string(), z.string()),
    version: z.literal(1),
    createdAt: Time,
    updatedAt: Time,
  })
  .meta({ id: "SvixEndpoint" });
export type EndpointOut = z.infer<typeof EndpointOut>;

export function toEndpointOut(endpoint: EndpointRecord): EndpointOut {
  const types = endpoint.event_types.includes("*") ? null : endpoint.event_types;
  // A limit that was set through /v1 may not fit the integer that typed clients read.
  const rate = endpoint.rate_limit && Math.min(Math.round(endpoint.rate_limit), MAX_RATE);
  return {
    id: endpoint.id,
    url: endpoint.url,
    description: endpoint.description ?? "",
    uid: endpoint.uid,
    disabled: endpoint.status === "disabled",
    filterTypes: types,
    eventTypes: types,
    channels: endpoint.channels.length > 0 ? endpoint.channels : null,
    rateLimit: rate,
    throttleRate: rate,
    metadata: endpoint.metadata,
    version: 1,
    createdAt: endpoint.created_at,
    updatedAt: endpoint.updated_at,
  };
}

export async function liveEndpoints(ctx: TenantContext): Promise<EndpointRecord[]> {
  return (await endpointRecords(ctx)).filter(({ isDeleted }) => !isDeleted);
}

export async function findEndpoint(
  ctx: TenantContext,
  idOrUid: string,
): Promise<EndpointRecord | undefined> {
  const endpoints = await liveEndpoints(ctx);
  return endpoints.find(({ id }) => id === idOrUid) ?? endpoints.find(({ uid }) => uid === idOrUid);
}

export async function requireEndpoint(
  ctx: TenantContext,
  idOrUid: string,
): Promise<EndpointRecord> {
  const endpoint = await findEndpoint(ctx, idOrUid);
  if (!endpoint) throw notFound("endpoint");
  return endpoint;
}

export const ONE_ENDPOINT = "/endpoint/{endpoint_id}";
