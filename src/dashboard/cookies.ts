import { getCookie, setCookie } from "hono/cookie";
import { SESSION_LASTS } from "../features/access/sign-ins.js";
import { DAY, HOUR, MINUTE, SECOND } from "../lib/time.js";
import { brandOf } from "../platform/brand.js";
import type { AppContext } from "../platform/http/context.js";

const LIFETIMES = {
  session: SESSION_LASTS,
  /** The CSRF token derives from this. It outlasts a session, so that a new sign-in spoils no open form. */
  browser: 365 * DAY,
  /** This holds the page to go on to after signing in. */
  next: HOUR,
  /** This holds the URL of the platform's panel, and must outlast the sign-in that brought it. */
  return: DAY,
  /** This holds the reader's name, so that each hour's sign-in need not ask for it again. */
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
 * SameSite=Lax lets a portal link work from the platform's own site, but only a partitioned cookie works
 * in its frame. The two kinds have different names, since a browser would send both. `__Host-` keeps
 * a neighbouring subdomain from planting a cookie. Plain HTTP is for local runs.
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

/** A null value removes the cookie. */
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
