import { isIP } from "node:net";

export const isLoopback = (url: string): boolean =>
  ["localhost", "127.0.0.1", "[::1]"].includes(new URL(url).hostname);

export const URL_RULE = "must start with https:// and name a public host";

/** Predicts the address check. Only the Worker runs all of it, and only when it stores a URL. */
export function isPlausibleUrl(url: string, isLocal: boolean): boolean {
  if (isLoopback(url)) return isLocal;
  const { protocol, hostname } = new URL(url);
  return protocol === "https:" && !isIP(hostname.replace(/[[\]]/g, ""));
}

export function hasCredentials(url: string): boolean {
  const { username, password } = new URL(url);
  return username !== "" || password !== "";
}
