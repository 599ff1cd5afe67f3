import type { EndpointId } from "../../contract/ids.js";
import type { Transformation } from "../../contract/transformations.js";
import type { Destination, WritingSettings } from "../../destinations/destination.js";
import { DESTINATIONS } from "../../destinations/index.js";
import type { Env } from "../../platform/env.js";
import { isOwnedHeader } from "../../platform/security/headers.js";
import { unseal } from "../../platform/security/vault.js";
import type { TenantRow } from "../../platform/tables/index.js";
import { type Rules, rulesOf } from "../../profiles/index.js";
import type { EndpointRow } from "../endpoints/endpoints.table.js";
import { mapSealed, type SealedColumns } from "../endpoints/sealed.js";
import { formsOf, secretPartsOf } from "./secrets.js";

/** A recipe holds all that decides what an endpoint's events are turned into, decrypted. */
export interface Recipe extends Rules, WritingSettings {
  endpointId: EndpointId;
  destination: Destination;
  url: URL;
  headers: Record<string, string>;
  isBatch: boolean;
  /** This is null if the endpoint has none, or has turned it off. */
  script: Transformation | null;
  /** No attempt or preview may show these texts. */
  secrets: string[];
  /** A reply may quote these too. A script never sees them, and masking its guesses would confirm them. */
  urlSecrets: string[];
}

export type RecipeSource = Omit<SealedColumns, "secrets" | "auth"> &
  Pick<EndpointRow, "id" | "environment" | "kind" | "url" | "options" | "batch"> & {
    tenant: Pick<TenantRow, "profile" | "policy" | "locale">;
  };

/** Throws a `Fault` if a value can't be decrypted. */
export async function recipeOf(env: Env, endpoint: RecipeSource): Promise<Recipe> {
  const { id, environment, kind, options, batch, tenant } = endpoint;
  const rules = rulesOf(tenant);
  // A custom header's name may have become one of Recado's own, if the tenant's prefix has changed.
  const custom = Object.entries(endpoint.headers).filter(
    ([name]) => !isOwnedHeader(name, rules.policy.header_prefix),
  );
  const inUse = {
    secretUrl: endpoint.secretUrl,
    headers: Object.fromEntries(custom),
    transformation: endpoint.transformation?.enabled ? endpoint.transformation : null,
  };
  const opened = await mapSealed(inUse, (sealed) => unseal(env, id, sealed));
  return {
    ...rules,
    environment,
    locale: tenant.locale,
    options,
    endpointId: id,
    destination: DESTINATIONS[kind],
    url: new URL(opened.secretUrl ?? endpoint.url),
    headers: opened.headers,
    isBatch: batch !== null,
    script: opened.transformation,
    secrets: formsOf(Object.values(opened.transformation?.variables ?? {})),
    urlSecrets: formsOf(secretPartsOf(opened.secretUrl)),
  };
}
