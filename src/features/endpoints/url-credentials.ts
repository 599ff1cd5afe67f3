import { type Endpoint, type EndpointPatch, MASK } from "../../contract/endpoints.js";
import { MAX_CUSTOM_HEADERS } from "../../contract/limits.js";
import { fieldProblem, say } from "../../contract/problem.js";
import { toBase64 } from "../../lib/bytes.js";

export const isAuthorization = (name: string): boolean => name.toLowerCase() === "authorization";

/** Decodes percent escapes. The URL parser has left only ASCII, and a `%` that starts no escape is kept. */
function bytesOf(encoded: string): Uint8Array {
  const parts = encoded.match(/%[0-9a-f]{2}|./gi) ?? [];
  return Uint8Array.from(parts, (part) =>
    part.length > 1 ? Number.parseInt(part.slice(1), 16) : part.charCodeAt(0),
  );
}

/**
 * Makes a user and password in the URL into a Basic `Authorization` header, which is stored sealed
 * and shown masked. `stored` holds the masked settings that stay if the patch doesn't name them.
 */
export function moveCredentials(
  patch: EndpointPatch,
  stored: Pick<Endpoint, "headers" | "auth"> = { headers: {}, auth: null },
): EndpointPatch {
  const url = patch.url === undefined ? undefined : new URL(patch.url);
  if (!url?.username && !url?.password) return patch;
  if (/%3a/i.test(url.username)) throw fieldProblem("invalid_request", "url", say.colonInUser);
  if (patch.auth === undefined ? stored.auth : patch.auth)
    throw fieldProblem("invalid_request", "url", say.credentialsBesideAuth);
  const headers = Object.entries(
    patch.headers === undefined ? stored.headers : (patch.headers ?? {}),
  );
  if (headers.some(([name, value]) => isAuthorization(name) && value !== MASK)) {
    throw fieldProblem("invalid_request", "url", say.credentialsTwice);
  }
  const kept = headers.filter(([name]) => !isAuthorization(name));
  if (kept.length >= MAX_CUSTOM_HEADERS) {
    throw fieldProblem("invalid_request", "headers", say.tooManyHeaders(MAX_CUSTOM_HEADERS));
  }
  const Authorization = `Basic ${toBase64(bytesOf(`${url.username}:${url.password}`))}`;
  url.username = "";
  url.password = "";
  return { ...patch, url: url.href, headers: { ...Object.fromEntries(kept), Authorization } };
}
