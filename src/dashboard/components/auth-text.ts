import type { Auth } from "../../contract/auth.js";
import type { Words } from "../words/index.js";

export type AuthField = keyof Words["auth"]["labels"];

/** Returns the text of each part of an endpoint's credentials but the secret. */
export function authTexts(auth?: Auth | null): Partial<Record<AuthField, string>> {
  if (!auth) return {};
  if (auth.type === "aws") return { access_key_id: auth.access_key_id, region: auth.region };
  const { token_url, client_id, scopes, audience, client_auth } = auth;
  return { token_url, client_id, scopes: scopes?.join(" "), audience, client_auth };
}

/** Returns those parts for reading, each with its label. */
export function authFacts(
  { auth: words }: Words,
  auth: Auth | null,
): [label: string, text: string][] {
  const texts = authTexts(auth);
  if (auth?.type === "oauth2") texts.client_auth = words.clientAuths[auth.client_auth];
  return Object.entries(texts).map(([name, text]) => [words.labels[name as AuthField], text ?? ""]);
}
