import { MASK } from "../../contract/endpoints.js";

/** For a copy of a URL that others read, or that outlives it. Its path or its query often holds a token. */
export function maskUrl(url: string): string {
  const { origin, pathname, search, hash } = new URL(url);
  return pathname + search + hash === "/" ? origin : `${origin}/${MASK}`;
}
