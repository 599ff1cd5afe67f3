import type { Auth } from "../../../contract/auth.js";
import { MASK } from "../../../contract/endpoints.js";
import type { EndpointKind } from "../../../contract/kinds.js";
import { regionAt } from "../../../destinations/aws/regions.js";
import { DESTINATIONS } from "../../../destinations/index.js";
import { type AuthField, authTexts } from "../../components/auth-text.js";
import { field, fieldsNamed, refusePartOfMask } from "../../forms/read.js";
import type { Visit } from "../../visit.js";

/* The setting `auth` has a control for each of its parts. They change as one, since a secret belongs to its id. */

const CONTROLS = {
  oauth2: {
    id: "client_id",
    secret: "client_secret",
    others: ["token_url", "client_id", "scopes", "audience", "client_auth"],
  },
  aws: { id: "access_key_id", secret: "secret_access_key", others: ["access_key_id", "region"] },
} satisfies Record<Auth["type"], { id: AuthField; secret: AuthField; others: AuthField[] }>;

export const AUTH_SECRETS = Object.values(CONTROLS).map(({ secret }) => secret);
export const REMOVE_AUTH = "remove_auth";

const joined = (texts: (string | undefined)[]): string =>
  texts.map((text) => text || "–").join(" · ");

/** `changedFields` compares this text, and shows it in a conflict. It has no secret in it. */
export function authValue(auth: Auth | null): string {
  const texts = authTexts(auth);
  return auth ? joined(CONTROLS[auth.type].others.map((name) => texts[name])) : "";
}

/** Returns the type of credentials that the form gives, if any. An OAuth section may be left empty. */
function typedType(c: Visit, kind: EndpointKind): Auth["type"] | undefined {
  const type = DESTINATIONS[kind].auth?.type;
  if (type !== "oauth2") return type;
  const { secret, others } = CONTROLS[type];
  // One of the choices of `client_auth` is always ticked.
  const isUsed = [secret, ...others].some((name) => name !== "client_auth" && field(c, name));
  return isUsed && !field(c, REMOVE_AUTH) ? type : undefined;
}

export function typedAuthValue(c: Visit, kind: EndpointKind, stored: Auth | null): string {
  // A form that has no controls for the credentials has not emptied them.
  if (!AUTH_SECRETS.some((name) => c.var.form.has(name))) return authValue(stored);
  const type = typedType(c, kind);
  if (!type) return "";
  const { secret, others } = CONTROLS[type];
  return joined(others.map((name) => field(c, name))) + (field(c, secret) ? MASK : "");
}

export function typedUrl(text?: string | null): URL | null {
  return text && URL.canParse(text) ? new URL(text) : null;
}

/** Returns the credentials as they were typed, which the API's schema has yet to check. */
export function readAuth(c: Visit, kind: EndpointKind, stored?: Auth | null): object | null {
  const type = typedType(c, kind);
  if (!type) return null;
  const { id, secret, others } = CONTROLS[type];
  refusePartOfMask(c, secret, c.var.ui.t.auth.labels[secret], field(c, secret) ?? "");
  // A secret belongs to its id, so it is asked for again with another.
  const kept = stored && field(c, id) === authTexts(stored)[id] ? MASK : undefined;
  const typed = { type, ...fieldsNamed(c, others), [secret]: field(c, secret) ?? kept };
  if (type === "oauth2") return { ...typed, scopes: readScopes(c, stored) };
  const url = typedUrl(field(c, "url"));
  return { ...typed, region: field(c, "region") ?? (url ? regionAt(url) : undefined) };
}

/** A scope that the API was given may have a comma in it, so an untouched list isn't split again. */
function readScopes(c: Visit, stored?: Auth | null): string[] | undefined {
  const text = field(c, "scopes");
  if (stored?.type === "oauth2" && text === authTexts(stored).scopes) return stored.scopes;
  return text?.split(/[\s,]+/).filter(Boolean);
}
