import { MASK } from "../../contract/endpoints.js";

/* A script's variables, a token and a chat URL may be quoted by an error, a log line or a response. These functions mask them. */

/** A shorter value is no secret, and masking it would garble every number and word that holds it. */
const SHORTEST_SECRET = 4;
/** A part of a chat URL that is this long may be its token. */
const SHORTEST_TOKEN = 20;

export function secretPartsOf(secretUrl: string | null): string[] {
  if (!secretUrl) return [];
  const { pathname, search } = new URL(secretUrl);
  const parts = (pathname + search).split(/[/?&=]/);
  return [...parts.filter((part) => part.length >= SHORTEST_TOKEN), pathname];
}

/** Lists the texts to mask, in the forms that JSON, a URL, a host and a header give them. */
export function formsOf(values: string[]): string[] {
  const forms = values.flatMap((value) => [
    value,
    JSON.stringify(value).slice(1, -1),
    // PHP escapes a slash in JSON.
    JSON.stringify(value).slice(1, -1).replaceAll("/", "\\/"),
    encodeURIComponent(value),
    encodeURI(value),
    new URL(`https://host/?${value}`).search.slice(1),
    value.toLowerCase(),
    value.trim(),
  ]);
  return [...new Set(forms)].filter(({ length }) => length >= SHORTEST_SECRET);
}

/** A text that was cut to a limit may end with the start of a secret. */
function hideCutOff(text: string, secret: string): string {
  const start = secret.slice(0, SHORTEST_SECRET);
  let at = text.indexOf(start, text.length - secret.length);
  while (at >= 0 && !secret.startsWith(text.slice(at))) at = text.indexOf(start, at + 1);
  return at < 0 ? text : text.slice(0, at) + MASK;
}

export function hideSecrets(text: string, secrets: string[]): string {
  // One secret may hold another.
  const longestFirst = secrets.toSorted((a, b) => b.length - a.length);
  const hidden = longestFirst.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
  return longestFirst.reduce(hideCutOff, hidden);
}
