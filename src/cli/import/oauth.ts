import { type Recado, RecadoError } from "../../client/index.js";
import type { OAuthClient } from "../../contract/auth.js";
import { type FittedOAuth, SET_AUTH, withoutOAuth } from "./oauth-settings.js";
import { differs, type Loss } from "./run.js";

/* Svix's API has no field for `auth`, so these functions call Recado's own, with a client for the tenant. */

/** Stores `auth` on an endpoint that was created disabled. Returns the loss if the Worker refuses it. */
export async function storeOAuth(tenant: Recado, id: string, auth: OAuthClient): Promise<Loss[]> {
  try {
    await tenant.endpoints.update(id, { auth });
    return [];
  } catch (error) {
    if (!(error instanceof RecadoError) || error.isUncertain) throw error;
    return [withoutOAuth(error.message, SET_AUTH)];
  }
}

function outline(client: Partial<OAuthClient>): string {
  const { token_url, client_id, client_auth, scopes, audience } = client;
  return JSON.stringify([token_url, client_id, client_auth, scopes ?? [], audience]);
}

/** Lists how the `auth` of an endpoint that exists differs. Its secret can't be read. */
export async function compareOAuth(
  tenant: Recado,
  id: string,
  { auth: wanted, loss }: FittedOAuth,
  shouldSend: boolean,
): Promise<Loss[]> {
  const { auth, status } = await tenant.endpoints.get(id);
  if (auth?.type !== "oauth2") return [loss ?? withoutOAuth("a rerun doesn't add them", SET_AUTH)];
  // What the import could not carry over has been set since.
  if (!wanted) return [];
  if (outline(auth) !== outline(wanted))
    return [differs("its OAuth settings in Svix are not the ones in Recado")];
  // A run may have been cut off between storing the settings and enabling the endpoint.
  return shouldSend && status === "disabled"
    ? [differs("it has its OAuth settings, and is disabled in Recado only. Enable it to send")]
    : [];
}
