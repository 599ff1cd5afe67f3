import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { CookieOptions } from "hono/utils/cookie";
import type { AppContext } from "../http/context.js";
import { DAY, SECOND } from "../lib/time.js";
import { SESSION_LASTS } from "../operations/sign-ins.js";

const SESSION = "recado_session";

/** Lax, so that a portal link works from the platform's own site. Plain HTTP is for local runs. */
function optionsFor(c: AppContext): CookieOptions {
  const secure = c.req.url.startsWith("https:");
  return {
    httpOnly: true,
    sameSite: "Lax",
    path: "/",
    secure,
    prefix: secure ? "host" : undefined,
  };
}

export function readSession(c: AppContext): string | undefined {
  const { prefix } = optionsFor(c);
  return prefix ? getCookie(c, SESSION, prefix) : getCookie(c, SESSION);
}

export function writeSession(c: AppContext, token: string | null): void {
  if (token) setCookie(c, SESSION, token, { ...optionsFor(c), maxAge: SESSION_LASTS / SECOND });
  else deleteCookie(c, SESSION, optionsFor(c));
}

/** The page's script writes `zone`. The other two come from the links in the footer. */
export type Preference = "lang" | "theme" | "zone";

export function readPreference(c: AppContext, name: Preference): string | undefined {
  return getCookie(c, `recado_${name}`);
}

export function writePreference(c: AppContext, name: Preference, value: string): void {
  const options = { ...optionsFor(c), prefix: undefined, maxAge: (365 * DAY) / SECOND };
  setCookie(c, `recado_${name}`, value.slice(0, 20), options);
}
