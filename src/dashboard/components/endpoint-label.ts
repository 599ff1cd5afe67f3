import type { Endpoint } from "../../contract/endpoints.js";
import { DESTINATIONS } from "../../destinations/index.js";
import { KINDS } from "../kinds/index.js";

export type NamedEndpoint = Pick<Endpoint, "id" | "url" | "description"> &
  Partial<Pick<Endpoint, "kind" | "options">>;

const MOST_OF_URL = 70;
const MOST_OF_DETAIL = 40;

function cut(text: string, most: number): string {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

const withoutScheme = (url: string): string => url.replace(/^https?:\/\//i, "");

/** The origin of a secret URL tells less than its service's name, which stands in for it. */
function addressOf({ kind = "http", url, options = {} }: NamedEndpoint): string {
  const { service, targetIn } = KINDS[kind];
  if (service && DESTINATIONS[kind].isUrlSecret) return service;
  const target = targetIn?.(options);
  return target ? `${target} · ${new URL(url).host}` : withoutScheme(url);
}

/** Keeps enough of a URL to recognise it. */
function shortAddress(endpoint: NamedEndpoint): string {
  return cut(addressOf(endpoint).replace(/[?#].*/, ""), MOST_OF_URL);
}

/** Returns a URL's start, and then the segment or parameter in which it first differs from `others`. */
function showDifference(url: string, others: string[]): string {
  if (url.length <= MOST_OF_URL) return url;
  let at = 0;
  while (at < url.length && others.every((other) => other[at] === url[at])) at++;
  const start = Math.max(url.slice(0, at + 1).search(/[/?&][^/?&]*$/), at - MOST_OF_DETAIL / 2);
  if (start < MOST_OF_DETAIL) return cut(url, 2 * MOST_OF_DETAIL);
  return cut(url, MOST_OF_DETAIL) + cut(url.slice(start), MOST_OF_DETAIL);
}

/** Returns an endpoint's short URL, with enough detail to tell it from `siblings`, which may include it. */
export function endpointLabel(endpoint: NamedEndpoint, siblings: readonly NamedEndpoint[]): string {
  const short = shortAddress(endpoint);
  const alike = siblings.filter(
    (other) => other.id !== endpoint.id && shortAddress(other) === short,
  );
  if (alike.length === 0) return short;
  const urls = [endpoint, ...alike].map(addressOf);
  const byUrl = (named: NamedEndpoint): string =>
    new Set(urls).size > 1 ? showDifference(addressOf(named), urls) : short;
  const label = byUrl(endpoint);
  const twins = alike.filter((other) => byUrl(other) === label);
  if (twins.length === 0) return label;
  const noteOf = ({ description }: NamedEndpoint): string =>
    cut(description?.trim().replace(/\s+/g, " ") ?? "", MOST_OF_DETAIL);
  const note = noteOf(endpoint);
  const isTelling = note && twins.every((twin) => noteOf(twin) !== note);
  return `${label} (${isTelling ? note : `…${endpoint.id.slice(-6)}`})`;
}

export function labelsById(endpoints: NamedEndpoint[]): Record<string, string> {
  return Object.fromEntries(
    endpoints.map((endpoint) => [endpoint.id, endpointLabel(endpoint, endpoints)]),
  );
}
