import { getCookie, setCookie } from "hono/cookie";
import { SESSION_LASTS } from "../features/access/sign-ins.js";
import { DAY, HOUR, MINUTE, SECOND } from "../lib/time.js";
import { brandOf } from "../platform/brand.js";
import type { AppContext } from "../platform/http/context.js";

/** How long each cookie lasts. */
const LIFETIMES = {
  session: SESSION_LASTS,
  /** The forms' token comes from this. It outlasts a sign-in, so that a new one spoils no open form. */
  browser: 365 * DAY,
  /** The page to go on to after signing in. */
  next: HOUR,
  /** The way back to the platform's panel, which must outlast the sign-in that brought it. */
  return: DAY,
  /** What the reader called themselves, so that each hour's sign-in need not ask anew. */
  name: 365 * DAY,
  report: MINUTE,
  lang: 365 * DAY,
  theme: 365 * DAY,
  zone: 365 * DAY,
};

type CookieName = keyof typeof LIFETIMES;

export const PREFERENCES = ["lang", "theme", "zone"] as const;
export type Preference = (typeof PREFERENCES)[number];

/**
 * Lax lets a portal link work from the platform's own site, and only a partitioned cookie works in
 * its frame. The two kinds have different names, since a browser would send both. `__Host-` keeps
 * a neighbouring subdomain from planting one. Plain HTTP is for local runs.
 */
function kindOf(
  c: AppContext,
  name: CookieName,
): { key: string; secure: boolean; partitioned: boolean } {
  const secure = c.req.url.startsWith("https:");
  const partitioned = secure && Boolean(brandOf(c.env).frameAncestors);
  const isGuarded = secure && !PREFERENCES.includes(name as Preference);
  const key = `${isGuarded ? "__Host-" : ""}recado_${partitioned ? "framed_" : ""}${name}`;
  return { key, secure, partitioned };
}

export function readCookie(c: AppContext, name: CookieName): string | undefined {
  return getCookie(c, kindOf(c, name).key) || undefined;
}

/** Null removes it. */
export function writeCookie(c: AppContext, name: CookieName, value: string | null): void {
  const { key, secure, partitioned } = kindOf(c, name);
  setCookie(c, key, value?.toWellFormed() ?? "", {
    httpOnly: true,
    path: "/",
    sameSite: partitioned ? "None" : "Lax",
    maxAge: value === null ? 0 : LIFETIMES[name] / SECOND,
    ...(secure && { secure }),
    ...(partitioned && { partitioned, secure: true }),
  });
}
