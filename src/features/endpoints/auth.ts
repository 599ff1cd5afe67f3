import type { Auth } from "../../contract/auth.js";
import { MASK } from "../../contract/endpoints.js";
import { fieldProblem, say } from "../../contract/problem.js";
import { maskUrl } from "../../platform/security/urls.js";
import { sealedValuesOf } from "./sealed.js";
import type { EndpointSettings } from "./settings.js";

/* These are the rules about an endpoint's `auth` that are the same for every kind. */

type Authorized = Pick<EndpointSettings, "url" | "auth">;

export function tokenUrlOf(auth: Auth | null | undefined): string | undefined {
  return auth?.type === "oauth2" ? auth.token_url : undefined;
}

function originsOf({ url, auth }: Authorized): string {
  return [url, tokenUrlOf(auth) ?? url].map((each) => new URL(each).origin).join(" ");
}

/** Refuses to keep a stored secret if it, or what it buys, would go to another origin than it was given for. */
export function assertSecretMayStay(current: Authorized, patched: Authorized): void {
  if (!current.auth || originsOf(current) === originsOf(patched)) return;
  for (const [field, value] of sealedValuesOf({ auth: patched.auth }))
    if (value === MASK) throw fieldProblem("invalid_request", field, say.secretForOtherOrigin);
}

/** The audit shows only the origin of a token URL, as it does of an endpoint's. */
export function withMaskedTokenUrl(auth: Auth | null): Auth | null {
  return auth?.type === "oauth2" ? { ...auth, token_url: maskUrl(auth.token_url) } : auth;
}
