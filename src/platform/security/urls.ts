import { MASK } from "../../contract/endpoints.js";

/** Hides a URL's path and query, which often hold a token, in records that others read or that outlive it. */
export function maskUrl(url: string): string {
  const { origin, pathname, search, hash } = new URL(url);
  return pathname + search + hash === "/" ? origin : `${origin}/${MASK}`;
}
